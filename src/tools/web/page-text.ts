import type { Redactor } from "../../config/secrets.ts";
import { LIMITS } from "../../contract/mod.ts";
import { JobTooCostly } from "../../support/jobs/job.ts";
import { runJob } from "../../support/jobs/run.ts";
import type { Page } from "../../support/net/get.ts";
import { htmlTextJob } from "./html-text.ts";

/** Decodes by the page's BOM, or else by the charset in its Content-Type or a meta tag, or else as UTF-8. */
async function decode(bytes: Uint8Array, type: string): Promise<string> {
  const { legacyHookDecode, normalizeEncoding } = await import("@exodus/bytes/encoding.js");
  const start = new TextDecoder("latin1").decode(bytes.subarray(0, 1024));
  const [, label = ""] = /charset=["']?([\w-]+)/i.exec(type) ?? /<meta[^>]+charset=["']?([\w-]+)/i.exec(start) ?? [];
  return legacyHookDecode(bytes, normalizeEncoding(label) ?? "utf-8");
}

/** A page as text that fits in a result: HTML without its markup, and other text as it is. */
export async function pageText(
  { bytes, headers }: Page,
  url: string,
  redactor: Redactor,
  signal: AbortSignal,
): Promise<string> {
  const type = headers["content-type"] ?? "";
  const text = await decode(bytes, type);
  if (text.includes("\0") || /^(image\/(?!svg)|audio|video|application\/pdf)/i.test(type)) {
    throw new Error(`${url} is not text (${type || "no type given"}).`);
  }
  if (!/html/i.test(type)) return redactor.excerpt(text, LIMITS.resultChars);
  try {
    const input = { html: text, url, secrets: redactor.values };
    return await runJob(htmlTextJob, input, { seconds: LIMITS.jobSeconds, signal });
  } catch (error) {
    throw error instanceof JobTooCostly ? new Error(`${url} could not be turned into text. ${error.message}`) : error;
  }
}
