/** Finds, in a command line, a shell or an interpreter that would wait for code to be typed. */
import { forEachChild, parse, type SyntaxNode } from "unbash";
import { isQuickToRead } from "../../support/commands/command-line.ts";
import { SHELL_PROGRAMS } from "../../support/commands/known-programs.ts";
import { baseName } from "../../support/commands/words.ts";

const INTERPRETERS = /^((i?python|pypy|lua)[\d.]*|node)$/;
const OTHER_PROMPTS = /^(su|deno|irb|ruby|perl|php|\$\{?SHELL\}?)$/;
const STARTERS = /^(sudo|doas|env|exec|command|nice|nohup|setsid|stdbuf|time|timeout|busybox)$/;
/** With these it does one thing and ends. */
const ONE_THING = /^(--(version|help|test|eval=.*)|-(VV?|v|h)|-[cem].+)$/;

/** Whether the command takes its code from its input. */
function readsCode([first = "", ...args]: string[]): boolean {
  const program = baseName(first);
  const isShell = SHELL_PROGRAMS.test(program);
  const lineAt = isShell ? args.findIndex((word) => /^-[a-z]*c$/.test(word)) : -1;
  if (lineAt >= 0) return opensPrompt(args[lineAt + 1] ?? "");
  if (INTERPRETERS.test(program) && args[0] === "-i") return true;
  if (isShell || INTERPRETERS.test(program) || OTHER_PROMPTS.test(program)) {
    return args.every((word) => word === "/dev/stdin" || (word.startsWith("-") && !ONE_THING.test(word)));
  }
  if (!STARTERS.test(program) || /^-[vV]$/.test(args[0] ?? "")) return false;
  const at = args.findIndex((word) => !/^(-|\d|\w+=)/.test(word));
  return at < 0 ? program === "sudo" && args.some((word) => /^-[is]$/.test(word)) : readsCode(args.slice(at));
}

function waitsForCode(node: SyntaxNode): boolean {
  if (node.type === "Command" || node.type === "Redirected") {
    const isFed = node.redirects.some((it) => it.type !== "Redirect" || it.operator === "<");
    if (isFed) return false;
  }
  if (node.type === "Pipeline") return node.commands.slice(0, 1).some(waitsForCode);
  if (node.type === "Command" && node.name) {
    return readsCode([node.name, ...node.args].map((word) => word.type === "Word" ? word.value : word.text));
  }
  let waits = false;
  forEachChild(node, (child) => void (waits ||= waitsForCode(child)));
  return waits;
}

/** False for a line that is too costly to parse. */
export function opensPrompt(line: string): boolean {
  return isQuickToRead(line) && waitsForCode(parse(line));
}
