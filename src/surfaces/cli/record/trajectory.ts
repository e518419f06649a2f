import { type Message, NO_USAGE, type Preamble, type Usage, VERSION } from "../../../contract/mod.ts";
import type { Entry } from "./history.ts";

/** Harbor's Agent Trajectory Interchange Format. Its readers refuse unknown fields, so ours go under `extra`. */

function agentStep({ created_at, model, text, reasoning, tool_calls, usage }: Message): object {
  const { input, output, cache_read, cache_write } = usage ?? NO_USAGE;
  const results = tool_calls.filter(({ result }) => result !== null)
    .map(({ id, result }) => ({ source_call_id: id, content: result }));
  return {
    timestamp: created_at,
    source: "agent",
    model_name: model ?? undefined,
    message: text,
    reasoning_content: reasoning || undefined,
    ...tool_calls.length > 0 && {
      tool_calls: tool_calls.map((call) => ({
        tool_call_id: call.id,
        function_name: call.name,
        arguments: call.arguments,
      })),
      observation: { results },
    },
    metrics: { prompt_tokens: input, completion_tokens: output, cached_tokens: cache_read, extra: { cache_write } },
  };
}

function step(entry: Entry): object {
  if (entry.kind === "reply") return agentStep(entry.message);
  return { timestamp: entry.at, source: entry.kind === "prompt" ? "user" : "system", message: entry.text };
}

export function trajectory(
  runId: string,
  model: string | null,
  preamble: Preamble | null,
  entries: Entry[],
  tokens: Usage,
): object {
  return {
    schema_version: "ATIF-v1.7",
    session_id: runId,
    agent: {
      name: "holdpoint",
      version: VERSION,
      model_name: model,
      ...preamble && {
        tool_definitions: preamble.tools.map((tool) => ({ type: "function", function: tool })),
        extra: { system_prompt: preamble.system },
      },
    },
    steps: entries.map((entry, at) => ({ step_id: at + 1, ...step(entry) })),
    final_metrics: {
      total_prompt_tokens: tokens.input,
      total_completion_tokens: tokens.output,
      total_cached_tokens: tokens.cache_read,
      total_steps: entries.length,
    },
  };
}
