/**
 * Checks values against a JSON Schema that came from outside. No schema and no value can stall the event loop:
 * patterns run on RE2, and both compiling and checking stop at a fixed amount of work. The work is counted, not timed,
 * so a busy machine gives the same answers. Ajv and RE2 take a while to load, so import this where it is first needed.
 */
import { Ajv, type ErrorObject, type ValidateFunction } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { SchemaMeter } from "./json-schema-meter.ts";
import { messageOf } from "./log.ts";
import { oneLine } from "./text.ts";

export interface Fault {
  /** It is empty for the value as a whole. */
  path: (string | number)[];
  /** Follows the field's name: "is required". */
  why: string;
}

export type Verdict =
  | { kind: "valid" }
  | { kind: "invalid"; faults: Fault[] }
  /** The value may be good or bad. The caller decides whether to pass it on. */
  | { kind: "unchecked"; why: string };

export type Checker = (value: unknown) => Verdict;

type Schema = Record<string, unknown>;
type Dialect = typeof Ajv | typeof Ajv2019 | typeof Ajv2020;

const MOST_FAULTS = 100;

function dialectOf({ $schema }: Schema): Dialect {
  if (/draft-0\d/.test(String($schema))) return Ajv;
  return String($schema).includes("2019-09") ? Ajv2019 : Ajv2020;
}

function compileAs(Dialect: Dialect, schema: Schema, meter: SchemaMeter): ValidateFunction {
  const ajv = new Dialect({
    strict: false,
    logger: false,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    allErrors: true,
    ownProperties: true,
    inlineRefs: false,
    loopEnum: 1,
    multipleOfPrecision: 9,
    ignoreKeywordsWithRef: Dialect === Ajv,
    code: { optimize: false, regExp: meter.patternEngine() },
  });
  // Draft 4 has `id` for `$id`, and Ajv refuses it.
  ajv.removeKeyword("id");
  meter.meterKeywords(ajv);
  // With `$async`, which is Ajv's own, the check would give a promise.
  return ajv.compile({ ...schema, $async: false });
}

const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  boolean: "true or false",
  integer: "a whole number",
  number: "a number",
  object: "an object",
  string: "text",
};

function whyOf({ keyword, params, message }: ErrorObject): string {
  switch (keyword) {
    case "required":
      return "is required";
    case "additionalProperties":
    case "unevaluatedProperties":
      return "is not a known field";
    case "false schema":
      return "is not allowed";
    case "type":
      return `must be ${[params.type].flat().map((type) => TYPE_NAMES[type] ?? type).join(" or ")}`;
    case "const":
      return `must be ${JSON.stringify(params.allowedValue)}`;
    case "enum":
      return `must be one of ${JSON.stringify(params.allowedValues).slice(1, -1)}`;
    case "anyOf":
      return "must have one of the allowed forms";
    case "oneOf":
      return "must have exactly one of the allowed forms";
    default:
      return (message ?? "is not allowed").replace("NOT", "not").replace(">=", "at least").replace("<=", "at most");
  }
}

function faultOf(error: ErrorObject): Fault {
  const { missingProperty, additionalProperty, unevaluatedProperty } = error.params;
  const path = error.instancePath.split("/").slice(1)
    .map((key) => /^\d+$/.test(key) ? Number(key) : key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const member = error.keyword === "required" ? missingProperty : additionalProperty ?? unevaluatedProperty;
  if (member !== undefined) path.push(member);
  return { path, why: oneLine(whyOf(error), 300) };
}

function compile(schema: Schema, meter: SchemaMeter): ValidateFunction {
  const dialect = dialectOf(schema);
  try {
    return compileAs(dialect, schema, meter);
  } catch (error) {
    // Many schemas that name no dialect have draft 7's tuples, with a list for `items`.
    if (dialect === Ajv2020 && messageOf(error).startsWith("items value")) return compileAs(Ajv, schema, meter);
    throw error;
  }
}

function explain(error: unknown): string {
  return error instanceof RangeError ? "it nests too deeply, or refers to itself without end" : messageOf(error);
}

/**
 * Compiles `schema` in the dialect that it names, or throws why it cannot be used. Nothing is fetched for a `$ref`,
 * `format` is not checked, and the value is never changed.
 */
export function compileSchema(schema: Schema): Checker {
  const meter = new SchemaMeter();
  let validate: ValidateFunction;
  try {
    meter.admit(schema);
    validate = compile(schema, meter);
  } catch (error) {
    throw new Error(oneLine(explain(error), 300));
  }

  return (value) => {
    meter.startCheck();
    try {
      if (validate(value)) return { kind: "valid" };
      return { kind: "invalid", faults: validate.errors!.slice(0, MOST_FAULTS).map(faultOf) };
    } catch (error) {
      return { kind: "unchecked", why: explain(error) };
    } finally {
      validate.errors = null;
    }
  };
}
