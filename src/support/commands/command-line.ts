import { type Command, forEachChild, parse, type Redirection, type SyntaxNode, type Word } from "unbash";
import { LIMITS } from "../../contract/limits.ts";
import { defineJob } from "../jobs/job.ts";
import { SHELLS, WRAPPERS } from "./programs.ts";
import { codeOf, type Naming, scriptNames, type SimpleCommand } from "./script-names.ts";

/** A command line as rules see it. */
export interface CommandLine {
  /**
   * For allow rules: each command, as written and with needless quotes dropped. Null unless these commands are all
   * that the line does: no substitution, no redirection to a file, no variable, no syntax beyond lists and pipes.
   */
  plain: string[][] | null;
  /**
   * For deny and ask rules: every command that can be found anywhere in the line, in each of its spellings. Null if
   * they could not all be found within the limits, so that the line may hold any command.
   */
  parts: string[] | null;
  /**
   * For deny and ask rules: commands of which the text gives only the start, such as "git " for `git $x`. The empty
   * string means that the program itself cannot be known.
   */
  starts?: string[];
  /** For consent: the files that it runs, as far as its text names them. */
  scripts: Naming[];
}

export const TOO_COMPLEX: CommandLine = { plain: null, parts: null, starts: [""], scripts: [] };

/** Reading the line would pass a limit. */
class OverLimit extends Error {}

/** The commands found so far. Every rule is later tried on each, so their number and length are limited. */
class Parts {
  readonly found = new Set<string>();
  readonly starts = new Set<string>();
  readonly commands: SimpleCommand[] = [];
  #chars = 0;

  add(part: string): void {
    if (this.found.has(part)) return;
    this.found.add(part);
    this.#chars += part.length;
    if (this.found.size > LIMITS.commandLineParts || this.#chars > LIMITS.commandLineChars) throw new OverLimit();
  }
}

/** Builtins that evaluate the subscript in a variable's name, quoted or not. */
const EVALUATORS = /^(printf|test|\[|read|let|declare|typeset|local|export|readonly|unset|wait|getopts|mapfile)$/;
/** How many words after a wrapper may be the program that it runs. Options, variables and wrappers do not count. */
const WRAPPER_WORDS = 16;

function isLiteral(node: SyntaxNode, globs: boolean): boolean {
  if (node.type === "Word" || node.type === "DoubleQuoted") {
    return (node.parts ?? []).every((part) => isLiteral(part, globs));
  }
  return node.type === "Literal" || node.type === "SingleQuoted" || (globs && node.type === "Glob");
}

function touchesNoFile(redirect: Redirection): boolean {
  if (redirect.type !== "Redirect" || redirect.descriptor?.type === "FileDescriptorVariable") return false;
  const target = redirect.target?.text ?? "";
  return target === "/dev/null" || (redirect.operator === ">&" && /^[12]$/.test(target));
}

function isPlain({ name, prefix, args, redirects }: Command): boolean {
  if (!name || prefix.length > 0 || !isLiteral(name, false) || !redirects.every(touchesNoFile)) return false;
  const evaluates = EVALUATORS.test(name.value);
  return args.every((word) =>
    word.type === "Word" && isLiteral(word, !evaluates) && !(evaluates && /^-v|\[|=/.test(word.value))
  );
}

/** The commands of a line that is made only of plain commands, lists and pipes. Otherwise null. */
function plainCommands(node: SyntaxNode): Command[] | null {
  if (node.type === "Command") return isPlain(node) ? [node] : null;
  if (node.type === "Statement") return plainCommands(node.command);
  const joins = node.type === "Script" || node.type === "AndOr" || (node.type === "Pipeline" && !node.prefixes.length);
  const each = joins ? node.commands.map(plainCommands) : [null];
  return each.every((commands) => commands !== null) ? each.flat() : null;
}

/** A word keeps its quotes if it needs them, so one word never passes for two. */
function spellings({ name, args }: Command): string[] {
  const words = [name, ...args] as Word[];
  const bare = words.map(({ text, value }) => /^[\w@%+=:,./-]+$/.test(value) ? value : text);
  return [words.map(({ text }) => text).join(" "), bare.join(" ")];
}

function withoutGitOptions(args: string[]): string[] {
  let at = 0;
  while (args[at]?.startsWith("-")) at += /^(-[Cc]|--(git-dir|work-tree|namespace))$/.test(args[at]!) ? 2 : 1;
  return args.slice(at);
}

/** Adds the command that `words` make, and those that it may run. Gives the command lines that it hands to a shell. */
function addWords(words: string[], parts: Parts): string[] {
  const programAt = (at: number): string => words[at]!.split("/").at(-1)!;
  let tries = WRAPPERS.test(programAt(0)) ? WRAPPER_WORDS : 1;
  for (let at = 0; at < words.length && tries > 0; at++) {
    if (at > 0 && /^(-|\w+=)/.test(words[at]!)) continue;
    const [program, args] = [programAt(at), words.slice(at + 1)];
    if (!WRAPPERS.test(program)) tries--;
    parts.add(words.slice(at).join(" "));
    parts.add([program, ...args].join(" "));
    if (program === "git") parts.add([program, ...withoutGitOptions(args)].join(" "));
    if (SHELLS.test(program)) return program === "eval" ? [args.join(" ")] : args;
  }
  return [];
}

function inputsOf({ redirects }: Command): Word[] {
  return redirects.flatMap((it) => it.type === "Redirect" && it.operator === "<" ? it.target ?? [] : []);
}

function wordsOf({ name, args }: Command): string[] {
  return name ? [name, ...args].map((word) => word.type === "Word" ? word.value : word.text) : [];
}

function isGlob(word: SyntaxNode): word is Word {
  return word.type === "Word" && (word.parts ?? []).some(({ type }) => type === "Glob" || type === "BraceExpansion");
}

/** The children of `node` whose output is run: by a later command of a pipe, or as the code that a command is given. */
function codeSources(node: SyntaxNode, isCode: boolean): readonly SyntaxNode[] {
  if (node.type === "Pipeline") {
    const runner = node.commands.findLastIndex((it) =>
      it.type === "Command" && it.name && codeOf(wordsOf(it)) === "input"
    );
    return node.commands.slice(0, Math.max(runner, 0));
  }
  if (node.type !== "Command" || !node.name) return [];
  const code = codeOf(wordsOf(node));
  const given = code === null ? [] : code === "input" ? node.redirects : [node.args[code - 1]!];
  return isCode ? [node.name, ...given] : given;
}

/**
 * Adds the commands of `line` to `parts`. False if the parser could not make sense of all of it. `isCode` is false for
 * a shell's later arguments, which are read only in case they are a line.
 */
function addLine(line: string, parts: Parts, depth: number, isCode = true): boolean {
  if (depth > LIMITS.nestedShells) throw new OverLimit();
  let parsed = true;
  const addCommand = (command: SimpleCommand): void => {
    parts.commands.push(command);
    if (command.words.length === 0) return;
    const lines = addWords(command.words, parts);
    const code = lines.find((it) => !it.startsWith("-"));
    for (const inner of lines) addLine(inner, parts, depth + 1, inner === code);
  };
  const visit = (node: SyntaxNode, isRun: boolean): void => {
    if (node.type === "Script" && node.errors?.length) {
      if (node.errors.some(({ message }) => /nesting depth/.test(message))) throw new OverLimit();
      parsed = false;
    }
    if (node.type === "Command") {
      const [written, inputs] = [node.name ? [node.name, ...node.args] : [], inputsOf(node)];
      if (node.name) parts.add(written.map(({ text }) => text).join(" "));
      const open = written.findIndex((word) =>
        word.type === "Word" && /[$`][^/]*$/.test(word.value) && !isLiteral(word, true)
      );
      if (open >= 0) parts.starts.add(wordsOf(node).slice(0, open).map((word) => `${word} `).join(""));
      const globs = [...written, ...inputs].filter(isGlob).map(({ value }) => value);
      addCommand({ words: wordsOf(node), inputs: inputs.map(({ value }) => value), globs, isRun });
    }
    const sources = new Set(codeSources(node, isCode));
    forEachChild(node, (child) => visit(child, isRun || sources.has(child)));
  };
  visit(parse(line), false);
  // Bash runs what comes before a syntax error, so a deny rule must still see it.
  for (const piece of parsed ? [] : line.split(/[;&|\n(){}`]+/)) {
    const words = piece.replace(/["'\\]/g, "").split(/\s+/).filter(Boolean);
    if (words.length > 0) addCommand({ words, inputs: [], globs: words, isRun: false });
  }
  return parsed;
}

/** The parser's time is not linear in the line's length, so the server calls this only through `commandLineJob`. */
export function readCommandLine(line: string): CommandLine {
  const parts = new Parts();
  // Where a parser and bash could part ways: line continuations, control characters and unusual spaces.
  const ordinary = !/\\\n|[^\P{C}\n\t]|[^\P{Z} ]/u.test(line);
  try {
    parts.add(line.trim());
    const commands = addLine(line, parts, 0) && ordinary ? plainCommands(parse(line)) : null;
    const distinct = new Map(commands?.map(spellings).map((each) => [each[0], each]));
    const scripts = scriptNames(parts.commands).slice(0, LIMITS.commandLineParts);
    return {
      plain: distinct.size > 0 ? [...distinct.values()] : null,
      parts: [...parts.found],
      starts: [...parts.starts],
      scripts,
    };
  } catch {
    return TOO_COMPLEX; // One of our limits was passed, or the stack's.
  }
}

/** What makes the parser slow is nesting, and a short line with few brackets has little room for that. */
export function isQuickToRead(line: string): boolean {
  return line.length <= 500 && line.replace(/[^({[`]/g, "").length <= 4;
}

export const commandLineJob = defineJob(import.meta.url, readCommandLine);
