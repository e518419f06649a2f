/** What a line's syntax tree says about scripts. */
import type { Command, SyntaxNode, Word } from "unbash";
import { codeOf, type SimpleCommand } from "./script-names.ts";
import { unmarked } from "./words.ts";

function inputsOf({ redirects }: Command): Word[] {
  return redirects.flatMap((it) => it.type === "Redirect" && it.operator === "<" ? it.target ?? [] : []);
}

function wordsOf({ name, args }: Command): string[] {
  return name ? [name, ...args].map((word) => unmarked(word.type === "Word" ? word.value : word.text)) : [];
}

function isGlob(word: SyntaxNode): word is Word {
  return word.type === "Word" && (word.parts ?? []).some(({ type }) => type === "Glob" || type === "BraceExpansion");
}

/** The children of `node` whose output is run: by a later command of a pipe, or as the code that a command is given. */
export function codeSources(node: SyntaxNode, isCode: boolean): readonly SyntaxNode[] {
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

export function simpleCommand(node: Command, isRun: boolean): SimpleCommand {
  const inputs = inputsOf(node);
  const globs = [...node.name ? [node.name, ...node.args] : [], ...inputs].filter(isGlob);
  const valueOf = ({ value }: Word): string => unmarked(value);
  return { words: wordsOf(node), inputs: inputs.map(valueOf), globs: globs.map(valueOf), isRun };
}
