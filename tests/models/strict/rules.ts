// deno-lint-ignore-file no-explicit-any
import { createHash } from "node:crypto";

/** What a real provider would answer with a 400. */
export class Refusal extends Error {}

export function demand(holds: unknown, message: string) {
  if (!holds) throw new Refusal(message);
}

export function onlyFields(value: object, known: string, where: string) {
  for (const field of Object.keys(value)) {
    demand(known.split(" ").includes(field), `${where}: property '${field}' is unsupported`);
  }
}

/** A signature that only the same model can verify, for the same `facts`. */
export function sign(model: string, ...facts: unknown[]) {
  const json = JSON.stringify([model, facts], (key, value) => key === "cache_control" ? undefined : value);
  return createHash("sha256").update(json).digest("base64");
}

/** OpenAI's and Anthropic's errors for a tool's schema, as quoted in anthropics/claude-code#5319 among others. */
export function checkSchema(schema: any, name: string) {
  demand(schema.type === "object", `${name}: schema must be a JSON Schema of 'type: "object"'`);
  for (const keyword of ["anyOf", "oneOf", "allOf", "enum", "not"]) {
    demand(!(keyword in schema), `${name}: schema does not support ${keyword} at the top level`);
  }
  const visit = (inner: any) => {
    demand(typeof inner === "object" && !Array.isArray(inner), `${name}: JSON schema is invalid`);
    demand(inner.type !== "array" || inner.items, `${name}: array schema missing items`);
    // llama.cpp, common/json-schema-to-grammar.cpp
    demand(!inner.pattern || /^\^.*\$$/.test(inner.pattern), `${name}: Pattern must start with '^' and end with '$'`);
    demand(!(inner.maxLength > 2000), `${name}: number of repetitions exceeds sane defaults`);
    [...Object.values(inner.properties ?? {}), ...inner.anyOf ?? [], ...inner.items ? [inner.items] : []].forEach(
      visit,
    );
  };
  visit(schema);
}

/** What a mock is to say, in no API's form. */
export interface Said {
  reasoning?: string;
  text?: string;
  calls?: { name: string; arguments: object }[];
  /** "error" is a generation that the provider itself reports as failed. */
  finish?: "length" | "refusal" | "error";
}

export interface StrictApi {
  api: string;
  /** Throws a Refusal. */
  check(body: any, model: string): void;
  /** The events of a reply. `serial` is new for each. */
  stream(said: Said, body: any, model: string, serial: number): string;
}
