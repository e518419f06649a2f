import { LIMITS, Problem } from "../contract/mod.ts";
import { strictDecoderFor } from "../support/files.ts";
import { isLong } from "../support/long-json.ts";
import { letOthersRun, paced } from "../support/pace.ts";
import { JsonShape } from "../support/text.ts";
import type { Upload } from "./uploads.ts";

const SLICE_BYTES = 256 * 1024;

/** Refuses JSON of the wrong shape as soon as that shows. */
async function decode(bytes: Uint8Array): Promise<string> {
  const decoder = strictDecoderFor(bytes);
  const shape = new JsonShape();
  const starts = Array.from({ length: Math.ceil(bytes.length / SLICE_BYTES) }, (_, at) => at * SLICE_BYTES);
  let text = "";
  await paced(starts, (start) => {
    const end = start + SLICE_BYTES;
    const part = decoder.decode(bytes.subarray(start, end), { stream: end < bytes.length });
    checkShape(shape.add(part));
    text += part;
  });
  return text;
}

async function readText(request: Request, upload: Upload, maxBytes: number): Promise<string> {
  try {
    return await decode(await upload.read(request, maxBytes));
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw new Problem(400, "unreadable", "The body is not UTF-8 text, or did not arrive whole.");
  }
}

function checkShape({ depth, values }: JsonShape): void {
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
  // Others are served between the steps of reading a long body, of which the caller's check is the last.
  const endStep = isLong(text) ? letOthersRun : () => {};
  await endStep();
  const value = parse(text);
  await endStep();
  return value;
}
