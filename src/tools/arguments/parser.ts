import { type Arguments, invalid, LIMITS } from "../../contract/mod.ts";
import { type Checker, compileSchema } from "../../support/json-schema.ts";
import { oneLine } from "../../support/text.ts";
import { argumentsError, unknownFaults } from "./faults.ts";
import { fitArguments } from "./fit.ts";
import type { Schema } from "./schema.ts";

function checkerOf(schema: Schema): Checker | null {
  try {
    return compileSchema(schema);
  } catch {
    return null;
  }
}

/** About how many values `value` holds, counting those in text that may be JSON. */
function sizeOf(value: unknown): number {
  return JSON.stringify(value).split(/[,[{]/).length;
}

/** `schema` with only the names of its arguments. */
function namesOnly(schema: Schema): Schema {
  return { ...schema, properties: Object.fromEntries(Object.keys(schema.properties ?? {}).map((name) => [name, {}])) };
}

/** Fitting may read the whole schema for each value, and takes the schema to be well formed. */
function fit(schema: Schema, given: Arguments, compiles: boolean): ReturnType<typeof fitArguments> {
  try {
    if (compiles && sizeOf(schema) * sizeOf(given) <= LIMITS.schemaSteps) return fitArguments(schema, given);
  } catch { /* A subschema is malformed. */ }
  return fitArguments(namesOnly(schema), given);
}

/** The SDKs describe a tool that takes nothing with empty `properties`, and drop whatever it is given. */
function closedIfEmpty(schema: Schema): Schema {
  const { properties, unevaluatedProperties } = schema;
  const takesNothing = properties && Object.keys(properties).length === 0 && unevaluatedProperties === undefined;
  return takesNothing ? { additionalProperties: false, ...schema } : schema;
}

/**
 * Gives the arguments to send, or throws what is wrong. One that the tool does not list is an error, since most servers
 * would drop it and run another call than the one that was shown. `unchecked` says what becomes of
 * arguments that cannot be checked here: an MCP server checks its own, and a worker relies on us.
 */
export function argumentParser(
  schema: Schema,
  { unchecked = "pass" }: { unchecked?: "pass" | "refuse" } = {},
): (given: Arguments) => Arguments {
  let check: Checker | null | undefined;
  return (given) => {
    if (check === undefined) check = checkerOf(schema);
    const { args, unknown } = fit(closedIfEmpty(schema), given, check !== null);
    if (unknown[0]) {
      const known = oneLine(unknown[0].known.join(", "), 1000) || "none";
      throw argumentsError(unknownFaults(unknown), `The arguments there are: ${known}`);
    }
    const verdict = check?.(args);
    if (verdict?.kind === "invalid") throw argumentsError(verdict.faults, "See the tool's schema");
    if (verdict?.kind !== "valid" && unchecked === "refuse") {
      throw invalid("arguments", `cannot be checked against the tool's schema: ${verdict?.why ?? "it is unusable"}`);
    }
    return args;
  };
}
