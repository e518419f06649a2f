import { Buffer } from "node:buffer";
import { z } from "zod";
import { type Image, LIMITS } from "../../contract/mod.ts";
import { messageOf } from "../../support/log.ts";
import { headAndTail } from "../../support/text.ts";
import { asImage } from "../images.ts";
import type { Outcome } from "../tool.ts";
import type { RawResult } from "./client.ts";

const MAY_HAVE_RUN = "The call may or may not have taken effect, so check before you repeat it.";

/** A call reached its server, or may have, and no result came. */
export class MayHaveRun extends Error {
  constructor(readonly reason: string) {
    super(`${reason} ${MAY_HAVE_RUN}`);
  }
}

/** A server answered a call with a JSON-RPC error. Nothing in `sent` has been redacted. */
export class ErrorReply extends Error {
  constructor(message: string, readonly sent: { code: number; message: string; data?: unknown }) {
    super(message);
  }
}

const Piece = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.enum(["image", "audio"]), mimeType: z.string().default("unknown"), data: z.string().catch("") }),
  z.object({ type: z.literal("resource_link"), name: z.string().default("link"), uri: z.string() }),
  z.object({ type: z.literal("resource"), resource: z.object({ uri: z.string(), text: z.string().optional() }) }),
]);

export function jsonOf(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return "[JSON that nests too deeply to show]";
  }
}

/** Adds the image to `images` if the model can be shown it. Gives the text that stands in its place. */
function takeImage({ mimeType, data }: { mimeType: string; data: string }, images: Image[]): string {
  try {
    if (images.length === LIMITS.toolImages) throw new Error(`a result may have ${LIMITS.toolImages} images`);
    return `[Image ${images.push(asImage(Buffer.from(data, "base64")))}, which follows]`;
  } catch (error) {
    return `[${mimeType} image, not shown: ${messageOf(error)}]`;
  }
}

/** A piece of a kind that we do not know is shown as it came. */
function textOf(raw: unknown, images: Image[]): string {
  if (typeof raw === "string") return raw;
  const piece = Piece.safeParse(raw).data;
  if (!piece) return jsonOf(raw);
  if (piece.type === "text") return piece.text;
  if (piece.type === "image") return takeImage(piece, images);
  if (piece.type === "resource_link") return `[${piece.name}: ${piece.uri}]`;
  if (piece.type === "resource") return piece.resource.text ?? `[${piece.resource.uri}, not shown]`;
  return `[${piece.mimeType} ${piece.type}, not shown]`;
}

/** Most servers repeat their structured content as text, and some wrap their text in an object of one field. */
function repeats(text: string, structured: unknown): boolean {
  const fields = Object.values(structured as object);
  if (fields.length === 1 && fields[0] === text) return true;
  if (text.length > LIMITS.resultChars) return false;
  const squeezed = text.replace(/\s+/g, "");
  return [structured, ...fields.length === 1 ? fields : []].some((it) => jsonOf(it).replace(/\s+/g, "") === squeezed);
}

/** The server has run the call, so its result counts whether or not it fits the tool's `outputSchema`. */
export function outcomeOf(reply: RawResult, redact: (text: string) => string): Outcome {
  const excerpt = (text: string): string => headAndTail(redact(text), LIMITS.resultChars);
  const { content, structuredContent, isError } = reply;
  const readable = content === undefined || typeof content === "object" || typeof content === "string";
  if (!readable) {
    return {
      status: "failed",
      result: excerpt(`The reply is not valid MCP. ${MAY_HAVE_RUN} It was: ${jsonOf(reply)}`),
    };
  }
  const all = [content ?? []].flat();
  const images: Image[] = [];
  const pieces = all.slice(0, LIMITS.mcpResultPieces).map((piece) => textOf(piece, images));
  if (all.length > pieces.length) pieces.push(`[${all.length - pieces.length} more pieces, not shown]`);
  if (structuredContent !== undefined && structuredContent !== null) {
    const fields = typeof structuredContent === "object" ? structuredContent : [structuredContent];
    if (!repeats(pieces.join("\n"), fields)) pieces.push(jsonOf(structuredContent));
  }
  const result = excerpt(pieces.join("\n") || "[No output.]");
  return { status: isError ? "failed" : "succeeded", result, ...images.length > 0 && { images } };
}
