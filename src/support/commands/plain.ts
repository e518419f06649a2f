/** The narrow reading of a command line, for allow rules. */
import { type Command, parse, type Redirection, type SyntaxNode, type Word } from "unbash";

/** Builtins that evaluate the subscript in a variable's name, quoted or not. */
const EVALUATORS = /^(printf|test|\[|read|let|declare|typeset|local|export|readonly|unset|wait|getopts|mapfile)$/;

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

/** The spellings of each command of a line that has no syntax error, or null unless they are all that it does. */
export function plainSpellings(line: string): string[][] | null {
  // Where a parser and bash could part ways: line continuations, control characters and unusual spaces.
  if (/\\\n|[^\P{C}\n\t]|[^\P{Z} ]/u.test(line)) return null;
  const distinct = new Map(plainCommands(parse(line))?.map(spellings).map((each) => [each[0], each]));
  return distinct.size > 0 ? [...distinct.values()] : null;
}
