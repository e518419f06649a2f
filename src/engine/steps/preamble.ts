import { isDeepStrictEqual } from "node:util";
import type { HistoryEntry } from "../../store/messages.ts";
import type { Part, SessionRow, SetupRow } from "../../store/rows.ts";
import type { StoredPreamble } from "../../store/schema.ts";
import type { Engine } from "../engine.ts";

/**
 * The preamble for a session's next model call. Prompt caches and signed reasoning both need an unchanged prefix, so it
 * is `stored` itself unless what the MCP servers offer has changed.
 */
export async function currentPreamble(
  { toolbox, redactor }: Engine,
  session: Readonly<SessionRow>,
  setup: SetupRow,
  stored: StoredPreamble | undefined,
): Promise<StoredPreamble> {
  const made = await toolbox.preamble(session, setup, stored);
  if (made === stored) return stored;
  const preamble = { system: redactor.redact(made.system), tools: made.tools };
  if (!stored) return preamble;
  if (preamble.system === stored.system && isDeepStrictEqual(preamble.tools, stored.tools)) return stored;
  return { ...preamble, changed_after: session.message_count };
}

function isClaudeDetail(detail: unknown): boolean {
  return String((detail as { format?: unknown } | null)?.format).startsWith("anthropic");
}

/** Claude's reasoning is a part of its own from Anthropic, and among the `reasoning_details` from a gateway. */
function withoutClaudeReasoning(part: Part): Part[] {
  if (part.type === "reasoning" && part.provider_data?.anthropic) return [];
  if (part.type !== "extra") return [part];
  const { reasoning_details: details, ...rest } = (part.provider_data.openaiCompatible ?? {}) as Record<
    string,
    unknown
  >;
  if (!Array.isArray(details) || !details.some(isClaudeDetail)) return [part];
  return [{ ...part, provider_data: { ...part.provider_data, openaiCompatible: rest } }];
}

/**
 * `history` without the reasoning that Claude signed under an earlier preamble. Its signatures cover the system prompt
 * and the tools, so Anthropic would refuse every later request. Other models need their reasoning back regardless.
 */
export function withoutVoidReasoning(history: HistoryEntry[], { changed_after = 0 }: StoredPreamble): HistoryEntry[] {
  return history.map((entry) => {
    const { message } = entry;
    if (message.position > changed_after) return entry;
    return { ...entry, message: { ...message, parts: message.parts.flatMap(withoutClaudeReasoning) } };
  });
}
