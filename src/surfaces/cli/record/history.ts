import type { Call, CallCounts, Event, InboxRequest, Message } from "../../../contract/mod.ts";

export type Entry =
  | { kind: "prompt" | "summary"; text: string; at: string }
  | { kind: "reply"; message: Message };

export function byUnattendedRule({ resolved_by }: InboxRequest): boolean {
  return resolved_by?.kind === "rule" && resolved_by.name === "unattended";
}

/** A session as its events tell it. The record is made from this alone, so it is whole even if the server is gone. */
export class History {
  readonly entries: Entry[] = [];
  readonly calls = new Map<string, Call>();
  readonly turns = new Map<string, { ended: boolean; calls: CallCounts }>();
  readonly answeredByRule: InboxRequest[] = [];
  /** Failed ones too. */
  modelCalls = 0;
  /** The prompts of turns that have not started, by turn. */
  readonly #queued = new Map<string, string>();

  add(event: Event): void {
    const { at } = event;
    if (/^turn_(completed|failed|cancelled)$/.test(event.type)) this.turns.get(event.turn_id!)!.ended = true;
    switch (event.type) {
      case "steering_joined":
        this.entries.push({ kind: "prompt", text: event.data.prompt, at });
        break;
      case "turn_queued":
        this.turns.set(event.turn_id, { ended: false, calls: { succeeded: 0, failed: 0, denied: 0 } });
        this.#queued.set(event.turn_id, event.data.prompt);
        break;
      case "turn_started":
        this.#queued.delete(event.turn_id);
        this.entries.push({ kind: "prompt", text: event.data.prompt, at });
        break;
      case "turn_cancelled":
        // A run that is stopped before its first turn starts still has its task on record.
        if (this.entries.length === 0) {
          this.entries.push({ kind: "prompt", text: this.#queued.get(event.turn_id)!, at });
        }
        break;
      case "context_compacted":
        this.entries.push({ kind: "summary", text: event.data.summary, at });
        break;
      case "message_completed":
        this.modelCalls++;
        this.entries.push({ kind: "reply", message: event.data.message });
        for (const call of event.data.message.tool_calls) this.calls.set(call.id, call);
        break;
      case "tool_completed": {
        const { tool_call_id, status, result } = event.data;
        Object.assign(this.calls.get(tool_call_id)!, { status, result });
        const { calls } = this.turns.get(event.turn_id)!;
        if (status in calls) calls[status as keyof CallCounts]++;
        break;
      }
      case "request_closed":
        if (byUnattendedRule(event.data.request)) this.answeredByRule.push(event.data.request);
        break;
      case "provider_retry":
        this.modelCalls++;
        break;
      case "turn_failed":
        if (event.data.error.code === "model_error") this.modelCalls++;
    }
  }
}
