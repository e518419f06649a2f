/**
 * Words as a program gets them. What the text does not give is marked by a character of private use, so that it stays
 * unknown however the word is later quoted, joined or read as a line.
 */
import type { CommandArgument, WordPart } from "unbash";

/** Unknown text within one word. */
export const SOME_TEXT = "\uE000";
/** Unknown text that may be several words. */
export const SOME_WORDS = "\uE001";
/** The path of a pipe from another command. */
export const SOME_PIPE = "\uE002";
/** Parts the texts of which a command prints one, so that each is parsed by itself. To a shell it is a comment. */
export const OR_ELSE = "\n#\uE003\n";
const MARKS = /[\uE000-\uE003]/g;
/** A brace expansion to more words than this counts as unknown. */
const BRACE_WORDS = 64;

export function isKnown(word: string): boolean {
  return word.search(MARKS) < 0;
}

export function unmarked(word: string): string {
  return word.replace(MARKS, "");
}

export function baseName(word: string): string {
  return word.slice(word.lastIndexOf("/") + 1);
}

/** The name by which a system that ignores case and endings finds the program. */
export function programName(word: string): string {
  return word.split(/[/\\]/).at(-1)!.toLowerCase().replace(/\.(exe|cmd|bat|com)$/, "").replace(/^=/, "");
}

export function namesProgram(word: string): boolean {
  return isKnown(baseName(word)) && !word.includes(SOME_WORDS);
}

export function isOperand(word: string): boolean {
  return !/^(-|\w+=)/.test(word);
}

function partText(part: WordPart, isQuoted: boolean): string {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return part.value;
    case "DoubleQuoted":
    case "LocaleString":
      return quotedText(part.parts);
    case "Glob":
      return SOME_TEXT + part.text;
    case "ProcessSubstitution":
      return SOME_PIPE;
    default: {
      const isOneWord = isQuoted ? !/^\$(@|\{.*@)/.test(part.text) : /^\$\{?(HOME|PWD)\}?$/.test(part.text);
      return (isOneWord ? SOME_TEXT : SOME_WORDS) + (/^\$(\w+|\{\w+\})$/.test(part.text) ? part.text : "");
    }
  }
}

export function quotedText(parts: readonly WordPart[]): string {
  return parts.map((part) => partText(part, true)).join("");
}

/** The words that one written word becomes. */
export function expand(word: CommandArgument): string[] {
  if (word.type !== "Word") return [word.text];
  if (!word.parts) return [word.value];
  let words = [""];
  for (const part of word.parts) {
    const isList = part.type === "BraceExpansion" && /^\{[\w./=,-]*,[\w./=-]*\}$/.test(part.text);
    const choices = isList ? part.text.slice(1, -1).split(",") : [partText(part, false)];
    const endings = words.length * choices.length > BRACE_WORDS ? [SOME_WORDS] : choices;
    words = words.flatMap((start) => endings.map((end) => start + end));
  }
  return words.length > 1 ? words.filter(Boolean) : words;
}

/** Whether escapes are decoded depends on the shell and its options, so this gives the text both ways. */
function withEscapes(text: string): string {
  if (!text.includes("\\")) return text;
  const decoded = text.replace(/\\n/g, "\n").replace(/\\t/g, " ").replace(/\\(["\\])/g, "$1");
  return `${/\\[\dxuUc]/.test(text) ? SOME_WORDS : decoded}${OR_ELSE}${text}`;
}

function formatted([format = "", ...values]: string[]): string {
  const slots = format.match(/%[sb]/g)?.length ?? 0;
  if (/%[^sb]/.test(format) || format.length * values.length > 100_000) return SOME_WORDS;
  let text = "";
  do text += format.replace(/%[sb]/g, () => values.shift() ?? ""); while (slots > 0 && values.length > 0);
  return text;
}

/** What a command prints, given its input. */
export function outputOf([name = "", ...args]: string[], input: string | null): string {
  const program = programName(name);
  if (program === "echo") return withEscapes(args.join(" ").replace(/^(-[neE]+ )+/, ""));
  if (program === "printf") return withEscapes(formatted(args[0] === "--" ? args.slice(1) : args));
  const copies = program === "tee" || (program === "cat" && args.every((word) => word === "-"));
  return copies ? input ?? SOME_WORDS : SOME_WORDS;
}
