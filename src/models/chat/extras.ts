/** The fields of a Chat Completions stream that servers demand back, and that the libraries' parts have no place for. */
import type { ReplyPart } from "../model.ts";
import { notesPart, type ReplyNotes } from "../notes.ts";

interface Extras {
  extra_content?: unknown;
  reasoning_details?: Record<string, unknown>[];
}

interface Delta extends Extras {
  content?: unknown;
  reasoning?: unknown;
  reasoning_content?: unknown;
  refusal?: unknown;
  tool_calls?: { id?: string; index?: number; extra_content?: unknown }[];
}

export interface RawChoice {
  delta?: Delta;
  finish_reason?: string;
  native_finish_reason?: string;
  error?: unknown;
}

/** OpenRouter streams one block of reasoning in pieces, and wants it back whole. */
function addDetail(details: Record<string, unknown>[], piece: Record<string, unknown>): void {
  const last = details.at(-1);
  const key = ["text", "summary"].find((it) => piece.type === `reasoning.${it}`);
  if (!key || !last || last.type !== piece.type || last.index !== piece.index) return void details.push({ ...piece });
  const joined = `${last[key] ?? ""}${piece[key] ?? ""}`;
  Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), { [key]: joined });
}

export type Kept = {
  message: Extras;
  /** One entry a call, in the order in which the calls began. */
  calls: { id?: string; index?: number; extra_content?: unknown }[];
  reasoning_in?: ReplyNotes["reasoning_in"];
  refused?: boolean;
  finish_reason?: string;
};

function placeOfReasoning({ reasoning_content, reasoning, content }: Delta): Kept["reasoning_in"] {
  if (reasoning_content) return "reasoning_content";
  if (reasoning) return "reasoning";
  return Array.isArray(content) && content.some((part) => part?.type === "thinking") ? "chunks" : undefined;
}

function noteDelta(kept: Kept, delta: Delta): void {
  const { message, calls } = kept;
  kept.reasoning_in ??= placeOfReasoning(delta);
  if (delta.refusal) kept.refused = true;
  if (delta.extra_content) message.extra_content = delta.extra_content;
  for (const piece of delta.reasoning_details ?? []) addDetail(message.reasoning_details ??= [], piece);
  for (const { id, index, extra_content } of delta.tool_calls ?? []) {
    let call = calls.findLast((it) => id ? it.id === id : index === undefined || it.index === index);
    if (!call) calls.push(call = { id, index });
    if (extra_content) call.extra_content = extra_content;
  }
}

export function noteChoice(kept: Kept, choice: RawChoice): void {
  if (choice.delta) noteDelta(kept, choice.delta);
  if (!choice.finish_reason) return;
  // OpenRouter's own reason may be "stop" or a bare "error", where that of the provider behind it names a failure.
  const native = choice.native_finish_reason ?? "";
  const nativeSaysMore = choice.finish_reason === "error" || /malformed|unexpected|^other$/i.test(native);
  kept.finish_reason = native && nativeSaysMore ? `${choice.finish_reason}, ${native}` : choice.finish_reason;
}

/** Puts what was kept where the next request is made from. */
export function attachExtras(parts: ReplyPart[], kept: Kept): void {
  if (kept.reasoning_in) parts.push(notesPart({ reasoning_in: kept.reasoning_in }));
  for (const [at, part] of parts.filter((it) => it.type === "call").entries()) {
    const { extra_content } = kept.calls.find(({ id }) => id === part.id) ?? kept.calls[at] ?? {};
    if (extra_content) part.provider_data = { openaiCompatible: { extra_content } };
  }
  if (Object.keys(kept.message).length === 0) return;
  parts.push({ type: "extra", provider_data: { openaiCompatible: { ...kept.message } } });
}
