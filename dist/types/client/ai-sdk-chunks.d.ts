// Built from src/ by `deno task build`. Do not edit.
/** The chunks that make `useChat` show a turn as it is, whatever it showed before. */
import type { UIMessageChunk } from "ai";
import type { ChatTurn } from "./ai-sdk-turns.js";
/**
 * Writes turns to one stream. It marks no steps, so `reset-step` empties the whole message. That is how a discarded
 * reply is taken back, and why a turn can be written again without knowing how much of it the chat has.
 */
export declare class ChunkWriter {
    #private;
    write({ id, parts, metadata }: ChatTurn): UIMessageChunk[];
}
