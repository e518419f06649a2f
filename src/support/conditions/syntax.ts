/** Reading a condition, and finding the mistakes that show without a call. */
import { parse } from "@bufbuild/cel";
import { RE2JS } from "re2js";
import { LIMITS } from "../../contract/limits.ts";
import { messageOf } from "../log.ts";
import { nearest } from "../text.ts";

export type Expr = NonNullable<ReturnType<typeof parse>["expr"]>;

const VARIABLES = ["args", "tool", "metadata", "now", "caller", "annotations"];
const CALLER_FIELDS = ["origin", "token", "person", "groups", "on_behalf_of"];
const ORIGINS = ["agent", "outside", "gateway"];
const TYPES = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

export function childrenOf({ exprKind: node }: Expr): Expr[] {
  switch (node.case) {
    case "selectExpr":
      return [node.value.operand!];
    case "callExpr":
      return [...node.value.target ? [node.value.target] : [], ...node.value.args];
    case "listExpr":
      return node.value.elements;
    case "structExpr":
      return node.value.entries.flatMap(({ keyKind: key, value }) =>
        key.case === "mapKey" ? [key.value, value!] : [value!]
      );
    case "comprehensionExpr": {
      const { iterRange, accuInit, loopCondition, loopStep, result } = node.value;
      return [iterRange!, accuInit!, loopCondition!, loopStep!, result!];
    }
    default:
      return [];
  }
}

/** `args.order.total` for an expression that is only names and dots. Otherwise null. */
export function dottedName({ exprKind: node }: Expr): string | null {
  if (node.case === "identExpr") return node.value.name;
  const start = node.case === "selectExpr" && !node.value.testOnly && dottedName(node.value.operand!);
  return start ? `${start}.${node.value.field}` : null;
}

function literalText({ exprKind: node }: Expr): string | null {
  return node.case === "constExpr" && node.value.constantKind.case === "stringValue"
    ? node.value.constantKind.value
    : null;
}

/** A pattern must be written out, so that no call can bring one that is slow to compile. */
export function patternOf(argument: Expr | undefined): RE2JS {
  const text = argument && literalText(argument);
  if (typeof text !== "string") throw new Error("needs its pattern in quotes, as in args.sql.matches('(?i)drop ')");
  let pattern: RE2JS;
  try {
    pattern = RE2JS.compile(text);
  } catch (error) {
    throw new Error(`has a pattern that RE2 cannot read: ${messageOf(error).replace("error parsing regexp: ", "")}`);
  }
  if (pattern.programSize() > LIMITS.conditionChars) throw new Error("has a pattern that repeats too much");
  return pattern;
}

function syntaxHint(source: string): string {
  const code = source.replace(/'[^']*'|"[^"]*"/g, "");
  if (/[‘’“”]/.test(code)) return "Use straight quotes";
  if (/(?<![=!<>])=(?![=<>])|===|=[<>]/.test(code)) return "Compare with ==, !=, <= or >=";
  if (/\b(and|or|not)\b/i.test(code)) return "Write &&, || and ! for and, or and not";
  if (/\d[,_]\d|[$€£]/.test(code)) return "Write a number with digits alone, as in 1000";
  return "It is CEL, as in args.amount > 1000 && args.currency == 'EUR'";
}

function checkName(name: string, locals: string[]): void {
  const [first, field] = name.split(".") as [string, string?];
  if (locals.includes(first) || TYPES.includes(first)) return;
  if (!VARIABLES.includes(first)) {
    const meant = /^(True|False)$/.test(name)
      ? name.toLowerCase()
      : `args.${name.replace(/^(arg|arguments|input|params)\./, "")} for an argument, or '${name}' for text`;
    throw new Error(`does not know ${first}. Write ${meant}. The names are ${VARIABLES.join(", ")}`);
  }
  if (field === undefined) return;
  if (first === "tool" || first === "now") throw new Error(`has ${name}, but ${first} has no fields`);
  if (first === "caller" && !CALLER_FIELDS.includes(field)) {
    throw new Error(`does not know caller.${field}. Did you mean caller.${nearest(field, CALLER_FIELDS)}?`);
  }
}

function checkNames(expr: Expr, functions: string[], locals: string[]): void {
  const name = dottedName(expr);
  if (name) return checkName(name, locals);
  const { exprKind: node } = expr;
  if (node.case === "comprehensionExpr") locals = [...locals, node.value.iterVar, node.value.accuVar];
  if (node.case === "structExpr" && node.value.messageName) throw new Error(`cannot make a ${node.value.messageName}`);
  if (node.case === "callExpr") {
    const { function: called, args } = node.value;
    if (/^[a-z]/i.test(called) && !functions.includes(called)) {
      throw new Error(`does not know the function ${called}. Text has contains, startsWith, endsWith and matches`);
    }
    const origin = args.map(dottedName).includes("caller.origin") && args.map(literalText).find(Boolean);
    if (origin && !ORIGINS.includes(origin)) {
      throw new Error(`compares caller.origin with '${origin}', but it is one of ${ORIGINS.join(", ")}`);
    }
  }
  for (const child of childrenOf(expr)) checkNames(child, functions, locals);
}

function isNeverBoolean({ exprKind: node }: Expr): boolean {
  if (node.case === "constExpr") return node.value.constantKind.case !== "boolValue";
  return node.case === "callExpr"
    ? /^(_[-+*/%]_|size)$/.test(node.value.function)
    : /^(list|struct|ident)/.test(node.case!);
}

/** Throws an error that completes "when …". */
export function readCondition(source: string, functions: string[]): Expr {
  let expr: Expr;
  try {
    expr = parse(source).expr!;
  } catch (error) {
    const column = /:\d+:(\d+)/.exec(messageOf(error))?.[1];
    throw new Error(`cannot be read${column ? ` from character ${column} on` : ""}. ${syntaxHint(source)}`);
  }
  checkNames(expr, functions, []);
  if (isNeverBoolean(expr)) throw new Error("must be true or false, as args.amount > 1000 is");
  return expr;
}
