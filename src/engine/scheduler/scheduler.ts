import { LIMITS } from "../../contract/mod.ts";
import type { Change, ChangeWork, SessionChanges } from "../../store/change.ts";
import { claimedSessions, releaseClaims, unclaimedSessions } from "../../store/claims.ts";
import type { SessionRow } from "../../store/rows.ts";
import type { Commit, Store } from "../../store/store.ts";
import { coalesce } from "../../support/bell.ts";
import { atMost, type Clock, sleep } from "../../support/clock.ts";
import { type Log, messageOf } from "../../support/log.ts";
import { settle } from "../state/settle.ts";
import { Claim, ClaimLost } from "./claim.ts";
import { LeaseRenewal } from "./leases.ts";
import type { Presence } from "./presence.ts";

/** A process that dies writes nothing, so poll for deaths while another process holds a claim. */
const POLL_FOR_DEATHS_MS = 200;
/** A missing workspace can appear without a commit. */
const POLL_UNRUNNABLE_MS = 2000;
const AFTER_FAILURE_MS = 500;
const STOP_MS = 1500;

export interface SchedulerOptions {
  store: Store;
  clock: Clock;
  log: Log;
  presence: Presence;
  /** How many turns may run at once. */
  capacity?: number;
  /** Whether this process has what the session's turn needs. */
  canRun(session: Readonly<SessionRow>): boolean;
  run(claim: Claim): Promise<void>;
}

/** A turn that this process is running, or is about to. */
interface Slot {
  claim: Claim;
  /** Whether the commit that takes the claim is on disk. */
  committed: boolean;
  /** The session may be ready again when its runner leaves. */
  rescan: boolean;
  done?: Promise<void>;
}

function needsClaim(session: Readonly<SessionRow>): boolean {
  return session.ready_at !== null && session.claimed_by === null;
}

/**
 * Finds the turns that are ready and runs them, a bounded number at a time, longest waiting first. A commit only
 * prompts it to scan: the tables say what is ready.
 */
export class Scheduler implements SessionChanges {
  readonly #slots = new Map<string, Slot>();
  readonly #leases: LeaseRenewal;
  readonly #capacity: number;
  readonly #stopping = new AbortController();
  readonly #scan = coalesce(() => this.#scanOnce());
  #started = false;
  #backlog = false;
  #failuresInARow = 0;
  #cancelNextScan: (() => void) | null = null;

  constructor(private readonly options: SchedulerOptions) {
    const { store, clock, presence, capacity = LIMITS.runningTurns } = options;
    this.#capacity = capacity;
    this.#leases = new LeaseRenewal(store, clock, presence.id, () => [...this.#slots.keys()]);
  }

  /** Whether ready turns are waiting for a slot. */
  get hasBacklog(): boolean {
    return this.#backlog;
  }

  start(): void {
    this.#started = true;
    this.options.store.afterCommit((commit) => this.#onCommit(commit));
    this.options.store.afterCommitElsewhere(this.#scan);
    this.#scan();
  }

  /** Releases every turn, so that another process can take it at once. Commands are left running. */
  async stop(): Promise<void> {
    const { store, presence, clock } = this.options;
    this.#stopping.abort();
    this.#cancelNextScan?.();
    this.#leases.stop();
    const slots = [...this.#slots.values()];
    if (slots.length === 0) return;
    for (const { claim } of slots) claim.release();
    await atMost(STOP_MS, Promise.all(slots.map(({ done }) => done)), clock);
    await atMost(STOP_MS, store.write((db) => releaseClaims(db, [presence.id])).catch(() => {}), clock);
  }

  /**
   * Changes a session from outside its turn, as a prompt, an answer or a cancel does. After `work` the turn is settled.
   * If it is then ready and a slot is free, it is claimed in this same commit, which saves one.
   */
  change<T>(sessionId: string, work: ChangeWork<T>): Promise<T> {
    const committed: Promise<T> = this.options.store.change(
      sessionId,
      (change) => this.#workSettleAndClaim(change, work, committed),
    );
    return committed;
  }

  changeIfFree<T>(sessionId: string, work: ChangeWork<T>): Promise<T | undefined> {
    const committed: Promise<T | undefined> = this.options.store.changeIfFree(
      sessionId,
      (change) => this.#workSettleAndClaim(change, work, committed),
    );
    return committed;
  }

  async #workSettleAndClaim<T>(change: Change, work: ChangeWork<T>, committed: Promise<unknown>): Promise<T> {
    const value = await work(change);
    await settle(change);
    const { session } = change;
    const hasFreeSlot = !this.#backlog && this.#slots.size < this.#capacity;
    if (needsClaim(session) && hasFreeSlot && this.#mayClaim(session.id) && this.#canRun(session)) {
      await this.#runOnceCommitted(session.id, () => committed).take(change);
    }
    return value;
  }

  #onCommit({ session, deleted }: Commit): void {
    const slot = this.#slots.get(session.id);
    slot?.claim.observe(deleted ? null : session);
    if (deleted || !needsClaim(session)) return;
    if (slot) slot.rescan = true;
    else if (!this.#canRun(session)) this.#scan();
    else if (!this.#backlog || session.cancelling) this.#claimIfRoom(session);
  }

  #mayClaim(sessionId: string): boolean {
    return this.#started && !this.#stopping.signal.aborted && !this.#slots.has(sessionId);
  }

  /** Any process can carry out a cancel. */
  #canRun(session: Readonly<SessionRow>): boolean {
    return Boolean(session.cancelling) || this.options.canRun(session);
  }

  /** False if there is no room. A cancel is brief and frees a slot, so it never waits for one. */
  #claimIfRoom({ id, cancelling }: Readonly<SessionRow>): boolean {
    if (!this.#mayClaim(id)) return true;
    if (this.#slots.size >= this.#capacity && !cancelling) {
      this.#backlog = true;
      return false;
    }
    this.#runOnceCommitted(id, (claim) => this.options.store.changeIfFree(id, (change) => claim.take(change)));
    return true;
  }

  /** Reserves a slot for a new claim. `commit` must resolve once the change that takes that claim is on disk. */
  #runOnceCommitted(sessionId: string, commit: (claim: Claim) => Promise<unknown>): Claim {
    const claim = new Claim(this.options.store, this.options.presence, sessionId);
    const slot: Slot = { claim, committed: false, rescan: false };
    this.#slots.set(sessionId, slot);
    slot.done = this.#run(slot, commit(claim)).then(() => {
      this.#slots.delete(sessionId);
      if (slot.rescan || this.#backlog) this.#scan();
    });
    this.#leases.schedule();
    return claim;
  }

  async #run(slot: Slot, committed: Promise<unknown>): Promise<void> {
    const { run, log, clock } = this.options;
    try {
      await committed;
      slot.committed = true;
      if (slot.claim.active && !this.#stopping.signal.aborted) await run(slot.claim);
      this.#failuresInARow = 0;
    } catch (error) {
      slot.rescan = true;
      slot.claim.release();
      if (error instanceof ClaimLost) return;
      log("warn", "turn held up", { session_id: slot.claim.sessionId, error: messageOf(error) });
      // Each new try may repeat a model call, so they come more slowly while the fault lasts.
      this.#failuresInARow++;
      await sleep(Math.min(this.#failuresInARow, 10) * AFTER_FAILURE_MS, this.#stopping.signal, clock);
    }
  }

  async #scanOnce(): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    // If the database is away, clients are told of it. The scheduler only tries again.
    const nextScanMs = await this.#claimWhatIsFree().catch(() => AFTER_FAILURE_MS);
    this.#cancelNextScan?.();
    if (nextScanMs === Infinity || this.#stopping.signal.aborted) return;
    this.#cancelNextScan = this.options.clock.after(nextScanMs, this.#scan);
  }

  /** Gives the time until the next scan, should no commit prompt one. */
  async #claimWhatIsFree(): Promise<number> {
    const claimed = await this.#readClaims();
    for (const session of this.#abandoned(claimed)) this.#claimIfRoom(session);
    const { skippedUnrunnable } = await this.#claimReadyTurns();
    if (claimed.some(({ claimed_by }) => claimed_by !== this.options.presence.id)) return POLL_FOR_DEATHS_MS;
    return skippedUnrunnable ? POLL_UNRUNNABLE_MS : Infinity;
  }

  /** Reads every claimed session, and tells our runners what other processes have done to theirs. */
  async #readClaims(): Promise<SessionRow[]> {
    const ours = [...this.#slots.values()].filter(({ committed }) => committed);
    const claimed = await this.options.store.read(claimedSessions);
    const byId = new Map(claimed.map((session) => [session.id, session]));
    for (const { claim } of ours) claim.observe(byId.get(claim.sessionId) ?? null);
    return claimed;
  }

  /** The sessions whose claim is a dead process's, or one that we gave up without a commit. Cancels come first. */
  #abandoned(claimed: SessionRow[]): SessionRow[] {
    const { presence } = this.options;
    const byProcess = Map.groupBy(claimed, ({ claimed_by }) => claimed_by!);
    return [...byProcess]
      .flatMap(([id, sessions]) => id === presence.id || presence.isDead(id) ? sessions : [])
      .filter((session) => !this.#slots.has(session.id) && this.#canRun(session))
      .sort((a, b) => b.cancelling - a.cancelling);
  }

  /** Claims ready turns, longest waiting first, until there are no more or the slots are full. */
  async #claimReadyTurns(): Promise<{ skippedUnrunnable: boolean }> {
    const { store } = this.options;
    const pageSize = this.#capacity + 1;
    let skippedUnrunnable = false;
    let page: SessionRow[] = [];
    do {
      const last = page.at(-1);
      page = await store.read((db) => unclaimedSessions(db, store.database.now(), pageSize, last));
      for (const session of page) {
        const slot = this.#slots.get(session.id);
        if (slot) slot.rescan = true;
        else if (!this.#canRun(session)) skippedUnrunnable = true;
        else if (!this.#claimIfRoom(session)) return { skippedUnrunnable };
      }
    } while (page.length === pageSize);
    // While there was a backlog, a turn that became ready was left for a scan, and this one may have missed it.
    if (this.#backlog && this.#slots.size < this.#capacity) {
      this.#backlog = false;
      this.#scan();
    }
    return { skippedUnrunnable };
  }
}
