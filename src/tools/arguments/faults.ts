import type { z } from "zod";
import { fieldName, invalid, type Problem } from "../../contract/mod.ts";
import { nearest, oneLine } from "../../support/text.ts";
import type { UnknownArgument } from "./fit.ts";
import { typeInWords } from "./schema.ts";

/** What is wrong with one argument. `why` goes on from its name, as in "is required". */
export interface Fault {
  path: readonly PropertyKey[];
  why: string;
}

const FAULTS_NAMED = 5;

export function unknownFaults(unknown: UnknownArgument[]): Fault[] {
  return unknown.slice(0, FAULTS_NAMED).map(({ path, known }) => {
    const near = nearest(String(path.at(-1)), known);
    return { path, why: `is not an argument of this tool${near ? `; the nearest is ${near}` : ""}` };
  });
}

function amount(limit: number | bigint, origin: string): string {
  if (origin === "string") return `${limit} characters long`;
  return origin === "array" ? `${limit} items long` : String(limit);
}

/** Words the issues for which a schema has no message of its own. */
export function plainIssue(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined ? "is required" : `must be ${typeInWords(issue.expected)}`;
    case "too_small":
      if (issue.minimum === 1 && (issue.origin === "string" || issue.origin === "array")) return "is empty";
      return `must be ${issue.inclusive ? "at least" : "more than"} ${amount(issue.minimum, issue.origin)}`;
    case "too_big":
      return `must be ${issue.inclusive ? "at most" : "less than"} ${amount(issue.maximum, issue.origin)}`;
    case "invalid_value":
      return `must be ${issue.values.map((value) => JSON.stringify(value)).join(" or ")}`;
    default:
      return "does not have the right form";
  }
}

/** The error for a call with `faults`, of which there is at least one. `advice` says how to get it right. */
export function argumentsError(faults: Fault[], advice: string): Problem {
  const nameOf = ({ path }: Fault): string => oneLine(fieldName(["arguments", ...path]), 200);
  const onePerArgument = [...Map.groupBy(faults.slice(0, 100), nameOf).values()].map(([fault]) => fault!);
  const [first, ...others] = onePerArgument.slice(0, FAULTS_NAMED);
  const sentences = [first!.why, ...others.map((fault) => `${nameOf(fault)}: ${fault.why}`), advice];
  return invalid(nameOf(first!), sentences.map((text) => `${text.replace(/\.$/, "")}.`).join(" "));
}
