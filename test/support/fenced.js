/** What stands between the fences of a message. */
export const fenced = (text) =>
  [...text.matchAll(/^<untrusted-output>\n([\s\S]*?)\n<\/untrusted-output>$/gm)].map((match) => match[1]);
