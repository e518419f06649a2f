import { type Arguments, fieldName, FINAL_OUTPUT, invalid, LIMITS, type ToolSpec } from "../contract/mod.ts";
import { messageOf } from "../support/log.ts";
import { jsonDepth, oneLine } from "../support/text.ts";

/** A prompt's `output_schema`: how it is offered to the model as a tool, and how a call of that tool is checked. */

type Schema = Record<string, unknown>;

/** Says what is wrong with the arguments of a call of `final_output`, or gives null. */
export type OutputCheck = (args: Arguments) => string | null;

const FAULTS_NAMED = 10;
const NOT_AT_ROOT = ["allOf", "anyOf", "oneOf", "$ref", "enum", "const", "not", "if"];
const PORTABLE_NAME = /^[\w.-]{1,64}$/;
const DESCRIPTION = "Give the result of the task. A program reads it, so the task is not done until you call this. " +
  "Call it once, by itself, when all other work is finished. It ends your turn.";

/** Whether every provider takes `schema` as the arguments of a tool. Any other becomes the one argument `value`. */
function fitsRoot(schema: Schema): boolean {
  const isObject = schema.type === "object" || (schema.type === undefined && schema.properties !== undefined);
  return isObject && !NOT_AT_ROOT.some((keyword) => keyword in schema) &&
    Object.keys(schema.properties ?? {}).every((name) => PORTABLE_NAME.test(name));
}

/** Definitions stay at the root, where providers look for them. Other references follow the schema to its new place. */
function wrapped(schema: Schema): Schema {
  const follow = (key: string, value: unknown): unknown =>
    key === "$ref" && typeof value === "string"
      ? value.replace(/^#(?=\/|$)(?!\/(\$defs|definitions)\/)/, "#/properties/value")
      : value;
  const { $schema: _dialect, $id: _id, $defs, definitions, ...value } = JSON.parse(JSON.stringify(schema), follow);
  return {
    type: "object",
    properties: { value },
    required: ["value"],
    ...$defs && { $defs },
    ...definitions && { definitions },
  };
}

export function outputTool(schema: Schema): ToolSpec {
  return { name: FINAL_OUTPUT, description: DESCRIPTION, parameters: fitsRoot(schema) ? schema : wrapped(schema) };
}

/** The output that a call's arguments hold. */
export function outputOf(schema: Schema, args: Arguments): unknown {
  return fitsRoot(schema) ? args : args.value;
}

/** Throws if `schema` cannot be compiled. An output that is too costly to check counts as wrong. */
export async function outputCheck(schema: Schema): Promise<OutputCheck> {
  const check = (await import("../support/json-schema.ts")).compileSchema(schema);
  const root = fitsRoot(schema) ? [] : ["value"];
  return (args) => {
    const output = outputOf(schema, args);
    if (output === undefined) return "value: is required.";
    const verdict = check(output);
    if (verdict.kind === "valid") return null;
    if (verdict.kind === "unchecked") return `It could not be checked: ${verdict.why}.`;
    return verdict.faults.slice(0, FAULTS_NAMED)
      .map(({ path, why }) => `${oneLine(fieldName([...root, ...path]), 200) || "the output"}: ${why}.`).join(" ");
  };
}

/** Throws a 422 for a schema that no turn could use. */
export async function requireUsableSchema(schema: Schema): Promise<void> {
  await outputCheck(schema).catch((error) => {
    throw invalid("output_schema", `is not a JSON Schema that can be used: ${messageOf(error)}`);
  });
  if (jsonDepth(JSON.stringify(outputTool(schema).parameters)) > LIMITS.jsonDepth) {
    throw invalid("output_schema", "is nested too deeply");
  }
}
