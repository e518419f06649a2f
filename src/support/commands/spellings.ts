/** The ways in which a rule may have written a command. */
import { TOOLS } from "./known-programs.ts";
import { baseName, programName } from "./words.ts";

/** Where git's subcommand is among its arguments. */
export function gitSubcommandAt(args: string[]): number {
  let at = 0;
  while (args[at]?.startsWith("-")) {
    at += /^(-[Cc]|--(git-dir|work-tree|namespace|config-env|attr-source))$/.test(args[at]!) ? 2 : 1;
  }
  return at;
}

/** Where a tool's subcommand may be, since it is not known which of the options before it take a value. */
function subcommandPlaces(args: string[]): number[] {
  const places: number[] = [];
  for (const [at, word] of args.entries()) {
    if (word.startsWith("-")) continue;
    places.push(at);
    if (!/^-[^=]*$/.test(args[at - 1] ?? "")) break;
  }
  return places;
}

export function spellingsOf([name = "", ...args]: string[]): string[][] {
  const program = programName(name);
  const places = program === "git" ? [gitSubcommandAt(args)] : TOOLS.test(program) ? subcommandPlaces(args) : [];
  return [
    ...[...new Set([name, baseName(name), program])].map((it) => [it, ...args]),
    ...places.filter((at) => at > 0).map((at) => [program, ...args.slice(at)]),
    ...program.startsWith("git-") ? [["git", program.slice(4), ...args]] : [],
  ];
}
