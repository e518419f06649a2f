/**
 * Patterns of .gitignore, matched as git does it. The libraries for this make regular expressions, which a line such
 * as a row of `**` sends into endless backtracking. Here a match costs at most the pattern's length times the path's.
 * Git compares bytes, so all text here has one character for each byte.
 */

/** Any number of characters within a name, or any number of names within a path. */
const ANY = Symbol("any");
type Sequence<Item> = (typeof ANY | ((item: Item) => boolean))[];

export interface IgnorePattern {
  /** It begins with `!`, and so takes an earlier pattern back. */
  negated: boolean;
  matches(names: string[], isFolder: boolean): boolean;
}

/** On a mismatch only the latest ANY takes one more item, since whatever an earlier one could take, it can too. */
function matchesAll<Item>(pattern: Sequence<Item>, items: ArrayLike<Item>): boolean {
  const last = pattern.at(-1);
  if (typeof last === "function" && (items.length === 0 || !last(items[items.length - 1]!))) return false;
  let step = 0;
  let retryStep = -1;
  let retryAt = 0;
  for (let at = 0; at < items.length;) {
    const test = pattern[step];
    if (test === ANY) {
      retryStep = ++step;
      retryAt = at;
    } else if (test?.(items[at]!)) {
      step++;
      at++;
    } else if (retryStep >= 0) {
      step = retryStep;
      at = ++retryAt;
    } else return false;
  }
  while (pattern[step] === ANY) step++;
  return step === pattern.length;
}

const NAMED_CLASSES = new Map(Object.entries({
  alnum: /[a-zA-Z0-9]/,
  alpha: /[a-zA-Z]/,
  blank: /[ \t]/,
  cntrl: /[^ -~\x80-\xff]/,
  digit: /\d/,
  graph: /[!-~]/,
  lower: /[a-z]/,
  print: /[ -~]/,
  punct: /[!-/:-@[-`{-~]/,
  space: /[ \t\n\r]/,
  upper: /[A-Z]/,
  xdigit: /[0-9a-fA-F]/,
}));

/** Reads the class whose `[` is just before `start`. Null if it is not closed. */
function readClass(pattern: string, start: number): { test(char: string): boolean; end: number } | null {
  const negated = pattern[start] === "!" || pattern[start] === "^";
  const members: ((char: string) => boolean)[] = [];
  let at = negated ? start + 1 : start;
  const next = (): string => (pattern[at] === "\\" ? pattern[(at += 2) - 1] : pattern[at++]) ?? "";
  do {
    const name = /^\[:(\w*):\]/.exec(pattern.slice(at, at + 12));
    if (name) {
      const named = NAMED_CLASSES.get(name[1]!);
      if (!named) return null;
      members.push((char) => named.test(char));
      at += name[0].length;
      continue;
    }
    const from = next();
    const isRange = pattern[at] === "-" && pattern[at + 1] !== "]";
    if (isRange) at++;
    const to = isRange ? next() : from;
    members.push((char) => char === from || (char >= from && char <= to));
  } while (at < pattern.length && pattern[at] !== "]");
  if (at >= pattern.length) return null;
  return { test: (char) => members.some((member) => member(char)) !== negated, end: at + 1 };
}

/** What lies between the slashes. Null if the pattern is malformed, in which case git lets it match nothing. */
function readNames(pattern: string): Sequence<string>[] | null {
  const names: Sequence<string>[] = [[]];
  for (let at = 0; at < pattern.length;) {
    const name = names.at(-1)!;
    const char = pattern[at++];
    if (char === "*") name.push(ANY);
    else if (char === "?") name.push(() => true);
    else if (char === "[") {
      const found = readClass(pattern, at);
      if (!found) return null;
      name.push(found.test);
      at = found.end;
    } else {
      const literal = char === "\\" ? pattern[at++] : char;
      if (literal === undefined) return null;
      if (literal === "/") names.push([]);
      else name.push((it) => it === literal);
    }
  }
  return names;
}

function withoutTrailingSpaces(line: string): string {
  let end = 0;
  for (let at = 0; at < line.length; at++) {
    if (line[at] === " ") continue;
    if (line[at] === "\\") at++;
    end = at + 1;
  }
  return line.slice(0, end);
}

function readPattern(line: string): IgnorePattern | null {
  const negated = line.startsWith("!");
  const foldersOnly = line.endsWith("/");
  const body = line.slice(negated ? 1 : 0, foldersOnly ? -1 : undefined);
  const parts = readNames(body.replace(/^\//, ""));
  if (!parts || body === "") return null;
  const atAnyDepth = !body.includes("/");
  const path = parts.flatMap((part, at): Sequence<string> => {
    const isDoubleStar = !atAnyDepth && part.length > 1 && part.every((it) => it === ANY);
    if (!isDoubleStar) return [(name) => matchesAll(part, name)];
    // At the end it means what is inside a folder, and not the folder itself.
    return at === parts.length - 1 ? [() => true, ANY] : [ANY];
  });
  if (atAnyDepth) path.unshift(ANY);
  return { negated, matches: (names, isFolder) => (isFolder || !foldersOnly) && matchesAll(path, names) };
}

export function readIgnorePatterns(text: string): IgnorePattern[] {
  const lines = text.replace(/^\xef\xbb\xbf/, "").split(/\r?\n/);
  return lines.filter((line) => !line.startsWith("#")).flatMap((line) =>
    readPattern(withoutTrailingSpaces(line)) ?? []
  );
}
