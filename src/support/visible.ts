import { oneLine } from "./text.ts";

/** Characters that move the cursor, reorder text or are invisible. Joiners and selectors may follow non-ASCII text. */
export const UNSEEN =
  /(?![\t\n])(?!(?<=\P{ASCII})[\u200c\u200d\ufe0f](?!\p{DI}{2}))[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{DI}]/gu;

/** Characters that look like a space but are letters to a shell: a `#` after one starts no comment. */
const BLANK = /(?! )[\p{Zs}\u2800]/gu;

function escaped(char: string): string {
  const code = char.codePointAt(0)!;
  if (char === "\r") return "\\r";
  return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u{${code.toString(16)}}`;
}

/** Untrusted text, made safe for a terminal or an editor. Line breaks and tabs stay. */
export function visible(text: string): string {
  return text.replace(UNSEEN, escaped);
}

/** For what a person consents to, such as a command or a path. Lookalike spaces are escaped too. */
export function exact(text: string): string {
  return visible(text).replace(BLANK, escaped);
}

/** A command or a path as one line of at most `max` characters, in which nothing has been turned into a space. */
export function exactLine(text: string, max: number): string {
  const start = text.replace(/\n$/, "").slice(0, max * 4 + 1);
  return oneLine(start.replace(/[^\S \t\n]/g, escaped).replace(BLANK, escaped).replaceAll("\n", " ⏎ "), max);
}
