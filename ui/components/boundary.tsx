import { Text } from "ink";
import { Component, type ReactNode } from "react";
import { messageOf } from "../../src/system/errors.ts";
import { oneLine } from "../../src/text/text.ts";

interface BoundaryProps {
  /** What the children draw. Another one is tried again. */
  subject: unknown;
  children: ReactNode;
}

interface BoundaryState {
  subject?: unknown;
  error?: string;
}

/** A fault in drawing becomes a message. The keys never depended on the drawing, and still work. */
export class Boundary extends Component<BoundaryProps, BoundaryState> {
  override state: BoundaryState = { subject: this.props.subject };

  static getDerivedStateFromError(error: unknown): BoundaryState {
    return { error: messageOf(error) };
  }

  static getDerivedStateFromProps({ subject }: BoundaryProps, state: BoundaryState): BoundaryState | null {
    return subject === state.subject ? null : { subject, error: undefined };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (error === undefined) return this.props.children;
    return <Text>The dashboard could not be drawn: {oneLine(error)}. Press q to leave.</Text>;
  }
}
