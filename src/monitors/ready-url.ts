// `ready` as a URL: how it is told from a pattern, and how it is asked.
import type { LookupFunction } from "node:net";
import { networkInterfaces } from "node:os";
import { debug } from "../system/debug.ts";
import { quote } from "../system/errors.ts";
import { SECOND } from "../time/duration.ts";

/** A development server may compile a page when it is first asked for it. */
const ANSWER_LIMIT_MS = 30 * SECOND;
const WITH_SCHEME = /^https?:\/\/([^\s/?#]*[^\s/?#:])(?:[/?#]\S*)?$/i;
const WITHOUT_SCHEME = /^(?:(?:[\w-]+\.)*localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\]):\d+(?:[/?]\S*)?$/i;
const HOST_AND_PORT_ONLY = /^[^/?]+\/?$/;
/** Brackets around an IPv6 address belong to a URL. */
const PATTERN_SYNTAX = /[\\()*+{|^$]|\[(?![\da-f]*:[\da-f:.]+\])/i;
/** A path or a query may hold other characters of a pattern, as in `/$metadata` or `?ids[]=1`. */
const PATTERN_ANYWHERE = /\\|\.[*+]|\$$/;
const LOCALHOST = /(?:^|\.)localhost$/;
const LOOPBACK_OR_ANY = /^(?:127(?:\.\d+){3}|0\.0\.0\.0|::1?)$/;

/** The URL that `ready` gives, or undefined if it is only a pattern. Throws if it names another machine. */
export function readyUrlOf(given: string): string | undefined {
  const text = given.trim();
  const hostAndPort = WITH_SCHEME.exec(text)?.[1];
  const isUrl = hostAndPort === undefined ? WITHOUT_SCHEME.test(text) : !PATTERN_SYNTAX.test(hostAndPort);
  if (!isUrl || PATTERN_ANYWHERE.test(text)) return undefined;
  const url = URL.parse(hostAndPort === undefined ? `http://${text}` : text);
  if (!url)
    throw new Error(`ready ${quote(given)} is not a valid URL. Write one such as http://localhost:3000/health.`);
  if (isThisMachine(url.hostname.replace(/^\[|\]$/g, ""))) return url.href;
  throw new Error(
    `ready ${quote(given)} is not an address of this machine, and no other is asked. Use localhost or, to wait for a line that holds this text, put it in parentheses.`,
  );
}

/** A URL such as `localhost:3000` is as likely to be meant as the text of a line. Returns the pattern for that line. */
export function patternOfAddress(url: string): string | undefined {
  const text = url.trim();
  return HOST_AND_PORT_ONLY.test(text) ? text.replace(/[[\]]/g, "\\$&") : undefined;
}

export function portOfUrl(url: string): number {
  const { port, protocol } = new URL(url);
  return Number(port) || (protocol === "https:" ? 443 : 80);
}

/** The status with which a GET is answered, or undefined if it is not. A redirect is not followed. */
export async function statusOfUrl(url: string, signal?: AbortSignal): Promise<number | undefined> {
  const { get } = url.startsWith("https:") ? await import("node:https") : await import("node:http");
  const limit = AbortSignal.timeout(ANSWER_LIMIT_MS);
  const options = {
    // A shared agent would keep the connection open, and may use a proxy.
    agent: false,
    // A development server signs its own certificate, and nothing is read from the answer but its status.
    rejectUnauthorized: false,
    lookup: lookUpLoopback,
    autoSelectFamily: true,
    signal: signal ? AbortSignal.any([signal, limit]) : limit,
  };
  return new Promise((resolve) => {
    const request = get(url, options, (response) => {
      resolve(response.statusCode);
      response.resume();
    });
    request.on("error", (error) => {
      debug(`${url} does not answer`, error.message);
      resolve(undefined);
    });
  });
}

export function isGoodStatus(status: number | undefined): boolean {
  return status !== undefined && status < 400;
}

function isThisMachine(host: string): boolean {
  if (LOCALHOST.test(host) || LOOPBACK_OR_ANY.test(host)) return true;
  return Object.values(networkInterfaces()).some((addresses) => addresses?.some(({ address }) => address === host));
}

/** The only names that are accepted mean loopback. A server may listen on either family, whatever /etc/hosts lists. */
const lookUpLoopback: LookupFunction = (_name, _options, answer) =>
  answer(null, [
    { address: "127.0.0.1", family: 4 },
    { address: "::1", family: 6 },
  ]);
