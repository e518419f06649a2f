import { convertOpenAICompatibleChatUsage, mapOpenAICompatibleFinishReason } from "@ai-sdk/openai-compatible/internal";
import type { LanguageModelV4StreamPart, SharedV4ProviderMetadata } from "@ai-sdk/provider";
import { StreamingToolCallTracker } from "@ai-sdk/provider-utils";
import { z } from "zod";
import { misfitEvent, streamedError } from "../errors.ts";
import { type Kept, noteChoice, type RawChoice } from "./extras.ts";

const text = z.string().nullish();
const tokens = z.coerce.number().nullish();
/** Mistral sends a list of parts in place of text. Its reasoning is a part with a list of its own. */
const ContentPart = z.looseObject({ type: z.string() });
const CallPiece = z.object({
  index: z.number().nullish(),
  id: text,
  function: z.object({ name: text, arguments: text }),
});
type CallPiece = z.infer<typeof CallPiece>;

const Delta = z.object({
  content: z.union([z.string(), z.array(ContentPart)]).nullish(),
  reasoning_content: text,
  reasoning: text,
  refusal: z.unknown().optional(),
  tool_calls: z.array(CallPiece).nullish(),
});

const Usage = z.object({
  prompt_tokens: tokens,
  completion_tokens: tokens,
  total_tokens: tokens,
  prompt_tokens_details: z.object({ cached_tokens: tokens, cache_write_tokens: tokens }).nullish(),
  completion_tokens_details: z.object({ reasoning_tokens: tokens }).nullish(),
});
type Usage = z.infer<typeof Usage>;

function sizeOf({ prompt_tokens, completion_tokens, total_tokens }: Usage): number {
  return Math.max((prompt_tokens ?? 0) + (completion_tokens ?? 0), total_tokens ?? 0);
}

const Chunk = z.object({
  choices: z.array(z.object({ delta: Delta.nullish(), finish_reason: text, usage: Usage.nullish() })).nullish(),
  usage: Usage.nullish(),
  x_groq: z.object({ usage: Usage.nullish() }).nullish(),
});

function parsed(json: string): { error?: unknown; choices?: RawChoice[] } | null {
  try {
    return JSON.parse(json);
  } catch {
    return null;
  }
}

function textIn(part: Record<string, unknown> | null): string {
  return part?.type === "text" && typeof part.text === "string" ? part.text : "";
}

/** Turns the chunks of a Chat Completions stream into the parts that the libraries give for the other APIs. */
export class ChunkReader {
  readonly #kept: Kept = { message: {}, calls: [] };
  readonly #calls: StreamingToolCallTracker;
  /** By index, a call whose name has not come yet. Null once it has. */
  readonly #nameless = new Map<number, CallPiece | null>();
  #openBlock: "text" | "reasoning" | null = null;
  #usage: Usage | undefined;
  #finishReason: string | undefined;

  constructor(private readonly emit: (part: LanguageModelV4StreamPart) => void) {
    this.#calls = new StreamingToolCallTracker({ enqueue: emit });
  }

  /** Throws if the chunk is an error, or is not one of this API. */
  add(json: string): void {
    const raw = parsed(json);
    const error = raw?.error ?? raw?.choices?.[0]?.error;
    if (error) throw streamedError(error);
    const { choices, usage: usual, x_groq } = Chunk.safeParse(raw).data ?? {};
    const usage = usual ?? choices?.[0]?.usage ?? x_groq?.usage;
    if (!choices && !usage) throw misfitEvent(json);
    // Some servers follow the real count with a chunk of zeros.
    if (usage && sizeOf(usage) >= sizeOf(this.#usage ?? {})) this.#usage = usage;
    if (!choices?.[0]) return;
    noteChoice(this.#kept, raw!.choices![0]!);
    this.#finishReason = choices[0].finish_reason ?? this.#finishReason;
    if (choices[0].delta) this.#addDelta(choices[0].delta);
  }

  end(): void {
    // The tracker throws for a call that never got a name.
    for (const piece of this.#nameless.values()) if (piece) this.#calls.processDelta(piece);
    this.#calls.flush();
    this.emit({
      type: "finish",
      finishReason: { unified: mapOpenAICompatibleFinishReason(this.#finishReason), raw: this.#finishReason },
      usage: convertOpenAICompatibleChatUsage(this.#usage),
      providerMetadata: { kept: this.#kept } as unknown as SharedV4ProviderMetadata,
    });
  }

  #addDelta({ content, reasoning_content, reasoning, refusal, tool_calls }: z.infer<typeof Delta>): void {
    this.#addText("reasoning", reasoning_content ?? reasoning);
    for (const part of typeof content === "string" ? [{ type: "text", text: content }] : content ?? []) {
      const thoughts = part.type === "thinking" && "thinking" in part && part.thinking;
      if (Array.isArray(thoughts)) this.#addText("reasoning", thoughts.map(textIn).join(""));
      else this.#addText("text", textIn(part));
    }
    if (typeof refusal === "string") this.#addText("text", refusal);
    for (const piece of tool_calls ?? []) this.#addToCall(piece);
  }

  #addText(type: "text" | "reasoning", delta: string | null | undefined): void {
    if (!delta) return;
    if (this.#openBlock !== type) this.#endBlock();
    this.#openBlock = type;
    this.emit({ type: `${type}-delta`, id: type, delta });
  }

  #endBlock(): void {
    if (this.#openBlock) this.emit({ type: `${this.#openBlock}-end`, id: this.#openBlock });
    this.#openBlock = null;
  }

  /** Some servers send a call's id and first arguments before its name. */
  #addToCall(piece: CallPiece): void {
    if (this.#openBlock === "reasoning") this.#endBlock();
    const { index, id, function: { name, arguments: more } } = piece;
    if (typeof index !== "number" || this.#nameless.get(index) === null) return this.#calls.processDelta(piece);
    const earlier = this.#nameless.get(index);
    const given = (earlier?.function.arguments ?? "") + (more ?? "");
    const whole = { index, id: earlier?.id ?? id, function: { name, arguments: given } };
    const isNamed = typeof name === "string";
    this.#nameless.set(index, isNamed ? null : whole);
    if (isNamed) this.#calls.processDelta(whole);
  }
}
