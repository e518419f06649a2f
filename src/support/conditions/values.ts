/** A call's JSON as CEL values, and what each costs to go through. */
import { celEnv, type CelInput, celList, celMap, type CelValue, isCelList, isCelMap, parse, plan } from "@bufbuild/cel";

const converted = new WeakMap<object, CelInput>();
const sizes = new WeakMap<object, number>();

const timestampOf = plan(celEnv(), parse("timestamp(text)"));

/** The library would take an object that has a `$typeName` for a protobuf message, and so for some other value. */
export function toValue(json: unknown): CelInput {
  if (typeof json !== "object" || json === null) return (json ?? null) as CelInput;
  let value = converted.get(json);
  if (value) return value;
  if (json instanceof Date) value = timestampOf({ text: json.toISOString() }) as CelInput;
  else if (Array.isArray(json)) value = celList(json.map(toValue));
  else {
    const fields = Object.entries(json).filter(([, field]) => field !== undefined);
    value = celMap(new Map(fields.map(([name, field]) => [name, toValue(field)])));
  }
  converted.set(json, value);
  return value;
}

const CHARS_PER_UNIT = 16;

export function sizeOf(value: CelValue): number {
  if (typeof value === "string" || value instanceof Uint8Array) return 1 + value.length / CHARS_PER_UNIT;
  if (!isCelList(value) && !isCelMap(value)) return 1;
  let size = sizes.get(value);
  if (size === undefined) {
    size = 1;
    for (const item of value.values()) size += 1 + sizeOf(item);
    sizes.set(value, size);
  }
  return size;
}

/** In a person's words. Values can be compared only if these are the same. */
export function kindOf(value: CelValue): string {
  if (value === null) return "null";
  if (typeof value === "string") return "text";
  if (typeof value === "boolean") return "true or false";
  if (isCelList(value)) return "a list";
  if (isCelMap(value)) return "an object";
  return typeof value !== "object" || "value" in value ? "a number" : "another kind of value";
}
