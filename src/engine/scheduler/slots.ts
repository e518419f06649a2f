import { LIMITS, type WaitingFor } from "../../contract/mod.ts";
import type { Queue } from "../../store/rows.ts";

/** Each kind of slot has its own limit and its own queue, so that a crowd of one kind holds up no other. */
export type SlotKind = Exclude<Queue, "unrunnable">;
export type SlotLimits = Record<SlotKind, number>;

export function slotLimits(configured: { model_calls: number; commands: number }): SlotLimits {
  return {
    model: configured.model_calls,
    command: configured.commands,
    step: LIMITS.otherSteps,
    suspect: LIMITS.suspectTurns,
    last_try: 1,
  };
}

/** Counts the slots that are in use. */
export class Slots {
  readonly #used: SlotLimits = { model: 0, command: 0, step: 0, suspect: 0, last_try: 0 };
  /** The kinds that turns are queued for. A newcomer goes behind them. */
  readonly backlog = new Set<SlotKind>();

  constructor(private readonly limits: SlotLimits) {}

  used(kind: SlotKind): number {
    return this.#used[kind];
  }

  free(kind: SlotKind): number {
    return Math.max(0, this.limits[kind] - this.#used[kind]);
  }

  /** Whether a turn that has not queued may have one at once. */
  isOpen(kind: SlotKind): boolean {
    return this.free(kind) > 0 && !this.backlog.has(kind);
  }

  take(kind: SlotKind): void {
    this.#used[kind]++;
  }

  release(kind: SlotKind): void {
    this.#used[kind]--;
  }

  /** What a turn that is queued for `kind` says that it waits for. */
  explain(kind: SlotKind): WaitingFor {
    const limit = this.limits[kind];
    const afterCrashes = "The server stopped more than once while it ran this turn, so such turns take it in turns.";
    const messages: Record<SlotKind, string> = {
      model: `The server is at its limit of ${limit} model calls at once (model_calls under [limits] in config.toml).`,
      command: `The server is at its limit of ${limit} commands at once (commands under [limits] in config.toml).`,
      step: `The server is at its limit of ${limit} other steps at once.`,
      suspect: afterCrashes,
      last_try: afterCrashes,
    };
    return { kind: "slot", message: messages[kind], until: null };
  }
}
