import { LIMITS } from "../../contract/mod.ts";
import type { TurnState } from "../state/next-step.ts";
import { discardDraft, settle, startTurn } from "../state/turns.ts";
import type { Change } from "../../store/change.ts";
import type { SessionRow } from "../../store/rows.ts";
import { CANCEL, DETACH } from "../../tools/tool.ts";
import type { Parts } from "../parts.ts";

export const LEASE_MS = LIMITS.leaseSeconds * 1000;

/** The turn is no longer this claim's. Nothing was committed. */
export class ClaimLost extends Error {
  override readonly name = "ClaimLost";
}

/** The right to run one session's active turn. Every write made under it is fenced by its epoch and its lease. */
export class Claim {
  /** The turn as of the last commit. */
  state!: TurnState;
  /** False from the commit in which the turn ends, waits or passes to another owner. */
  held = false;
  #epoch = Infinity;
  readonly #abort = new AbortController();

  constructor(readonly parts: Parts, readonly sessionId: string) {}

  /** Aborts with CANCEL or DETACH. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /**
   * Takes the turn if it is ready and has no live owner. A queued turn starts; a half-streamed reply is dropped. The
   * result becomes `state` once `change` is committed.
   */
  async take(change: Change): Promise<TurnState | null> {
    const { presence } = this.parts;
    const { ready_at, owner, lease_until, epoch } = change.session;
    // A process has one Claim a session, so a claim in its own name is one that it has abandoned.
    const free = owner === null || owner === presence.id || lease_until! <= change.now || presence.isDead(owner);
    if (ready_at === null || !free) return null;
    change.set({ owner: presence.id, epoch: this.#epoch = epoch + 1, lease_until: change.now + LEASE_MS });
    this.held = true;
    discardDraft(change);
    const turn = (await change.turn())!;
    if (turn.status === "queued") await startTurn(change, turn);
    return await settle(change);
  }

  /** Commits a step, and whatever follows from it at once. */
  async commit(work: (change: Change) => Promise<void> | void): Promise<void> {
    const state = await this.append(async (change) => {
      await work(change);
      return await settle(change);
    });
    if (state) this.state = state;
  }

  /** Commits something that does not alter what the turn does next. */
  async append<T>(work: (change: Change) => Promise<T> | T): Promise<T> {
    let reached = false;
    try {
      return await this.parts.store.change(this.sessionId, (change) => {
        reached = true;
        if (!this.#owns(change.session) || change.session.lease_until! <= change.now) throw new ClaimLost();
        // Nobody else changes a turn or its calls without an event.
        const { session, turn, calls } = this.state;
        if (change.session.last_seq === session.last_seq) change.assume(turn, calls);
        return work(change);
      });
    } catch (error) {
      throw !reached && (error as { status?: number }).status === 404 ? new ClaimLost() : error;
    }
  }

  /** Takes note of the session as some commit left it. Null means that it is gone, or has no owner. */
  observe(session: Readonly<SessionRow> | null): void {
    if (session && session.epoch < this.#epoch) return;
    if (!session || !this.#owns(session)) this.letGo();
    else if (session.cancelling) this.#abort.abort(CANCEL);
  }

  letGo(): void {
    this.held = false;
    this.#abort.abort(DETACH);
  }

  #owns({ owner, epoch }: Readonly<SessionRow>): boolean {
    return owner === this.parts.presence.id && epoch === this.#epoch;
  }
}
