import { messageOf, quote } from "../system/errors.ts";

export const DEFAULT_LOG_CAP = 2 * 1024 ** 3;
const SMALLEST_LOG_CAP = 4096;

export function logCapOrDefault(warn: (message: string) => void): number {
  try {
    return parseLogCap(process.env.PI_MONITORS_MAX_LOG_BYTES);
  } catch (error) {
    warn(messageOf(error));
    return DEFAULT_LOG_CAP;
  }
}

/** The bytes that `PI_MONITORS_MAX_LOG_BYTES` allows: `2000000`, `2_000_000`, `500 MB`, `1.5GiB`. */
export function parseLogCap(setting: string | undefined): number {
  if (!setting?.trim()) return DEFAULT_LOG_CAP;
  const [, digits, prefix = "", binary] =
    /^(\d+(?:[_,]\d{3})*(?:\.\d+)?(?:e\d+)?) ?(?:([kmgt])(i)?)?b?$/i.exec(setting.trim()) ?? [];
  const bytes =
    Number(digits?.replace(/[_,]/g, "")) *
    (binary ? 1024 : 1000) ** (prefix ? "kmgt".indexOf(prefix.toLowerCase()) + 1 : 0);
  if (bytes >= SMALLEST_LOG_CAP && Number.isFinite(bytes)) return Math.floor(bytes);
  throw new Error(
    `PI_MONITORS_MAX_LOG_BYTES is ${quote(setting)}, which is not a size of ${SMALLEST_LOG_CAP} bytes or more, so 2 GiB applies. Write one such as 500MB.`,
  );
}
