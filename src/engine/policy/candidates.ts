/** The narrow allow rules that might cover a past call. */
import { posix } from "node:path";
import type { Arguments, RuleTable } from "../../contract/mod.ts";
import type { Act, Reading } from "../../policy/intent.ts";
import { patternsFor } from "../../policy/patterns.ts";
import type { PastCall } from "./past.ts";

export interface Candidate {
  /** The same for all the calls that one rule is to cover. */
  key: string;
  match: string;
  outside: boolean;
  /** The least and the greatest of each number, by its name in a condition. */
  bounds: Record<string, [number, number]>;
}

function numbersIn(value: unknown, name: string): [string, number][] {
  if (typeof value === "number") return [[name, value]];
  if (!value || typeof value !== "object" || Array.isArray(value)) return [];
  return Object.entries(value as Arguments).flatMap(([field, inner]) =>
    numbersIn(inner, /^[a-z_]\w*$/i.test(field) ? `${name}.${field}` : `${name}[${JSON.stringify(field)}]`)
  );
}

/** A `*` in a command or a path would stand for any text. */
function literal(text: string | undefined): string[] {
  return text && !text.includes("*") ? [text] : [];
}

function patternsOf({ intent }: Reading, workspace: string): string[] {
  switch (intent?.effect) {
    case "command": {
      const plain = intent.line?.plain;
      return [...literal(plain?.length === 1 ? plain[0]![0] : undefined), ...patternsFor(intent.line)];
    }
    case "read":
    case "write": {
      // The workspace itself, or a folder outside it such as the home folder, is not narrow.
      const folder = posix.dirname(intent.path);
      const isInner = workspace ? folder.startsWith(`${workspace}/`) : !/^[./]/.test(folder);
      return literal(isInner ? `${folder}/` : posix.isAbsolute(intent.path) ? intent.path : `./${intent.path}`);
    }
    case "fetch":
      return literal(`${new URL(intent.url).protocol}//${intent.site}`);
    default:
      return [];
  }
}

function readingsOf({ tool, args, intent }: Act): Reading[] {
  return intent.effect === "connector" ? intent.readings ?? [] : [{ tools: [tool], args, intent }];
}

function targetOf({ intent }: Reading): string | undefined {
  if (intent?.effect === "command") return intent.command;
  return intent?.effect === "fetch" ? intent.url : intent && "path" in intent ? intent.path : undefined;
}

/** Calls with the same likeness have the same candidates, and the rule of one covers either all of them or none. */
export function likenessOf({ act, situation }: PastCall): string {
  const readings = readingsOf(act);
  const told = readings.length > 0 ? readings.map((it) => [it.tools, targetOf(it)]) : numbersIn(act.args, "args");
  return JSON.stringify([act.tool, situation.caller.origin, situation.workspace, told]);
}

/** Narrowest first. */
export function candidatesFor({ act, situation }: PastCall): Candidate[] {
  const { tool, args } = act;
  const outside = situation.caller.origin === "outside";
  const candidate = (match: string, numbers: [string, number][] = []): Candidate => ({
    key: JSON.stringify([match, outside, numbers.map(([name]) => name).sort()]),
    match,
    outside,
    bounds: Object.fromEntries(numbers.map(([name, value]) => [name, [value, value]])),
  });
  const readings = readingsOf(act);
  if (readings.length === 0) {
    const numbers = numbersIn(args, "args");
    return numbers.length > 0 ? literal(tool).map((name) => candidate(name, numbers)) : [];
  }
  const matches = readings.flatMap((it) =>
    patternsOf(it, situation.workspace).map((text) => `${it.tools[0]}(${text})`)
  );
  return [...new Set(matches)].map((match) => candidate(match));
}

export function widen(known: Candidate, { bounds }: Candidate): void {
  for (const [name, [least, greatest]] of Object.entries(known.bounds)) {
    known.bounds[name] = [Math.min(least, bounds[name]![0]), Math.max(greatest, bounds[name]![1])];
  }
}

export function ruleFor({ match, outside, bounds }: Candidate): RuleTable {
  const when = Object.entries(bounds).map(([name, [least, greatest]]) =>
    least === greatest ? `${name} == ${least}` : `${name} >= ${least} && ${name} <= ${greatest}`
  ).join(" && ");
  return { match, ...when && { when }, ...outside && { outside } };
}
