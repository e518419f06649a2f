import type { EventOf, NewPrompt } from "../../contract/mod.ts";
import type { TurnStop } from "./editor.ts";

export type TurnEnd = EventOf<"turn_completed"> | EventOf<"turn_failed"> | EventOf<"turn_cancelled">;

/** A prompt that is stored. With `steeringId` it joined a turn that was under way. */
export interface Submitted {
  turn: TurnWatch;
  steeringId?: string;
}

/** What the editor has been told of one turn. Each promise resolves after the editor has had that update. */
export class TurnWatch {
  /** Set if this editor sent the prompt. */
  prompt?: NewPrompt;
  stop?: TurnStop;
  /** The ids of the steering messages that this editor sent. */
  readonly ownSteering = new Set<string>();
  readonly #steeringShown = new Map<string, PromiseWithResolvers<void>>();
  readonly #started = Promise.withResolvers<boolean>();
  readonly #ended = Promise.withResolvers<TurnStop>();
  /** False if the turn ended before its prompt joined the history. */
  readonly started: Promise<boolean> = this.#started.promise;
  readonly ended: Promise<TurnStop> = this.#ended.promise;

  constructor(readonly id: string) {}

  /** Resolved once the editor has been shown that steering message. */
  steering(messageId: string): PromiseWithResolvers<void> {
    if (!this.#steeringShown.has(messageId)) this.#steeringShown.set(messageId, Promise.withResolvers());
    return this.#steeringShown.get(messageId)!;
  }

  start(): void {
    this.#started.resolve(true);
  }

  end(stop: TurnStop): void {
    this.prompt = undefined;
    this.#started.resolve(false);
    this.#ended.resolve(this.stop ??= stop);
  }
}

const STOP_REASONS = { end: "end_turn", length: "max_tokens", refusal: "refusal" } as const;

export function stopOf(event: TurnEnd): TurnStop {
  if (event.type === "turn_cancelled") return { stopReason: "cancelled" };
  if (event.type === "turn_failed") {
    const { error } = event.data;
    return error.code === "max_steps" ? { stopReason: "max_turn_requests" } : { stopReason: "error", error };
  }
  return { stopReason: STOP_REASONS[event.data.stop_reason ?? "end"] };
}
