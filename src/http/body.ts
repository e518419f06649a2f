import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { LIMITS, Problem } from "../contract/mod.ts";
import { decodeSaved } from "../support/files.ts";
import { jsonDepth } from "../support/text.ts";

/** Called by `readText` and not mounted on the app, so that a caller is authenticated before its body is read. */
const checkBodySize = bodyLimit({
  maxSize: LIMITS.requestBodyBytes,
  onError() {
    throw new Problem(413, "too_large", `The body is over the limit of ${LIMITS.requestBodyBytes} bytes.`);
  },
});

async function readText(http: Context): Promise<string> {
  try {
    await checkBodySize(http, () => Promise.resolve());
    return decodeSaved(await http.req.raw.bytes());
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw new Problem(400, "unreadable", "The body is not UTF-8 text, or did not arrive whole.");
  }
}

/** The body as JSON, whatever its Content-Type, so that plain `curl -d` works. A missing body counts as `{}`. */
export async function readJson(http: Context): Promise<unknown> {
  const text = await readText(http);
  if (jsonDepth(text) > LIMITS.jsonDepth) {
    throw new Problem(400, "too_deep", `The JSON nests deeper than the limit of ${LIMITS.jsonDepth}.`);
  }
  try {
    return text.trim() ? JSON.parse(text) : {};
  } catch (error) {
    const where = /\(line \d+ column \d+\)/.exec((error as Error).message)?.[0];
    throw new Problem(400, "unreadable", `The body is not valid JSON${where ? ` ${where}` : ""}.`);
  }
}
