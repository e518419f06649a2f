import { Buffer } from "node:buffer";
import { type Splice, spliced } from "./splice.ts";

/**
 * A change needs a file's hash when it is judged, started and run, and the next change begins with the content that
 * this one left. Comparing bytes is many times faster than hashing them, so the last few are kept for a moment.
 */
const recent: { bytes: Uint8Array; hash: string }[] = [];
const KEPT = 2;
const KEPT_MS = 2000;
let forget: ReturnType<typeof setTimeout> | undefined;

/** Saves hashing `bytes` again, which must not be changed afterwards. */
export function rememberHash(bytes: Uint8Array, hash: string): void {
  recent.unshift({ bytes, hash });
  recent.splice(KEPT);
  clearTimeout(forget);
  forget = setTimeout(() => recent.splice(0), KEPT_MS);
  Deno.unrefTimer(forget);
}

/** SHA-256, worked out off the event loop. */
async function digest(bytes: Uint8Array): Promise<string> {
  return Buffer.from(await crypto.subtle.digest("SHA-256", bytes as Uint8Array<ArrayBuffer>)).toString("hex");
}

/** `bytes` must not be changed afterwards. */
export async function hashOf(bytes: Uint8Array | null): Promise<string | null> {
  if (bytes === null) return null;
  const at = recent.findIndex((it) => it.bytes.length === bytes.length && Buffer.compare(it.bytes, bytes) === 0);
  const hash = at < 0 ? await digest(bytes) : recent.splice(at, 1)[0]!.hash;
  rememberHash(bytes, hash);
  return hash;
}

/** What the latest changes give, by what they were made to and what they did. The oldest comes first. */
const results = new Map<string, string>();
const KEPT_RESULTS = 1000;

/** The hash of `content`, whose own is `hash`, after `splice`. A call that was judged is not hashed again to start it. */
export async function hashAfter(content: Uint8Array | null, hash: string | null, splice: Splice): Promise<string> {
  const key = `${hash} ${splice.start} ${splice.end} ${await digest(splice.bytes)}`;
  const result = results.get(key) ?? await digest(spliced(content, [splice]));
  results.set(key, result);
  if (results.size > KEPT_RESULTS) results.delete(results.keys().next().value!);
  return result;
}
