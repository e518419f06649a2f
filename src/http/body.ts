import { setImmediate } from "node:timers/promises";
import { LIMITS, Problem } from "../contract/mod.ts";
import { decodeStrictly } from "../support/files.ts";
import { jsonShape } from "../support/text.ts";
import type { Upload } from "./uploads.ts";

/** Other requests are served between the steps of reading a body that is longer than this. */
const LONG_CHARS = 1_000_000;

async function readText(request: Request, upload: Upload, maxBytes: number): Promise<string> {
  try {
    return decodeStrictly(await upload.read(request, maxBytes));
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw new Problem(400, "unreadable", "The body is not UTF-8 text, or did not arrive whole.");
  }
}

function checkShape(text: string): void {
  const { depth, values } = jsonShape(text);
  if (depth > LIMITS.jsonDepth) {
    throw new Problem(400, "too_deep", `The JSON nests deeper than the limit of ${LIMITS.jsonDepth}.`);
  }
  if (values > LIMITS.jsonValues) {
    throw new Problem(413, "too_large", `The JSON has more than the limit of ${LIMITS.jsonValues} values.`);
  }
}

function parse(text: string): unknown {
  try {
    return text.trim() ? JSON.parse(text) : {};
  } catch (error) {
    const where = /\(line \d+ column \d+\)/.exec((error as Error).message)?.[0];
    throw new Problem(400, "unreadable", `The body is not valid JSON${where ? ` ${where}` : ""}.`);
  }
}

/** The body as JSON, whatever its Content-Type, so that plain `curl -d` works. A missing body counts as `{}`. */
export async function readJson(request: Request, upload: Upload, maxBytes: number): Promise<unknown> {
  const text = await readText(request, upload, maxBytes);
  const isLong = text.length > LONG_CHARS;
  if (isLong) await setImmediate();
  checkShape(text);
  if (isLong) await setImmediate();
  const value = parse(text);
  if (isLong) await setImmediate();
  return value;
}
