/**
 * A provider library turns a whole request into JSON in one go, which for megabytes of images would hold the event
 * loop. So it is given a short mark in place of each large image, and the image takes that place on the way out.
 */
import { Buffer } from "node:buffer";
import type { LanguageModelV4Prompt } from "@ai-sdk/provider";
import { LIMITS } from "../contract/mod.ts";
import { letOthersRun, paced } from "../support/pace.ts";

/** It passes for base64. It is never stored or sent, so no text of a request can hold it. */
const MARK = crypto.randomUUID().replaceAll("-", "");
const NUMBER_DIGITS = 8;

/** Puts marks in `prompt`, and gives the base64 that they stand for. */
export function markImages(prompt: LanguageModelV4Prompt): string[] {
  const images: string[] = [];
  for (const part of prompt.flatMap(({ role, content }) => role === "user" ? content : [])) {
    if (part.type !== "file" || part.data.type !== "data") continue;
    const { data } = part.data;
    if (typeof data !== "string" || data.length <= LIMITS.inlineChars) continue;
    part.data = { type: "data", data: MARK + String(images.push(data) - 1).padStart(NUMBER_DIGITS, "0") };
  }
  return images;
}

/** The bytes of a request's `json`, with `images` in the place of their marks. Base64 needs no escaping. */
export async function withImages(json: string, images: string[]): Promise<Uint8Array<ArrayBuffer>> {
  const [start, ...marked] = json.split(MARK);
  const parts = [{ image: "", text: start! }];
  for (const part of marked) {
    parts.push({ image: images[Number(part.slice(0, NUMBER_DIGITS))]!, text: part.slice(NUMBER_DIGITS) });
  }
  const bytes = Buffer.alloc(parts.reduce((sum, { image, text }) => sum + image.length + Buffer.byteLength(text), 0));
  let at = 0;
  await paced(parts, ({ image, text }) => {
    at += bytes.write(image, at);
    at += bytes.write(text, at);
  });
  await letOthersRun();
  return bytes;
}
