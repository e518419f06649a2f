import { LIMITS } from "../../contract/mod.ts";
import type { Change, ChangeWork, Known } from "../../store/change.ts";
import type { ClaimRow } from "../../store/claims.ts";
import type { Store } from "../../store/store.ts";
import { CANCEL, DETACH } from "../../tools/tool.ts";
import { cancelIfPrompterLeft } from "../state/calls.ts";
import { endDelay } from "../state/delays.ts";
import type { TurnState } from "../state/next-step.ts";
import { needsClaim, readTurnState, settle } from "../state/settle.ts";
import { discardDraft, startTurn } from "../state/turns.ts";
import type { SlotKind } from "./slots.ts";

export const LEASE_MS = LIMITS.leaseSeconds * 1000;

/** The turn is no longer this claim's. Nothing was committed. */
export class ClaimLost extends Error {
  override readonly name = "ClaimLost";
}

export type AfterCommit = (claim: Claim) => Promise<void>;

/** A step that is ready to be begun in the commit that claims its turn, which saves one. */
export interface FirstStep {
  slot: SlotKind;
  /** Gives the rest of the step, or null if it is not the turn's next. */
  begin(change: Change, state: TurnState): Promise<AfterCommit | null>;
}

/** The right to run one session's active turn. Every write made under it is fenced by its epoch. */
export class Claim {
  /** The turn as of this claim's last commit. */
  state!: TurnState;
  /** True from `take` until the commit in which the turn ends, waits or passes to another process. */
  active = false;
  /** The rest of a step that was begun as the turn was claimed. */
  begun: { slot: SlotKind; finish: AfterCommit } | null = null;
  /** What the next commit starts from. */
  #known: Known | undefined;
  /** Until `take`, later than any epoch that a commit can show. */
  #epoch = Infinity;
  readonly #abort = new AbortController();

  constructor(private readonly store: Store, private readonly processId: string, readonly sessionId: string) {}

  /** Aborts with CANCEL or DETACH. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /** Takes the turn if it is ready and unclaimed. The claim must not be used until `change` is committed. */
  async take(change: Change, first?: FirstStep): Promise<void> {
    if (!needsClaim(change.session)) return;
    change.afterFailure(() => [this.active, this.#epoch] = [false, Infinity]);
    this.#epoch = change.session.epoch + 1;
    change.updateSession({ claimed_by: this.processId, epoch: this.#epoch, lease_until: change.now + LEASE_MS });
    this.active = true;
    // A process that was stopped in mid-reply has left its draft.
    discardDraft(change);
    await endDelay(change);
    const { status, prompted_by } = await change.activeTurn();
    // A first step makes this check itself, and whoever makes this change has just been authenticated.
    if (!first && change.actor?.id !== prompted_by?.id) await cancelIfPrompterLeft(change);
    if (status === "queued" && !change.session.cancelling) await startTurn(change);
    const state = first && await readTurnState(change);
    const finish = state && await first.begin(change, state);
    this.begun = finish ? { slot: first.slot, finish } : null;
    await this.#finish(change);
  }

  /** Commits `work`, and whatever follows from it at once. Throws ClaimLost if the turn is no longer ours. */
  async commit<T>(work: ChangeWork<T>): Promise<T> {
    const done = await this.store.commit({ id: this.sessionId, known: this.#known }, async (change) => {
      this.fence(change);
      const value = await work(change);
      await this.#finish(change);
      return value;
    });
    if (!done) throw new ClaimLost();
    return done.value;
  }

  /** Throws unless the session is still ours. A lease that has run out still holds, until somebody takes the turn. */
  fence({ session }: Change): void {
    if (!this.#owns(session)) throw new ClaimLost();
  }

  /** Takes note of the session as some commit left it. Null means that it is gone, or that nobody has claimed it. */
  observe(session: ClaimRow | null): void {
    if (session && session.epoch < this.#epoch) return;
    if (!session || !this.#owns(session)) this.release();
    else if (session.cancelling) this.#abort.abort(CANCEL);
  }

  /** Stops the step in progress. A command that it started is left running, for the next claim to collect. */
  release(): void {
    this.active = false;
    this.#abort.abort(DETACH);
  }

  async #finish(change: Change): Promise<void> {
    await settle(change);
    const state = await readTurnState(change);
    change.afterCommit(() => {
      this.state = state ?? this.state;
      this.#known = change.known;
    });
  }

  #owns({ claimed_by, epoch }: ClaimRow): boolean {
    return claimed_by === this.processId && epoch === this.#epoch;
  }
}
