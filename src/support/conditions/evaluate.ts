/**
 * CEL, with three changes that a policy needs. Every step is paid for from an allowance. Comparing values of different
 * kinds is an error where CEL says false, or `"true"` would slip past `args.force == true`. And whole numbers mix with
 * others in arithmetic, since JSON does not tell them apart.
 */
import {
  celEnv,
  type CelFunc,
  celFunc,
  CelScalar,
  type CelValue,
  isCelError,
  isCelList,
  listType,
  plan,
} from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import type { RE2JS } from "re2js";
import { messageOf } from "../log.ts";
import type { Allowance } from "./allowance.ts";
import { childrenOf, dottedName, type Expr, patternOf, readCondition } from "./syntax.ts";
import { kindOf, sizeOf, toValue } from "./values.ts";

/** True, false, or why it cannot be worked out. */
export type ConditionResult = boolean | { doubt: string };

/** The values of a condition's names: JSON, but for a Date. */
export type Variables = Record<string, unknown>;

const { BOOL, DOUBLE, DYN, INT } = CelScalar;
const LIST = listType(DYN);
const STEP_UNITS = 10;
/** Looking a time zone up is a hundred times any other step. */
const TIME_ZONE_UNITS = 5000;
const TOO_COSTLY = "it needs more work than the limit allows";
/** Those whose time and output are linear in their input. */
const TEXT_FUNCTIONS = ["lowerAscii", "upperAscii", "split", "trim"];
const TEXT_FUNCTION_WEIGHT = 32;

/** Of the evaluation that is under way. */
let running: { allowance: Allowance; patterns: RE2JS[] };

function spend(units: number): void {
  if ((running.allowance.units -= units) < 0) throw new Error(TOO_COSTLY);
}

function paid(value: CelValue, units: bigint, weight: bigint): CelValue {
  spend(Number(units) + Number(weight) * sizeOf(value));
  if (Number.isNaN(value)) throw new Error("a value is not a number");
  return value;
}

function matches(text: CelValue, index: bigint): boolean {
  if (typeof text !== "string") throw new Error(`matches needs text, and was given ${kindOf(text)}`);
  const pattern = running.patterns[Number(index)]!;
  spend(text.length * pattern.programSize() / 4);
  return pattern.test(text);
}

const standard = celEnv().funcs;

function compared(operator: string): CelFunc {
  return celFunc(`@checked ${operator}`, [DYN, DYN], DYN, (left, right) => {
    const others = operator !== "@in" ? [right] : isCelList(right) ? [...right] : [];
    if (others.length > 0 && !others.some((other) => kindOf(other) === kindOf(left))) {
      throw new Error(`it compares ${kindOf(left)} with ${kindOf(others[0]!)}`);
    }
    const result = standard.find(operator)!.call(0, undefined, [left, right]);
    if (result === undefined || isCelError(result)) throw new Error(`in needs a list, and was given ${kindOf(right)}`);
    return result;
  });
}

const COMPARISONS = ["_==_", "_!=_", "@in"];
const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  "_+_": (a, b) => a + b,
  "_-_": (a, b) => a - b,
  "_*_": (a, b) => a * b,
  "_/_": (a, b) => a / b,
  "_%_": (a, b) => a % b,
};

const env = celEnv({
  funcs: [
    ...strings.filter(({ name }) => TEXT_FUNCTIONS.includes(name)),
    celFunc("@paid", [DYN, INT, INT], DYN, paid),
    // The library's own nests the lists, which makes `map` and `filter` cubic.
    celFunc("_+_", [LIST, LIST], LIST, (a, b) => [...a, ...b]),
    celFunc("@matches", [DYN, INT], BOOL, matches),
    ...COMPARISONS.map(compared),
    ...Object.entries(ARITHMETIC).flatMap(([name, apply]) => [
      celFunc(name, [DOUBLE, INT], DOUBLE, (a, b) => apply(a, Number(b))),
      celFunc(name, [INT, DOUBLE], DOUBLE, (a, b) => apply(Number(a), b)),
    ]),
  ],
});
const FUNCTIONS = [...new Set([...env.funcs].map(({ name }) => name))].filter((name) => /^[a-z]/.test(name));

function node(exprKind: object): Expr {
  return { $typeName: "cel.expr.Expr", id: 0n, exprKind } as Expr;
}

function whole(value: number): Expr {
  return node({ case: "constExpr", value: { constantKind: { case: "int64Value", value: BigInt(value) } } });
}

function paying(expr: Expr, units = STEP_UNITS, weight = 1): Expr {
  return node({ case: "callExpr", value: { function: "@paid", args: [expr, whole(units), whole(weight)] } });
}

/** Null may be asked about, and the caller's own fields are null or text. */
function mayDiffer(expr: Expr): boolean {
  const { exprKind: { case: kind, value } } = expr;
  if (kind === "constExpr") return value.constantKind.case === "nullValue";
  return /^caller\.(?!groups)/.test(dottedName(expr) ?? "");
}

/** Rewrites a condition in place. `patterns` gets those of its `matches`. */
function instrument(expr: Expr, patterns: RE2JS[]): void {
  for (const child of childrenOf(expr)) instrument(child, patterns);
  const { exprKind } = expr;
  if (exprKind.case === "comprehensionExpr") {
    const loop = exprKind.value;
    loop.iterRange = paying(loop.iterRange!);
    loop.loopCondition = paying(loop.loopCondition!, STEP_UNITS * countNodes(loop.loopStep!));
  }
  if (exprKind.case !== "callExpr" || !env.funcs.find(exprKind.value.function)) return;
  const call = exprKind.value;
  if (call.function === "matches") {
    const [text, pattern] = childrenOf(expr);
    const args = [text!, whole(patterns.push(patternOf(pattern)) - 1)];
    return void Object.assign(call, { function: "@matches", target: undefined, args });
  }
  const units = call.function.startsWith("get") && call.args.length > 0 ? TIME_ZONE_UNITS : STEP_UNITS;
  if (COMPARISONS.includes(call.function) && !call.args.some(mayDiffer)) call.function = `@checked ${call.function}`;
  call.args = call.args.map((it) => it.exprKind.case === "constExpr" ? it : paying(it, units));
  call.target &&= paying(call.target, units, TEXT_FUNCTIONS.includes(call.function) ? TEXT_FUNCTION_WEIGHT : 1);
}

function countNodes(expr: Expr): number {
  return childrenOf(expr).reduce((sum, child) => sum + countNodes(child), 1);
}

interface Program {
  run: ReturnType<typeof plan>;
  patterns: RE2JS[];
}

/** Sessions bring conditions of their own without end. */
const MOST_PROGRAMS = 10_000;
const programs = new Map<string, Program>();

function compile(source: string): Program {
  let program = programs.get(source);
  if (program) return program;
  const [expr, patterns] = [readCondition(source, FUNCTIONS), []];
  instrument(expr, patterns);
  if (programs.size === MOST_PROGRAMS) programs.clear();
  programs.set(source, program = { run: plan(env, expr), patterns });
  return program;
}

export function conditionError(source: string): string | null {
  try {
    compile(source);
    return null;
  } catch (error) {
    return messageOf(error);
  }
}

const TYPE_WORDS: Record<string, string> = {
  string: "text",
  double: "a number",
  int: "a number",
  bool: "true or false",
  null_type: "null",
  list: "a list",
  map: "an object",
};

/** The library's errors in a person's words. Some of its others quote a value, which may be a secret. */
function explain(message: string): string {
  const missing = /^(?:field not found|no such key): (.{1,80})/.exec(message)?.[1];
  if (missing) return `${missing} is missing`;
  const [, name, types] = /no matching overload for '_?(.+?)_?' applied to '(.*)'/.exec(message) ?? [];
  if (name) return `${name} was given ${types!.match(/\w+/g)!.map((it) => TYPE_WORDS[it] ?? it).join(" and ")}`;
  return /^(it |in needs|matches needs|a value)/.test(message) ? message : "a value is missing, or of the wrong kind";
}

export function evaluate(source: string, variables: Variables, allowance: Allowance): ConditionResult {
  if (allowance.units < 0) return { doubt: TOO_COSTLY };
  const { run, patterns } = compile(source);
  running = { allowance, patterns };
  const result = run(Object.fromEntries(Object.entries(variables).map(([name, json]) => [name, toValue(json)])));
  if (typeof result === "boolean") return result;
  return { doubt: isCelError(result) ? explain(result.message) : `it gives ${kindOf(result)}, and not true or false` };
}
