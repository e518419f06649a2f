import { LIMITS, Problem } from "../../contract/mod.ts";
import type { Change, ChangeWork } from "../../store/change.ts";
import type { ClaimRow } from "../../store/claims.ts";
import type { Store } from "../../store/store.ts";
import { CANCEL, DETACH } from "../../tools/tool.ts";
import { endDelay } from "../state/delays.ts";
import type { TurnState } from "../state/next-step.ts";
import { needsClaim, readTurnState, settle } from "../state/settle.ts";
import { discardDraft, startTurn } from "../state/turns.ts";

export const LEASE_MS = LIMITS.leaseSeconds * 1000;

/** The turn is no longer this claim's. Nothing was committed. */
export class ClaimLost extends Error {
  override readonly name = "ClaimLost";
}

/** The right to run one session's active turn. Every write made under it is fenced by its epoch. */
export class Claim {
  /** The turn as of this claim's last commit. */
  state!: TurnState;
  /** True from `take` until the commit in which the turn ends, waits or passes to another process. */
  active = false;
  /** Until `take`, later than any epoch that a commit can show. */
  #epoch = Infinity;
  readonly #abort = new AbortController();

  constructor(private readonly store: Store, private readonly processId: string, readonly sessionId: string) {}

  /** Aborts with CANCEL or DETACH. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /** Takes the turn if it is ready and unclaimed. The claim must not be used until `change` is committed. */
  async take(change: Change): Promise<void> {
    if (!needsClaim(change.session)) return;
    this.#epoch = change.session.epoch + 1;
    change.updateSession({ claimed_by: this.processId, epoch: this.#epoch, lease_until: change.now + LEASE_MS });
    this.active = true;
    // A process that was stopped in mid-reply has left its draft.
    discardDraft(change);
    await endDelay(change);
    if ((await change.activeTurn()).status === "queued" && !change.session.cancelling) await startTurn(change);
    await settle(change);
    this.state = await readTurnState(change) ?? this.state;
  }

  /** Commits `work`, and whatever follows from it at once. Throws ClaimLost if the turn is no longer ours. */
  async commit<T>(work: ChangeWork<T>): Promise<T> {
    let sessionExists = false;
    try {
      const { value, state } = await this.store.change(this.sessionId, (change) => {
        sessionExists = true;
        return this.#apply(change, work);
      });
      this.state = state ?? this.state;
      return value;
    } catch (error) {
      const deleted = !sessionExists && error instanceof Problem && error.status === 404;
      throw deleted ? new ClaimLost() : error;
    }
  }

  /** Like `commit`, for streamed text: it may share a commit with other turns', and does nothing if the session is busy. */
  async commitPatiently(work: ChangeWork<void>): Promise<void> {
    const done = await this.store.changeIfFree(this.sessionId, (it) => this.#apply(it, work), { patient: true });
    this.state = done?.state ?? this.state;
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

  async #apply<T>(change: Change, work: ChangeWork<T>): Promise<{ value: T; state: TurnState | null }> {
    this.fence(change);
    // Nobody else changes a turn or its calls without an event.
    if (change.session.last_seq === this.state.session.last_seq) change.preload(this.state.turn, this.state.calls);
    const value = await work(change);
    await settle(change);
    return { value, state: await readTurnState(change) };
  }

  #owns({ claimed_by, epoch }: ClaimRow): boolean {
    return claimed_by === this.processId && epoch === this.#epoch;
  }
}
