import { Buffer } from "node:buffer";

/**
 * A change hashes a file's content when it is judged, started and run, and the next change begins with the content
 * that this one left. Comparing bytes is many times faster than hashing them, so the last few are kept for a moment.
 */
const recent: { bytes: Uint8Array; hash: string }[] = [];
const KEPT = 2;
const KEPT_MS = 2000;
let forget: ReturnType<typeof setTimeout> | undefined;

/** SHA-256, worked out off the event loop. `bytes` must not be changed afterwards. */
export async function hashOf(bytes: Uint8Array | null): Promise<string | null> {
  if (bytes === null) return null;
  const at = recent.findIndex((it) => it.bytes.length === bytes.length && Buffer.compare(it.bytes, bytes) === 0);
  const known = at < 0 ? undefined : recent.splice(at, 1)[0];
  const hash = known?.hash ??
    Buffer.from(await crypto.subtle.digest("SHA-256", bytes as Uint8Array<ArrayBuffer>)).toString("hex");
  recent.unshift({ bytes, hash });
  recent.splice(KEPT);
  clearTimeout(forget);
  forget = setTimeout(() => recent.splice(0), KEPT_MS);
  Deno.unrefTimer(forget);
  return hash;
}
