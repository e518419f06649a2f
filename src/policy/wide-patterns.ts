/** What the writer of a deny rule, an ask rule or an entry may well have meant by a pattern. */
import { fitting } from "../support/wildcards.ts";

const MOST_SPELLINGS = 64;

/** `*.{key,crt}` and `id_[rd]sa` as one pattern for each choice. */
function choicesOf(pattern: string): string[] {
  let spellings = [""];
  for (const [piece, listed, letters] of pattern.matchAll(/\{([^{}]*,[^{}]*)\}|\[([^\]]+)\]|[^{[]+|./gs)) {
    const isOpen = letters !== undefined && /^[!^]|.-./.test(letters);
    const choices = isOpen ? ["*"] : listed?.split(",") ?? (letters ? [...letters] : [piece]);
    const fit = spellings.length * choices.length <= MOST_SPELLINGS ? choices : ["*"];
    spellings = spellings.flatMap((start) => fit.map((choice) => start + choice));
  }
  return spellings;
}

/** The pattern itself, and what it would mean to a shell or in a .gitignore. */
export function pathPatterns(pattern: string): string[] {
  const globbed = choicesOf(pattern.replace(/^\$(HOME|\{HOME\})(?=\/)/, "~").replaceAll("?", "*"));
  return [...new Set([pattern, ...globbed, ...globbed.map((it) => it.replace(/(^|\/)\*\*\//g, "$1"))])];
}

/** The pattern itself, and what it would mean as a regular expression or to another agent. */
export function commandPatterns(pattern: string): string[] {
  const spaced = pattern.replace(/\s+/g, " ");
  const unanchored = spaced.replace(/^\^|\$$/g, "").replace(/(?<=\w ?)\.\*/g, "*");
  const starts = [spaced, unanchored].flatMap((it) => /^(.+)[ :]\*$/.exec(it)?.[1] ?? []);
  const redirected = spaced.replace(/ ?(>+) ?/g, "$1");
  return [...new Set([pattern, spaced, unanchored, ...starts.flatMap((it) => [it, `${it} *`]), redirected])];
}

function isOption(word: string): boolean {
  return /^--?\w/.test(word);
}

/** `-rf` is `-r` and `-f`. */
function optionsIn(words: string[]): string[] {
  return words.filter(isOption).flatMap((word) => {
    const [, letters, rest] = /^-([A-Za-z]+)(\*?)$/.exec(word) ?? [];
    return letters ? [...letters].map((letter) => `-${letter}${rest}`) : word;
  });
}

/** For a pattern with options and an open end: whether a command has those options, in any order and place. */
export function optionsTest(pattern: string): ((command: string) => boolean) | null {
  const words = pattern.replace(/:\*$/, " *").split(/\s+/);
  const wanted = optionsIn(words).map(fitting);
  if (wanted.length === 0 || !pattern.endsWith("*") || words[0]!.includes("*") || isOption(words[0]!)) return null;
  const isRest = fitting(
    `${words.filter((word) => !isOption(word)).join(" ").replace(/ \*$/, "")}${
      isOption(words.at(-1)!) || words.at(-1) === "*" ? " *" : ""
    }`,
  );
  return (command) => {
    const given = command.split(" ");
    const options = [...given, ...optionsIn(given)];
    return wanted.every((test) => options.some(test)) &&
      isRest(`${given.filter((word) => !isOption(word)).join(" ")} `);
  };
}
