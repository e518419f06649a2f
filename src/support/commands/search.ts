/** The wide reading of a command line, for deny and ask rules: every command that it may run. */
import { type Command, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import { LIMITS } from "../../contract/limits.ts";
import { isFamiliar } from "./known-programs.ts";
import { guessLine, type Reading, type Run, runsOf } from "./runs.ts";
import type { SimpleCommand } from "./script-names.ts";
import { codeSources, simpleCommand } from "./script-syntax.ts";
import { spellingsOf } from "./spellings.ts";
import {
  baseName,
  expand,
  isKnown,
  namesProgram,
  OR_ELSE,
  outputOf,
  programName,
  quotedText,
  SOME_PIPE,
  SOME_WORDS,
  unmarked,
} from "./words.ts";

/** Reading the line would pass a limit. */
class OverLimit extends Error {}

/** A longer guess is most likely prose or data, so only what begins with a familiar program is taken from it. */
const GUESS_CHARS = 4000;

function wordsOf({ name, args }: Command): string[] {
  return name ? [name, ...args].flatMap(expand) : [];
}

/** The text that a command reads, or null for a file and for none. */
function inputOf(redirects: readonly Redirection[], inherited: string | null): string | null {
  const texts = redirects.flatMap((it) => {
    if (it.type === "HereDoc") {
      if (it.body.parts) return quotedText(it.body.parts);
      return it.delimiter?.quoted ? it.body.text : it.body.text.replace(/\\([$`\\])/g, "$1");
    }
    const target = it.target ? expand(it.target).join(" ") : "";
    if (it.type === "HereString") return target;
    return it.operator === "<&" || (it.operator === "<" && target === SOME_PIPE) ? SOME_WORDS : [];
  });
  return texts.length > 0 ? texts.join("\n") : inherited;
}

function printedBy(node: SyntaxNode, input: string | null): string {
  return node.type === "Command" ? outputOf(wordsOf(node), inputOf(node.redirects, input)) : SOME_WORDS;
}

/** The commands of text that is not parsed, roughly. */
function piecesOf(text: string): string[][] {
  return text.split(/[;&|\n(){}`]+/).map((piece) => piece.replace(/["'\\]/g, "").split(/\s+/).filter(Boolean))
    .filter((words) => words.length > 0);
}

/** Every rule is later tried on each part and start, so their number and length are limited. */
export class CommandSearch {
  readonly parts = new Set<string>();
  readonly starts = new Set<string>();
  /** Those in which scripts are looked for. */
  readonly commands: SimpleCommand[] = [];
  /** What the line writes to files, by their last names, in case it goes on to run one. */
  readonly #written = new Map<string, string>();
  readonly #followed = new Set<string>();
  #chars = 0;

  addPart(part: string): void {
    this.#add(this.parts, part);
  }

  #add(found: Set<string>, text: string): void {
    if (found.has(text)) return;
    found.add(text);
    this.#chars += text.length;
    if (found.size > LIMITS.commandLineParts || this.#chars > LIMITS.commandLineChars) throw new OverLimit();
  }

  #follow(run: Run, depth: number, input: string | null): void {
    if ("words" in run) return this.#addCommand(run.words, run.isSure, depth, input);
    if ("file" in run) {
      const line = this.#written.get(baseName(run.file));
      if (line) this.#follow({ line, reading: "guess" }, depth, null);
      return;
    }
    const key = JSON.stringify(run);
    if (this.#followed.has(key)) return;
    this.#followed.add(key);
    if (run.reading !== "guess" || run.line.length <= GUESS_CHARS) {
      // The whole is read too, since the line itself may hold the mark.
      for (const line of new Set([...run.line.split(OR_ELSE), run.line])) {
        this.readLine(line, run.reading, depth + 1, run.input ?? null);
      }
      return;
    }
    for (const words of piecesOf(run.line)) {
      if (isFamiliar(programName(words[0]!))) this.#addCommand(words, false, depth + 1, null);
    }
  }

  #addCommand(words: string[], isSure: boolean, depth: number, input: string | null): void {
    if (words.length === 0) return;
    const key = JSON.stringify([isSure, words, input?.length, input?.slice(0, GUESS_CHARS)]);
    if ((input?.length ?? 0) <= GUESS_CHARS && this.#followed.has(key)) return;
    this.#followed.add(key);
    if (namesProgram(words[0]!)) {
      for (const spelling of spellingsOf(words)) {
        this.addPart(unmarked(spelling.join(" ")).trimEnd());
        const open = spelling.findIndex((word) => !isKnown(word));
        if (open > 0) this.#add(this.starts, `${spelling.slice(0, open).join(" ")} `);
      }
    } else if (isSure) this.starts.add("");
    for (const run of runsOf(words, input, isSure)) this.#follow(run, depth, input);
  }

  #addWritten(node: Command, words: string[], input: string | null): void {
    const targets = node.redirects.flatMap((it) =>
      it.type === "Redirect" && /^>[>|]?$/.test(it.operator) && it.target ? expand(it.target) : []
    );
    for (const file of words[0] === "tee" ? words.slice(1) : targets) {
      const name = baseName(file);
      const text = outputOf(words, input);
      if (text !== SOME_WORDS) this.#written.set(name, `${this.#written.get(name) ?? ""}${text}\n`);
    }
  }

  /** Adds the commands of `line`. False if the parser could not make sense of all of it. */
  readLine(line: string, reading: Reading, depth: number, lineInput: string | null): boolean {
    if (depth > LIMITS.nestedShells) throw new OverLimit();
    let isParsed = true;
    const add = (words: string[], input: string | null): void => {
      const program = reading === "code" ? 0 : words.findIndex(namesProgram);
      if (program >= 0) this.#addCommand(words.slice(program), true, depth, input);
    };
    const visit = (node: SyntaxNode, isRun: boolean, input: string | null): void => {
      if (node.type === "Script" && node.errors?.length) {
        if (node.errors.some(({ message }) => /nesting depth/.test(message))) throw new OverLimit();
        isParsed = false;
      } else if (node.type === "Command") {
        if (node.name) this.addPart(unmarked([node.name, ...node.args].map(({ text }) => text).join(" ")).trimEnd());
        if (reading !== "guess") this.commands.push(simpleCommand(node, isRun));
        const [words, own] = [wordsOf(node), inputOf(node.redirects, input)];
        add(words, own);
        this.#addWritten(node, words, own);
      } else if (node.type === "Assignment" && node.value.type === "Word") {
        // Programs run what variables such as EDITOR and GIT_SSH_COMMAND hold.
        for (const run of expand(node.value).flatMap(guessLine)) this.#follow(run, depth, null);
      } else if (node.type === "Redirected") input = inputOf(node.redirects, input);
      else if (node.type === "ProcessSubstitution" && node.operator === ">") input = SOME_WORDS;
      const sources = new Set(codeSources(node, reading === "code"));
      const piped = new Set<SyntaxNode>(node.type === "Pipeline" ? node.commands.slice(0, -1) : []);
      forEachChild(node, (child) => {
        visit(child, isRun || sources.has(child), input);
        if (piped.has(child)) input = printedBy(child, input);
      });
    };
    visit(parse(line), false, lineInput);
    // Bash runs what comes before a syntax error, so a deny rule must still see it.
    for (const words of isParsed ? [] : piecesOf(line)) {
      if (reading !== "guess") this.commands.push({ words, inputs: [], globs: words, isRun: false });
      add(words, null);
    }
    return isParsed;
  }
}
