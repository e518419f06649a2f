import type { Redactor } from "../../config/secrets.ts";
import { LIMITS } from "../../contract/mod.ts";
import { JobTooCostly } from "../../support/jobs/job.ts";
import { runJob } from "../../support/jobs/run.ts";
import type { Page } from "../../support/net/get.ts";
import { htmlTextJob } from "./html-text.ts";

function decode(bytes: Uint8Array, type: string): string {
  const start = new TextDecoder("latin1").decode(bytes.subarray(0, 1024));
  const marked = start.startsWith("ÿþ") ? "utf-16le" : start.startsWith("þÿ") ? "utf-16be" : undefined;
  const named = /charset=["']?([\w-]+)/i.exec(type) ?? /<meta[^>]+charset=["']?([\w-]+)/i.exec(start);
  try {
    return new TextDecoder(marked ?? named?.[1]).decode(bytes);
  } catch {
    return new TextDecoder().decode(bytes);
  }
}

/** A page as text that fits in a result: HTML without its markup, and other text as it is. */
export async function pageText(
  { bytes, headers }: Page,
  url: string,
  redactor: Redactor,
  signal: AbortSignal,
): Promise<string> {
  const type = headers["content-type"] ?? "";
  const text = decode(bytes, type);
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
