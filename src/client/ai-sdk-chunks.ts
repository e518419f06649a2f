/** The chunks that make `useChat` show a turn as it is, whatever it showed before. */
import type { ToolUIPart, UIMessageChunk } from "ai";
import type { ChatTurn, Part } from "./ai-sdk-turns.ts";

function toolChunks(part: ToolUIPart): UIMessageChunk[] {
  const { toolCallId, input, providerExecuted, toolMetadata, approval } = part;
  const toolName = part.type.slice("tool-".length);
  const chunks: UIMessageChunk[] = [
    { type: "tool-input-available", toolCallId, toolName, input, providerExecuted, toolMetadata },
  ];
  if (approval) {
    const { id: approvalId, approved, reason, isAutomatic } = approval;
    chunks.push({ type: "tool-approval-request", toolCallId, approvalId, isAutomatic });
    if (approved !== undefined) chunks.push({ type: "tool-approval-response", approvalId, approved, reason });
  }
  if (part.state === "output-available") {
    chunks.push({ type: "tool-output-available", toolCallId, output: part.output });
  }
  if (part.state === "output-error") chunks.push({ type: "tool-output-error", toolCallId, errorText: part.errorText });
  if (part.state === "output-denied") chunks.push({ type: "tool-output-denied", toolCallId });
  return chunks;
}

/** Turns `shown` into `part`, or adds `part`. Null if chunks cannot do that. */
function partChunks(part: Part, shown: Part | undefined, id: string): UIMessageChunk[] | null {
  if (shown && shown.type !== part.type) return null;
  if (part.type === "text" || part.type === "reasoning") {
    const { text = "", state } = (shown ?? {}) as Partial<typeof part>;
    if (state === "done") return part.state === "done" && part.text === text ? [] : null;
    if (!part.text.startsWith(text)) return null;
    const chunks: UIMessageChunk[] = shown ? [] : [{ type: `${part.type}-start`, id }];
    if (part.text !== text) chunks.push({ type: `${part.type}-delta`, id, delta: part.text.slice(text.length) });
    if (part.state === "done") chunks.push({ type: `${part.type}-end`, id });
    return chunks;
  }
  if (JSON.stringify(part) === JSON.stringify(shown)) return [];
  return (shown as ToolUIPart | undefined)?.approval ? null : toolChunks(part as ToolUIPart);
}

/**
 * Writes turns to one stream. It marks no steps, so `reset-step` empties the whole message. That is how a discarded
 * reply is taken back, and why a turn can be written again without knowing how much of it the chat has.
 */
export class ChunkWriter {
  #shown: { id: string; parts: Part[]; metadata: string } | undefined;

  write({ id, parts, metadata }: ChatTurn): UIMessageChunk[] {
    const shown = this.#shown?.id === id ? this.#shown : undefined;
    this.#shown = { id, parts, metadata: JSON.stringify(metadata) };
    const chunks: UIMessageChunk[] = shown ? [] : [{ type: "start", messageId: id }];
    const changes = shown && shown.parts.length <= parts.length
      ? parts.map((part, at) => partChunks(part, shown.parts[at], `${at}`))
      : [null];
    if (changes.includes(null)) {
      chunks.push({ type: "reset-step" }, ...parts.flatMap((part, at) => partChunks(part, undefined, `${at}`)!));
    } else chunks.push(...changes.flatMap((change) => change!));
    if (shown?.metadata !== this.#shown.metadata) chunks.push({ type: "message-metadata", messageMetadata: metadata });
    return chunks;
  }
}
