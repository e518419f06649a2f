import type { LanguageModelV4Message, LanguageModelV4Prompt, SharedV4ProviderOptions } from "@ai-sdk/provider";
import type { ProviderSettings } from "../config/providers.ts";
import { FINAL_OUTPUT } from "../contract/mod.ts";
import type { HistoryEntry } from "../store/history.ts";
import type { Part, ProviderData } from "../store/rows.ts";
import { textOf } from "../store/views.ts";
import { sha256 } from "../support/ids.ts";
import type { ModelRequest } from "./model.ts";
import { notesOf } from "./notes.ts";

type Content<Role> = Extract<LanguageModelV4Message, { role: Role }>["content"];

function options(data: ProviderData | undefined): SharedV4ProviderOptions | undefined {
  return data as SharedV4ProviderOptions | undefined;
}

/** Providers accept fewer names than models invent. */
function wireName(name: string): string {
  return name.replace(/[^\w-]/g, "_").replace(/^[\d-]/, "_$&").slice(0, 64) || "unnamed";
}

/**
 * A model gets its own id back, unless it has used that id before. Any other id is sent as nine letters and digits,
 * which is all that Mistral takes, and which every other provider takes too.
 */
function wireId(part: Extract<Part, { type: "call" }>, own: boolean, used: Set<string>): string {
  let id = own ? part.provider_id ?? part.id : "";
  while (!id || used.has(id)) id = sha256(part.id + id).slice(0, 9);
  used.add(id);
  return id;
}

const NO_OUTPUT = "[No output.]";
const TURN_STOPPED = "[The turn stopped here, before I could reply.]";
const OUTPUT_GIVEN = "[I have given the output.]";
const INTERRUPTED = "[A new message has come. I will read it, and then go on.]";
const IMAGES_LEFT_OUT =
  "\n[This message had images. They are left out, because the request with them failed or was too large.]";

function userContent({ message, images }: HistoryEntry): Content<"user"> {
  const leftOut = images.length === 0 && message.parts.some(({ type }) => type === "image");
  const text = textOf(message.parts).toWellFormed() + (leftOut ? IMAGES_LEFT_OUT : "");
  const content: Content<"user"> = images.map(({ media_type, data }) => (
    { type: "file", mediaType: media_type, data: { type: "data", data } }
  ));
  return text.trim() ? [{ type: "text", text }, ...content] : content;
}

/**
 * A reply and, next to it, one result for each of its calls. `own` is whether the model being called made the reply,
 * and `signed` whether it also gets back its reasoning and signatures.
 */
function assistantMessages(
  { message, calls }: HistoryEntry,
  { own, signed, isChat }: { own: boolean; signed: boolean; isChat: boolean },
  usedIds: Set<string>,
): LanguageModelV4Message[] {
  const content: Content<"assistant"> = [];
  const results: Content<"tool"> = [];
  let extra: ProviderData[string] = {};
  for (const part of message.parts) {
    if (part.type === "image") continue;
    const providerOptions = signed ? options(part.provider_data) : undefined;
    if (part.type === "extra") extra = { ...extra, ...providerOptions?.openaiCompatible };
    else if (part.type === "call") {
      const call = calls.find(({ id }) => id === part.id);
      if (!call || call.result === null) throw new Error(`The call ${part.id} has no result to send to the model.`);
      const named = { toolCallId: wireId(part, own, usedIds), toolName: wireName(call.name) };
      const type = call.status === "succeeded" ? "text" : "error-text";
      const value = call.result.trim() ? call.result.toWellFormed() : NO_OUTPUT;
      content.push({ type: "tool-call", ...named, input: call.arguments, providerOptions });
      results.push({ type: "tool-result", ...named, output: { type, value } });
    } else if (part.type === "text" ? part.text.trim() : signed) {
      content.push({ type: part.type, text: part.text.toWellFormed(), providerOptions });
    }
  }
  if (content.every(({ type }) => type === "reasoning")) return [];
  if (signed && isChat) extra.reasoning_in = notesOf(message.parts).reasoning_in;
  const providerOptions = isChat ? options({ openaiCompatible: extra }) : undefined;
  const reply: LanguageModelV4Message = { role: "assistant", content, providerOptions };
  return results.length > 0 ? [reply, { role: "tool", content: results }] : [reply];
}

/**
 * Adds a message of the user's so that the roles take turns, as Mistral and many chat templates demand. After a turn
 * that failed or was cancelled, they would not. `bridge` is the reply that is put between results and the message.
 */
function addUserMessage(prompt: LanguageModelV4Prompt, content: Content<"user">, bridge: string | null = null): void {
  const last = prompt.at(-1)!;
  if (last.role === "tool" && bridge) prompt.push({ role: "assistant", content: [{ type: "text", text: bridge }] });
  if (last.role !== "user") return void prompt.push({ role: "user", content });
  const [earlier, next] = [last.content.at(-1), content[0]];
  if (earlier?.type === "text" && next?.type === "text") {
    earlier.text += `\n\n${next.text}`;
    last.content.push(...content.slice(1));
  } else last.content.push(...content);
}

/** What stands between the results of `previous` and the user's `entry`. In mid-turn, two of the APIs need nothing. */
function bridgeTo(
  { message }: HistoryEntry,
  previous: HistoryEntry | undefined,
  { api }: ProviderSettings,
): string | null {
  if (message.turn_id !== previous?.message.turn_id || message.source === "unread_steering") {
    const gaveOutput = previous?.calls.some(({ name, status }) => name === FINAL_OUTPUT && status === "succeeded");
    return gaveOutput ? OUTPUT_GIVEN : TURN_STOPPED;
  }
  return api === "anthropic" || api === "openai-responses" ? null : INTERRUPTED;
}

/** Anthropic caches only up to marks. The others cache a repeated prefix by themselves. */
function markForCache(prompt: LanguageModelV4Prompt): void {
  const lastTwo = prompt.filter(({ role }) => role === "user" || role === "tool").slice(-2);
  for (const message of [prompt[0]!, ...lastTwo]) {
    message.providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
  }
}

/**
 * The projection of a session's rows that the model `id` is sent. Reasoning and signatures go back only to the model
 * that made them, and with `unsigned` not at all.
 */
export function toPrompt(
  { preamble, summary, history }: ModelRequest,
  provider: ProviderSettings,
  id: string,
  unsigned: boolean,
): LanguageModelV4Prompt {
  const prompt: LanguageModelV4Prompt = [{ role: "system", content: preamble.system.toWellFormed() }];
  if (summary !== null) addUserMessage(prompt, [{ type: "text", text: summary.toWellFormed() }]);
  const isOwn = ({ message }: HistoryEntry): boolean => message.model === `${provider.name}/${id}`;
  const freshStart = history.findLastIndex((entry) => isOwn(entry) && notesOf(entry.message.parts).fresh_start);
  const isChat = provider.api === "openai-chat";
  const usedIds = new Set<string>();
  for (const [at, entry] of history.entries()) {
    const own = isOwn(entry);
    const signed = own && !unsigned && at >= freshStart;
    if (entry.message.role === "user") {
      addUserMessage(prompt, userContent(entry), bridgeTo(entry, history[at - 1], provider));
    } else prompt.push(...assistantMessages(entry, { own, signed, isChat }, usedIds));
  }
  if (provider.api === "anthropic") markForCache(prompt);
  return prompt;
}
