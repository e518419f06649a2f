import { LIMITS } from "../contract/limits.ts";
import { decodeStrictly } from "../support/files.ts";
import { defineJob } from "../support/jobs/job.ts";
import { jsonShape } from "../support/text.ts";

export interface Refusal {
  status: 400 | 413;
  code: "unreadable" | "too_deep" | "too_large";
  detail: string;
}

export const UNREADABLE: Refusal = {
  status: 400,
  code: "unreadable",
  detail: "The body is not UTF-8 text, or did not arrive whole.",
};

function refusalOfShape(text: string): Refusal | null {
  const { depth, values } = jsonShape(text);
  if (depth > LIMITS.jsonDepth) {
    return { status: 400, code: "too_deep", detail: `The JSON nests deeper than the limit of ${LIMITS.jsonDepth}.` };
  }
  if (values <= LIMITS.jsonValues) return null;
  return { status: 413, code: "too_large", detail: `The JSON has more than the limit of ${LIMITS.jsonValues} values.` };
}

/** A job, since parsing is one step however long the body is. */
export const parseBodyJob = defineJob(
  import.meta.url,
  function parseBody(bytes: Uint8Array): { value: unknown } | Refusal {
    let text: string;
    try {
      text = decodeStrictly(bytes);
    } catch {
      return UNREADABLE;
    }
    try {
      return refusalOfShape(text) ?? { value: text.trim() ? JSON.parse(text) : {} };
    } catch (error) {
      const where = /\(line \d+ column \d+\)/.exec((error as Error).message)?.[0];
      return { ...UNREADABLE, detail: `The body is not valid JSON${where ? ` ${where}` : ""}.` };
    }
  },
);
