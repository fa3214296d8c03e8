import { textIn } from "../system/files.ts";

/** The range that IANA sets aside, which macOS uses. Linux has a setting instead. */
const IANA_RANGE = "49152 65535";

/** Whether the system could have picked this port for a program that asked for any free one. */
export function isEphemeralPort(port: number): boolean {
  const range = textIn("/proc/sys/net/ipv4/ip_local_port_range") ?? IANA_RANGE;
  const [first, last] = range.trim().split(/\s+/).map(Number) as [number, number];
  return port >= first && port <= last;
}
