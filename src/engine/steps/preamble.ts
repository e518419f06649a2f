import { isDeepStrictEqual } from "node:util";
import { FINAL_OUTPUT } from "../../contract/mod.ts";
import type { HistoryEntry } from "../../store/history.ts";
import type { Part } from "../../store/rows.ts";
import type { Setup } from "../../store/sessions.ts";
import type { StoredPreamble } from "../../store/schema.ts";
import type { Engine } from "../engine.ts";
import { outputTool } from "../output-schema.ts";
import type { TurnState } from "../state/next-step.ts";

/**
 * The preamble for a session's next model call. Prompt caches and signed reasoning both need an unchanged prefix, so it
 * is `stored` itself unless the tools have changed, or the schema of the output that the turn is to give.
 */
export async function currentPreamble(
  { toolbox, redactor }: Engine,
  { session, turn }: TurnState,
  setup: Setup,
  stored: StoredPreamble | undefined,
): Promise<StoredPreamble> {
  const hadOutput = stored?.tools[0]?.name === FINAL_OUTPUT;
  const earlier = hadOutput ? { ...stored, tools: stored.tools.slice(1) } : stored;
  const made = await toolbox.preamble(session, setup, earlier);
  if (made === stored && !turn.output_schema) return stored;
  // It comes first, since a provider that takes only so many tools is sent the first of them.
  const tools = turn.output_schema ? [outputTool(turn.output_schema), ...made.tools] : made.tools;
  const preamble = { system: redactor.redact(made.system), tools };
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
