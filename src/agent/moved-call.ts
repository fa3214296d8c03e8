// What is said of a bash call that has moved to the background.
import { describePorts } from "../state/describe.ts";
import type { MonitorView } from "../state/views.ts";
import { roughDuration } from "../time/duration.ts";

const MOVED_MARK = "\n\n[pi-monitors] ";
const ANY_PROGRAM_MAY_BUFFER = "Its log may stay empty, since some programs buffer what they print to a pipe.";
/** These print to a pipe in large blocks, or only once their input has ended. */
const BUFFERING_FILTER =
  /(?<!\|)\|&?\s*(head|tail|[ef]?grep|rg|sort|uniq|wc|sed|[gm]?awk|cut|tr|jq|tac|column|nl|fold|paste)(?=$|[\s;&|)])([^;&|\n]*)/g;
const UNBUFFERED_OPTION = /--line-buffered|--unbuffered/;
const STDOUT_REDIRECT = /(?<![2-9<>])>>?\s*(?!\/dev\/std(?:out|err))[^\s&>(]/;
const WRITES_A_FILE = /^\s*(?:echo|printf|cat)\s/;
const PYTHON = /(?:^|[\s;&|(/])(?:python[\d.]*|flask|django-admin|(?:uv|poetry|pipenv) run|[\w-]+\.py)(?=$|[\s;&|)])/;
const UNBUFFERED_PYTHON = /PYTHONUNBUFFERED=|python[\d.]*\s+-[A-Za-z]*u\b/;
const OTHER_BUFFERING_PROGRAM = /(?:^|[\s;&|(/])(ruby|perl)(?=\s)/;

/** The result of a bash call that has moved, of which `output` is Pi's own account so far. */
export function movedResult(output: string, hasPrinted: boolean, monitor: MonitorView, now: number): string {
  const sentences = [
    ...describeMove(monitor, now),
    whyOutputMayBeLate(monitor.command) ?? (hasPrinted ? undefined : ANY_PROGRAM_MAY_BUFFER),
    "Do not run it again or poll: you will be woken when it ends.",
  ];
  return `${output.trimEnd()}${MOVED_MARK}${sentences.filter(Boolean).join(" ")}`;
}

/** What follows the output of the user's `!` command that has moved. Both the person and the model read it. */
export function movedUserCommand(monitor: MonitorView, now: number): string {
  const sentences = [...describeMove(monitor, now), whyOutputMayBeLate(monitor.command)];
  return `\n[pi-monitors] ${sentences.filter(Boolean).join(" ")}`;
}

function describeMove({ id, startedAt, ports }: MonitorView, now: number): string[] {
  const move = `The command has not finished. After ${roughDuration(now - startedAt)} it was moved to the background, where it runs on as monitor #${id}.`;
  return ports?.length ? [move, `It listens on ${describePorts(ports)}.`] : [move];
}

/** A moved call's result for the person, who needs no advice. */
export function movedInBrief(result: string, { id, ports }: Pick<MonitorView, "id" | "ports">): string {
  const where = ports?.length ? `, on ${describePorts(ports)}` : "";
  return `${result.slice(0, result.lastIndexOf(MOVED_MARK))}\nIt runs on in the background as monitor #${id}${where}.`;
}

/** Why the log of a moved call may be empty or behind, as far as its command shows a reason. */
export function whyOutputMayBeLate(command: string): string | undefined {
  const code = withoutData(command);
  const filter = [...code.matchAll(BUFFERING_FILTER)].findLast(
    ([, , options = ""]) => !UNBUFFERED_OPTION.test(options),
  );
  if (filter) return `Its log may be empty or late: \`| ${filter[1]}\` holds lines back, often until the command ends.`;
  const steps = code.split(/&&|[;|\n]/);
  if (steps.some((step) => STDOUT_REDIRECT.test(step) && !WRITES_A_FILE.test(step))) {
    return "Its log may be empty: what the command redirects with `>` does not reach it.";
  }
  if (PYTHON.test(code) && !UNBUFFERED_PYTHON.test(code)) {
    return "Its log may be empty or late: Python buffers what it prints to a pipe, unless it is run with -u.";
  }
  const program = OTHER_BUFFERING_PROGRAM.exec(code)?.[1];
  return program && `Its log may be empty or late: ${program} buffers what it prints to a pipe.`;
}

/**
 * A command without the parts in which `|` and `>` do not steer its output: here-documents, quoted text, comments,
 * substitutions and tests. The quoted script of `sh -c` stays.
 */
function withoutData(command: string): string {
  return command
    .replace(/<<-?\s*(['"]?)(\w+)\1([^\n]*)\n(?:[^\n]*\n)*?\s*\2$/gm, "$3")
    .replace(/(sh\s+-\w*c\s+)?(?:'([^']*)'|"((?:[^"\\]|\\.)*)")|\\.|(?<=^|\s)#[^\n]*/gs, (_, shell, single, double) =>
      shell ? `sh -c ${withoutData(single ?? double)}` : "_",
    )
    .replace(/\$?\(\([^()]*\)\)|\$\([^()]*\)|`[^`]*`|\[\[.*?\]\]/g, "_");
}
