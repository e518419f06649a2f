import type { ProviderSettings } from "../config/providers.ts";

/** The APIs whose streams a provider's library reads. */
export type LibraryApi = Exclude<ProviderSettings["api"], "openai-chat">;

/** An event of a provider's stream that only adds text to a block: `holder[field]` is the text. */
export interface TextDelta {
  /** Equal for the deltas of one block. */
  block: string;
  holder: Record<string, string>;
  field: string;
}

// deno-lint-ignore no-explicit-any
type Json = any;

const ANTHROPIC_TEXT_FIELDS = new Map([["text_delta", "text"], ["thinking_delta", "thinking"]]);
const RESPONSES_TEXT_EVENTS = ["response.output_text.delta", "response.reasoning_summary_text.delta"];

function anthropicDelta({ type, index, delta }: Json): TextDelta | null {
  const field = type === "content_block_delta" && ANTHROPIC_TEXT_FIELDS.get(delta?.type);
  return field ? { block: `${field} ${index}`, holder: delta, field } : null;
}

function responsesDelta(event: Json): TextDelta | null {
  const { type, item_id, content_index, summary_index } = event;
  if (!RESPONSES_TEXT_EVENTS.includes(type)) return null;
  return { block: `${type} ${item_id} ${content_index} ${summary_index}`, holder: event, field: "delta" };
}

const READERS: Record<LibraryApi, (event: Json) => TextDelta | null> = {
  "anthropic": anthropicDelta,
  "openai-responses": responsesDelta,
  // Its events are whole sentences, and each has the usage so far.
  "google": () => null,
};

/** The event whose data is `json`, parsed, if all that it does is add text. Otherwise null. */
export function readTextDelta(api: LibraryApi, json: string): { event: unknown; delta: TextDelta } | null {
  try {
    const event = JSON.parse(json);
    const delta = READERS[api](event);
    return delta && typeof delta.holder[delta.field] === "string" ? { event, delta } : null;
  } catch {
    return null; // The provider's library says what is wrong with it.
  }
}
