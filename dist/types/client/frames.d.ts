// Built from src/ by `deno task build`. Do not edit.
import type { Frame } from "../contract/mod.js";
/** The frames of one connection, until it ends or falls silent. */
export declare function framesOf(body: ReadableStream<Uint8Array>, signal?: AbortSignal): AsyncGenerator<Frame>;
