/** Images in the results of tools. */
import { type Image, LIMITS } from "../contract/mod.ts";

const SIGNATURES: [Image["media_type"], RegExp][] = [
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
];

/** Goes by the content, since providers refuse an image whose stated type is wrong. */
export function imageTypeOf(bytes: Uint8Array): Image["media_type"] | undefined {
  const start = bytes.subarray(0, 12).toHex();
  return SIGNATURES.find(([, signature]) => signature.test(start))?.[0];
}

/** Throws if a model cannot be shown it. */
export function asImage(bytes: Uint8Array): Image {
  const media_type = imageTypeOf(bytes);
  if (!media_type) throw new Error("it is not a PNG, JPEG, GIF or WebP image");
  if (bytes.length <= LIMITS.toolImageBytes) return { media_type, data: bytes.toBase64() };
  throw new Error(
    `it has ${bytes.length} bytes, and the limit for an image is ${LIMITS.toolImageBytes}. Use a smaller one`,
  );
}
