/** The commands that code in another language spells out in its strings. What it computes is not seen. */
import { isFamiliar } from "./known-programs.ts";
import { programName, SOME_TEXT, SOME_WORDS } from "./words.ts";

const STARTS_PROCESS = /system|exec|spawn|popen|proc_open|passthru|subprocess|command|shell|getline|\bsh\b|`|%x|\bqx/i;
const STRING =
  /"""([^]*?)"""|'''([^]*?)'''|"((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|`([^`]*)`|(?:%x|\bq[xqw]?)[({]([^)}\n]*)/g;
/** What stands between two strings of one command, as in `spawn("git", ["push"])`. */
const SEPARATOR = /^\s*,[\s[({]*(args:\s*\[\s*)?$/;
/** Of more strings than this, only those are kept that look like commands or closely follow a call that runs one. */
const ALL_STRINGS = 200;

/** Each list of adjacent strings, as words. A string by itself is a list of one. */
export function stringLists(code: string): string[][] {
  if (!STARTS_PROCESS.test(code)) return [];
  const lists: { words: string[]; isCalled: boolean }[] = [];
  let end = 0;
  for (const match of code.matchAll(STRING)) {
    const before = code.slice(Math.max(end, match.index - 200), match.index);
    if (lists.length === 0 || !SEPARATOR.test(before)) lists.push({ words: [], isCalled: STARTS_PROCESS.test(before) });
    end = match.index + match[0].length;
    const after = code.slice(end, end + 40);
    const text = match.slice(1).find((it) => it !== undefined)!
      .replace(/\\(["'\\n])/g, (_, it) => it === "n" ? "\n" : it).replace(/[$#]?\{\w*\}|%s/g, SOME_TEXT);
    const { words } = lists.at(-1)!;
    words.push(/^\s*\+/.test(after) ? text + SOME_TEXT : text);
    if (/^\s*(,\s*\[?[*.]*[a-z_]\w*\s*[,\])]|\]\s*\+)/i.test(after)) words.push(SOME_WORDS);
  }
  const looksLikeCommand = (first: string): boolean =>
    /^\.?\//.test(first) || isFamiliar(programName(first.split(" ")[0]!));
  return lists.filter(({ words, isCalled }) => lists.length <= ALL_STRINGS || isCalled || looksLikeCommand(words[0]!))
    .map(({ words }) => words);
}
