/** The web page loads this file too, so it uses nothing of Deno's. */
import { createParser } from "eventsource-parser";
import { LIMITS } from "../contract/limits.ts";
import type { Frame } from "../contract/mod.ts";

/** Heartbeats come more often than this, so a longer silence is a dead connection. */
const SILENCE_MS = 3 * LIMITS.heartbeatSeconds * 1000;

/** The frames of one connection, until it ends or falls silent. */
export async function* framesOf(body: ReadableStream<Uint8Array>, signal?: AbortSignal): AsyncGenerator<Frame> {
  const frames: Frame[] = [];
  const parser = createParser({ onEvent: ({ data }) => frames.push(JSON.parse(data)) });
  const decoder = new TextDecoder();
  const reader = body.getReader();
  const disconnect = (): void => void reader.cancel().catch(() => {});
  signal?.addEventListener("abort", disconnect);
  try {
    while (!signal?.aborted) {
      const silence = setTimeout(disconnect, SILENCE_MS);
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      clearTimeout(silence);
      if (!value) return;
      parser.feed(decoder.decode(value, { stream: true }));
      yield* frames.splice(0);
    }
  } finally {
    signal?.removeEventListener("abort", disconnect);
    disconnect();
  }
}
