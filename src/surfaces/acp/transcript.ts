import { type Event, type Image, type InboxRequest, LIMITS } from "../../contract/mod.ts";
import { type KnownCall, outsideCall, showCall, type ShownCall } from "./calls.ts";
import type { Editor } from "./editor.ts";

type Streamed = Record<"thought" | "message", string>;

/**
 * Turns a session's events into the editor's chat. History and live events take the same path, except that history is
 * sent in whole messages, or in the mode `silent` not at all.
 */
export class Transcript {
  /** The unfinished calls, in the order in which they run. */
  readonly #calls = new Map<string, KnownCall>();
  readonly #shown = new Set<string>();
  #draft: (Streamed & { id: string }) | null = null;

  constructor(
    private readonly editor: Editor,
    private readonly workspace: string,
    public mode: "silent" | "replay" | "live",
  ) {}

  /** Whether the next call to run waits for a person. */
  get blocked(): boolean {
    return this.#calls.values().next().value?.request?.status === "pending";
  }

  callOf(request: InboxRequest): ShownCall {
    const { tool_call_id: id, tool: name, arguments: args } = request;
    if (id === null || request.origin === "gateway") return showCall(outsideCall(request), this.workspace);
    return showCall({ id, name, arguments: args, status: "proposed", request }, this.workspace);
  }

  async prompt(id: string, text: string, images: Image[], own: boolean): Promise<void> {
    if (this.mode !== "silent") await this.editor.prompt(id, text, images, own && this.mode === "live");
  }

  /** Shows what is still under way at the end of the history. */
  async goLive(): Promise<void> {
    this.mode = "live";
    if (this.#draft) await this.#text(this.#draft.id, this.#draft, "whole");
    for (const call of this.#calls.values()) await this.#show(call);
  }

  async apply({ type, data }: Event): Promise<void> {
    const live = this.mode === "live";
    if ("request" in data && data.request.origin !== "agent") return await this.#outside(data.request);
    switch (type) {
      case "text_delta":
      case "reasoning_delta": {
        const kind = type === "text_delta" ? "message" : "thought";
        (this.#draft ??= { id: data.message_id, thought: "", message: "" })[kind] += data.text;
        return live ? await this.editor.chunk(kind, data.message_id, data.text) : undefined;
      }
      case "message_discarded":
        this.#draft = null;
        return live ? await this.editor.discard(data.message_id) : undefined;
      case "message_completed": {
        const { id, text, reasoning, tool_calls } = data.message;
        const sent = live ? this.#draft : null;
        this.#draft = null;
        const thought = (reasoning ?? "").slice(sent?.thought.length);
        const rest = { thought, message: text.slice(sent?.message.length) };
        if (this.mode !== "silent") await this.#text(id, rest, live ? "chunk" : "whole");
        for (const { id, name, arguments: args } of tool_calls) {
          this.#calls.set(id, { id, name, arguments: args, status: "proposed" });
          await this.#update(id, {}, true);
        }
        return;
      }
      case "request_opened":
        return await this.#update(data.request.tool_call_id!, { request: data.request }, live);
      case "request_closed": {
        const { request } = data;
        const edited = request.answer?.arguments;
        return await this.#update(
          request.tool_call_id!,
          edited ? { arguments: edited, request: undefined } : { request },
        );
      }
      case "tool_started":
        return await this.#update(data.tool_call_id, { status: "started", output: "" }, live);
      case "tool_output": {
        const output = (this.#calls.get(data.tool_call_id)?.output ?? "") + data.text;
        return await this.#update(
          data.tool_call_id,
          { output: output.slice(-LIMITS.resultChars).toWellFormed() },
          live,
        );
      }
      case "tool_completed":
        await this.#update(data.tool_call_id, { status: data.status, result: data.result }, true);
        this.#calls.delete(data.tool_call_id);
        this.#shown.delete(data.tool_call_id);
        return;
      case "provider_retry": {
        const retry = `Retry ${data.attempt} of ${data.of} in ${data.delay_seconds} s.`;
        return live ? await this.editor.notice("warning", `The model call failed: ${data.error} ${retry}`) : undefined;
      }
      case "turn_delayed":
        return live ? await this.editor.notice("warning", `Waiting. ${data.waiting_for.message}`) : undefined;
      case "context_compacted":
        return live
          ? await this.editor.notice("info", "Earlier messages were summarized to fit the model.")
          : undefined;
    }
  }

  async #outside(request: InboxRequest): Promise<void> {
    const call = outsideCall(request);
    if (request.status === "pending") this.#calls.set(call.id, call);
    else this.#calls.delete(call.id);
    if (this.mode !== "silent") await this.#show(call);
  }

  async #text(id: string, texts: Streamed, as: "chunk" | "whole"): Promise<void> {
    for (const kind of ["thought", "message"] as const) if (texts[kind]) await this.editor[as](kind, id, texts[kind]);
  }

  async #update(id: string, patch: Partial<KnownCall>, show = false): Promise<void> {
    const call = this.#calls.get(id);
    if (call) Object.assign(call, patch);
    if (call && show && this.mode !== "silent") await this.#show(call);
  }

  async #show(call: KnownCall): Promise<void> {
    const isNew = !this.#shown.has(call.id);
    this.#shown.add(call.id);
    await this.editor.call(showCall(call, this.workspace), isNew);
  }
}
