import type { LanguageModelV4StreamPart, SharedV4ProviderMetadata } from "@ai-sdk/provider";
import { LIMITS, NO_USAGE, type Usage } from "../contract/mod.ts";
import type { ProviderData } from "../store/rows.ts";
import { textOf } from "../store/views.ts";
import { jsonBytes } from "../support/long-json.ts";
import { attachExtras, type Kept } from "./chat/extras.ts";
import { streamedError } from "./errors.ts";
import { readEnding } from "./finish.ts";
import { type ModelRequest, type Reply, type ReplyPart, replyTooLong } from "./model.ts";
import { notesPart } from "./notes.ts";
import { ThinkTags } from "./think-tags.ts";
import { reportedUsage, usageAtStart } from "./usage.ts";

type Block = Extract<ReplyPart, { text: string }>;
type Finish = Extract<LanguageModelV4StreamPart, { type: "finish" }>;

function keep(part: { provider_data?: ProviderData }, metadata: SharedV4ProviderMetadata | undefined): void {
  for (const [provider, data] of Object.entries(metadata ?? {})) {
    const kept = part.provider_data ??= {};
    kept[provider] = { ...kept[provider], ...data };
  }
}

function explanationIn(metadata: SharedV4ProviderMetadata | undefined): string | undefined {
  const details = metadata?.anthropic?.stopDetails as { explanation?: string; category?: string } | undefined;
  return details?.explanation ?? details?.category ?? metadata?.google?.finishMessage as string | undefined;
}

/** What a part may add to a reply besides its content. A piece of content only repeats what its block has. */
function extraChars(part: LanguageModelV4StreamPart): number {
  if (part.type === "raw" || ("delta" in part && part.delta)) return 0;
  const { id, toolCallId, toolName, providerMetadata } = part as Record<string, unknown>;
  return JSON.stringify([id, toolCallId, toolName, providerMetadata]).length;
}

/** Builds a reply from the parts of a stream. */
export class Assembly {
  /** What the provider has reported so far. */
  usage: Usage = NO_USAGE;
  readonly #parts: ReplyPart[] = [];
  readonly #open = new Map<string, Block>();
  readonly #thinkTags: ThinkTags | null;
  #chars = 0;
  #bytes = 0;
  /** Of the calls, which some providers send whole and not in pieces. */
  #callBytes = 0;
  #extraChars = 0;
  #refused = false;
  #finish: Finish | null = null;

  /** `isChat` is true for Chat Completions, whose servers may leave a model's reasoning in its text. */
  constructor(private readonly onDelta: ModelRequest["onDelta"], isChat: boolean) {
    this.#thinkTags = isChat ? new ThinkTags((type, text) => this.#append(this.#block(type, "tags"), text)) : null;
  }

  /** How much of a reply has come, and whether the provider has counted all of it. */
  get received(): { bytes: number; isFinal: boolean } {
    return { bytes: Math.max(this.#bytes, this.#callBytes), isFinal: Boolean(this.#finish?.usage.outputTokens.total) };
  }

  /** True if `part` shows that the model is making progress; a keep-alive does not. */
  add(part: LanguageModelV4StreamPart): boolean {
    if ((this.#extraChars += extraChars(part)) > LIMITS.replyChars) throw replyTooLong();
    switch (part.type) {
      case "text-start":
      case "text-end":
      case "reasoning-start":
      case "reasoning-end": {
        const type = part.type.startsWith("text") ? "text" : "reasoning";
        keep(this.#block(type, part.id), part.providerMetadata);
        if (part.type.endsWith("end")) this.#open.delete(type + part.id);
        return false;
      }
      case "text-delta":
      case "reasoning-delta": {
        this.#count(part.delta);
        if (part.type === "text-delta" && this.#thinkTags) this.#thinkTags.add(part.delta);
        else {
          const block = this.#block(part.type === "text-delta" ? "text" : "reasoning", part.id);
          if (part.providerMetadata) keep(block, part.providerMetadata);
          this.#append(block, part.delta);
        }
        return part.delta !== "";
      }
      case "tool-input-delta":
        this.#count(part.delta);
        return true;
      case "tool-call": {
        this.#thinkTags?.end();
        const call: ReplyPart = { type: "call", id: part.toolCallId, name: part.toolName, input: part.input };
        keep(call, part.providerMetadata);
        this.#parts.push(call);
        this.#callBytes += part.toolName.length + part.input.length;
        return true;
      }
      case "finish":
        this.#finish = part;
        if (part.usage.inputTokens.total || part.usage.outputTokens.total) this.usage = reportedUsage(part.usage);
        return true;
      case "custom":
        if (part.kind === "anthropic.message_start") {
          this.usage = usageAtStart(Object(part.providerMetadata?.anthropic?.usage));
        }
        return false;
      case "raw":
        // The library does not tell of a refusal that comes with a call.
        this.#refused ||= Object(part.rawValue).type === "response.refusal.delta";
        return false;
      case "error":
        throw streamedError(part.error);
      default:
        return part.type === "tool-input-start";
    }
  }

  /** The reply, unless the provider did not finish it. `done` is whether the stream ended with `[DONE]`. */
  reply(done: boolean): Reply {
    this.#thinkTags?.end();
    const { finishReason, providerMetadata } = this.#finish ?? {};
    const kept = providerMetadata?.kept as Kept | undefined;
    const parts = this.#parts.filter((part) => !("text" in part) || part.text || part.provider_data);
    if (kept) attachExtras(parts, kept);
    const wrapping = this.#thinkTags?.wrapping;
    if (wrapping?.before && !kept?.reasoning_in) parts.push(notesPart({ reasoning_in: wrapping }));
    const refused = this.#refused || Boolean(kept?.refused);
    const ending = readEnding({
      reason: kept?.finish_reason ?? finishReason?.raw,
      unified: finishReason?.unified,
      explanation: explanationIn(providerMetadata) ?? (refused ? textOf(parts) : undefined),
      refused,
      done: done && kept !== undefined,
    }, parts);
    return { parts, usage: this.usage, ...ending };
  }

  #append(block: Block, text: string): void {
    block.text += text;
    if (text) this.onDelta(block.type, text);
  }

  #block(type: Block["type"], id: string): Block {
    let block = this.#open.get(type + id);
    if (!block) {
      this.#open.set(type + id, block = { type, text: "" });
      this.#parts.push(block);
    }
    return block;
  }

  #count(content: string): void {
    this.#chars += content.length;
    if (this.#chars > LIMITS.replyChars || (this.#bytes += jsonBytes(content)) > LIMITS.textBytes) throw replyTooLong();
  }
}
