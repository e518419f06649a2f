import type { ProviderData } from "../store/rows.ts";

/** How a reply arrived, as far as that decides how it is sent back. It is stored beside the provider's own data. */
export type ReplyNotes = {
  /** Where a Chat Completions server put the reasoning: in a field, in chunks of the content, or between tags. */
  reasoning_in?: "reasoning" | "reasoning_content" | "chunks" | { before: string; after: string };
  /** The provider refused the reasoning and signatures of earlier replies, so this one was made without them. */
  fresh_start?: true;
};

type Parts = readonly { type: string; provider_data?: ProviderData }[];

export function notesPart(notes: ReplyNotes): { type: "extra"; provider_data: ProviderData } {
  return { type: "extra", provider_data: { holdpoint: notes } };
}

export function notesOf(parts: Parts): ReplyNotes {
  return Object.assign({}, ...parts.map((part) => part.provider_data?.holdpoint));
}
