import type { ElicitationPropertySchema, PermissionOption, StopReason } from "@agentclientprotocol/sdk";
import type { Image, TurnError } from "../../contract/mod.ts";
import type { ShownCall } from "./calls.ts";
import type { Setting } from "./settings.ts";

export type TurnStop = { stopReason: StopReason } | { stopReason: "error"; error: TurnError };
export type State = { state: "running" | "requires_action" | "unknown" | "idle" } | ({ state: "idle" } & TurnStop);

export interface Choice {
  title: string;
  /** Markdown. */
  description: string | null;
  call: ShownCall;
  options: PermissionOption[];
}

export interface Form {
  message: string;
  toolCallId: string;
  properties: Record<string, ElicitationPropertySchema>;
  required: string[];
}

/** One session as an editor sees it. Each version of the protocol says these things in its own way. */
export interface Editor {
  readonly hasForms: boolean;
  /** What the `cancelled` outcome of a permission request tells us. */
  readonly dismissal: "cancels the turn" | "denies the call";

  /** `own` if it has just come from this editor. */
  prompt(id: string, text: string, images: Image[], own: boolean): Promise<void>;
  chunk(kind: "message" | "thought", messageId: string, text: string): Promise<void>;
  /** The message so far, which the editor may have from an earlier reading. */
  whole(kind: "message" | "thought", messageId: string, text: string): Promise<void>;
  discard(messageId: string): Promise<void>;
  call(call: ShownCall, isNew: boolean): Promise<void>;
  state(state: State): Promise<void>;
  title(title: string | null): Promise<void>;
  settings(settings: Setting[]): Promise<void>;
  commands(commands: { name: string; description: string }[]): Promise<void>;
  replayed(): Promise<void>;
  /** A transient notification, which an editor may ignore. */
  notice(severity: "info" | "warning", text: string): Promise<void>;
  /** Markdown in the chat, for what must be seen. */
  say(text: string, messageId?: string): Promise<void>;

  /** `choose` and `fill` return the editor's reply without validating it. `signal` withdraws the request. */
  choose(choice: Choice, signal: AbortSignal): Promise<unknown>;
  fill(form: Form, signal: AbortSignal): Promise<unknown>;
}
