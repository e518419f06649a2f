import { isKeptNumber } from "../contract/cards/numbers.ts";
import { LIMITS } from "../contract/limits.ts";
import { decodeStrictly } from "../support/files.ts";
import { defineJob } from "../support/jobs/job.ts";
import { longNumbersIn, parseWithLongNumbers } from "../support/long-numbers.ts";
import { jsonShape, LONG_KEY_CHARS } from "../support/text.ts";

export interface Refusal {
  status: 400 | 413;
  code: "unreadable" | "too_deep" | "too_large";
  detail: string;
}

/** A number that parsing would change, and where it is in the body. */
export interface Rounded {
  path: PropertyKey[];
  isTooLarge: boolean;
  /** That of the body, if it has one as a JSON-RPC request does. */
  id: string | number | null;
}

export const UNREADABLE: Refusal = {
  status: 400,
  code: "unreadable",
  detail: "The body is not UTF-8 text, or did not arrive whole.",
};

function refusalOfShape(text: string): Refusal | null {
  const { depth, values, longKeys } = jsonShape(text);
  if (longKeys > LIMITS.jsonLongKeys) {
    const detail =
      `The JSON has more than the limit of ${LIMITS.jsonLongKeys} keys of over ${LONG_KEY_CHARS} characters.`;
    return { status: 413, code: "too_large", detail };
  }
  if (depth > LIMITS.jsonDepth) {
    return { status: 400, code: "too_deep", detail: `The JSON nests deeper than the limit of ${LIMITS.jsonDepth}.` };
  }
  if (values <= LIMITS.jsonValues) return null;
  return { status: 413, code: "too_large", detail: `The JSON has more than the limit of ${LIMITS.jsonValues} values.` };
}

/** Generated schemas bound a 64-bit integer by its type's range, and rounding that changes no verdict. */
function isSchemaBound(path: PropertyKey[]): boolean {
  return /^(schema|output_schema|tools)$/.test(String(path[0])) &&
    /^(m|exclusiveM)(in|ax)imum$/.test(String(path.at(-1)));
}

function idOf(body: unknown): Rounded["id"] {
  const { id } = Object(body);
  return typeof id === "string" || typeof id === "number" ? id : null;
}

function parseExactly(text: string): { value: unknown } | Rounded {
  const value = parseWithLongNumbers(text, isKeptNumber);
  let hasBounds = false;
  for (const [path, { rawJSON }] of longNumbersIn(value)) {
    if (!isSchemaBound(path)) {
      return { path, isTooLarge: Math.abs(Number(rawJSON)) > Number.MAX_SAFE_INTEGER, id: idOf(value) };
    }
    hasBounds = true;
  }
  return { value: hasBounds ? JSON.parse(text) : value };
}

/**
 * A job, since parsing is one step however long the body is. For 32 MB it would hold the event loop for up to 0.7 s,
 * where taking the result from a helper mostly takes under 30 ms.
 */
export const parseBodyJob = defineJob(
  import.meta.url,
  function parseBody(bytes: Uint8Array): { value: unknown } | Refusal | Rounded {
    let text: string;
    try {
      text = decodeStrictly(bytes);
    } catch {
      return UNREADABLE;
    }
    try {
      return refusalOfShape(text) ?? (text.trim() ? parseExactly(text) : { value: {} });
    } catch (error) {
      const where = /\(line \d+ column \d+\)/.exec((error as Error).message)?.[0];
      return { ...UNREADABLE, detail: `The body is not valid JSON${where ? ` ${where}` : ""}.` };
    }
  },
);
