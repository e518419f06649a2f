import { LIMITS } from "../../contract/mod.ts";
import { modelOf } from "../../models/catalogue.ts";
import type { TurnState } from "../state/next-step.ts";
import type { Change } from "../../store/change.ts";
import { claimedSessions, releaseClaims, renewLeases, unclaimedSessions } from "../../store/claims.ts";
import type { SessionRow } from "../../store/rows.ts";
import type { Commit } from "../../store/store.ts";
import { coalesce } from "../../support/bell.ts";
import { atMost, sleep } from "../../support/clock.ts";
import { messageOf } from "../../support/log.ts";
import { Claim, ClaimLost, LEASE_MS } from "./claim.ts";
import type { Parts } from "../parts.ts";
import { runTurn, type Surroundings } from "../runner.ts";

/** A death commits nothing, so while others hold claims we look for it. */
const OTHERS_MS = 200;
const UNSUPPLIED_MS = 2000;
const AFTER_FAILURE_MS = 500;
const STOP_MS = 1500;

interface Place {
  claim: Claim;
  done: Promise<void>;
  /** The session became ready again before its runner had left. */
  again: boolean;
}

/** Never throws: a folder that this process may not look at must not keep it from the turns behind that one. */
function isFolder(path: string): boolean {
  try {
    return Deno.statSync(path).isDirectory;
  } catch {
    return false;
  }
}

function unclaimed({ session, deleted }: Commit): boolean {
  return !deleted && session.ready_at !== null && session.owner === null;
}

/**
 * Finds the turns that are ready and runs them, a bounded number at a time, longest waiting first. Commits only say
 * "look": what is ready is what the tables say.
 */
export class Scheduler {
  readonly #places = new Map<string, Place>();
  readonly #surroundings: Surroundings = { unsaved: new Map(), crowded: () => this.#crowded };
  readonly #stopping = new AbortController();
  readonly #look = coalesce(() => this.#lookOnce());
  #crowded = false;
  #failures = 0;
  #callOffLook: (() => void) | null = null;
  #callOffRenewal: (() => void) | null = null;

  constructor(private readonly parts: Parts, private readonly capacity: number = LIMITS.runningTurns) {}

  start(): void {
    this.parts.store.afterWork((change, committed) => this.#takeAtOnce(change, committed));
    this.parts.store.afterCommit((commit) => this.#notice(commit));
    this.parts.store.afterCommitElsewhere(this.#look);
    this.#look();
  }

  /** Lets go of every turn, so that another process can take it at once. Commands are left running. */
  async stop(): Promise<void> {
    const { store, presence, clock } = this.parts;
    this.#stopping.abort();
    this.#callOffLook?.();
    this.#callOffRenewal?.();
    const places = [...this.#places.values()];
    for (const { claim } of places) claim.letGo();
    if (places.length === 0) return;
    await atMost(STOP_MS, Promise.all(places.map(({ done }) => done)), clock);
    await atMost(STOP_MS, store.write((db) => releaseClaims(db, [presence.id])).catch(() => {}), clock);
  }

  /** Claims a turn in the very change that makes it ready, if there is room. Otherwise `#notice` sees to it. */
  async #takeAtOnce(change: Change, committed: Promise<unknown>): Promise<void> {
    const { session } = change;
    if (!unclaimed(change) || this.#places.has(session.id) || this.#stopping.signal.aborted) return;
    if (this.#crowded || this.#places.size >= this.capacity || !this.#canSupply(session)) return;
    const claim = new Claim(this.parts, session.id);
    const taken = claim.take(change);
    this.#enter(claim, committed.then(() => taken));
    await taken;
  }

  #notice(commit: Commit): void {
    const { session, deleted } = commit;
    const place = this.#places.get(session.id);
    place?.claim.observe(deleted ? null : session);
    if (!unclaimed(commit)) return;
    if (place) place.again = true;
    else if (!this.#canSupply(session)) this.#look();
    else if (!this.#crowded || session.cancelling) this.#run(session);
  }

  #canSupply(session: Readonly<SessionRow>): boolean {
    const { workspace, cancelling } = session;
    if (cancelling) return true;
    if (this.parts.models.lack(modelOf(session)) !== null) return false;
    return !this.parts.store.database.shared || isFolder(workspace);
  }

  /** False if there is no room. A cancel is brief and frees a place, so it never waits for one. */
  #run({ id, cancelling }: Readonly<SessionRow>): boolean {
    if (this.#stopping.signal.aborted || this.#places.has(id)) return true;
    if (this.#places.size >= this.capacity && !cancelling) return !(this.#crowded = true);
    const claim = new Claim(this.parts, id);
    this.#enter(claim, this.parts.store.changeIfFree(id, (change) => claim.take(change)));
    return true;
  }

  #enter(claim: Claim, taken: Promise<TurnState | null | undefined>): void {
    const place: Place = { claim, done: Promise.resolve(), again: false };
    this.#places.set(claim.sessionId, place);
    place.done = this.#occupy(place, taken).then(() => {
      this.#places.delete(claim.sessionId);
      if (place.again || this.#crowded) this.#look();
    });
    this.#keepLeases();
  }

  async #occupy(place: Place, taken: Promise<TurnState | null | undefined>): Promise<void> {
    const { claim } = place;
    try {
      const state = await taken;
      if (state) claim.state = state;
      if (state && !this.#stopping.signal.aborted) await runTurn(claim, this.#surroundings);
      this.#failures = 0;
    } catch (error) {
      place.again = true;
      claim.letGo();
      if (error instanceof ClaimLost) return;
      this.parts.log("warn", "turn held up", { session_id: claim.sessionId, error: messageOf(error) });
      // Each new try may repeat a model call, so they come more slowly while the fault lasts.
      await sleep(Math.min(++this.#failures, 10) * AFTER_FAILURE_MS, this.#stopping.signal, this.parts.clock);
    }
  }

  #keepLeases(): void {
    const { store, presence, clock } = this.parts;
    this.#callOffRenewal ??= clock.after(LEASE_MS / 4, async () => {
      const ids = [...this.#places.keys()];
      if (ids.length > 0) {
        await store.write((db, now) => renewLeases(db, presence.id, ids, now, now + LEASE_MS)).catch(() => {});
      }
      this.#callOffRenewal = null;
      if (this.#places.size > 0 && !this.#stopping.signal.aborted) this.#keepLeases();
    });
  }

  async #lookOnce(): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    let next = AFTER_FAILURE_MS;
    try {
      const { others, orphans } = await this.#checkClaims();
      const unsupplied = orphans.every((session) => this.#run(session)) && await this.#fillPlaces();
      next = others ? OTHERS_MS : unsupplied ? UNSUPPLIED_MS : Infinity;
    } catch { /* The database is away. Clients are told; we only try again. */ }
    this.#callOffLook?.();
    if (next < Infinity && !this.#stopping.signal.aborted) this.#callOffLook = this.parts.clock.after(next, this.#look);
  }

  /** Tells our runners what others have done to their turns. `orphans` are the turns to take over from the dead. */
  async #checkClaims(): Promise<{ others: boolean; orphans: SessionRow[] }> {
    const { store, presence } = this.parts;
    const running = [...this.#places.values()].map(({ claim }) => claim).filter(({ state }) => state);
    const claimed = await store.read(claimedSessions);
    const byId = new Map(claimed.map((session) => [session.id, session]));
    for (const claim of running) claim.observe(byId.get(claim.sessionId) ?? null);
    const owners = Map.groupBy(claimed, ({ owner }) => owner!);
    const orphans = [...owners].flatMap(([owner, own]) => owner === presence.id || presence.isDead(owner) ? own : [])
      .filter((session) => !this.#places.has(session.id) && this.#canSupply(session))
      .sort((a, b) => b.cancelling - a.cancelling);
    return { others: owners.size > Number(owners.has(presence.id)), orphans };
  }

  /** True if it passed over turns that this process cannot supply. */
  async #fillPlaces(): Promise<boolean> {
    const { store } = this.parts;
    let unsupplied = false;
    const limit = this.capacity + 1;
    let last: SessionRow | undefined;
    while (true) {
      const ready = await store.read((db) => unclaimedSessions(db, store.database.now(), limit, last));
      for (const session of ready) {
        const place = this.#places.get(session.id);
        if (place) place.again = true;
        else if (!this.#canSupply(session)) unsupplied = true;
        else if (!this.#run(session)) return unsupplied;
      }
      if (ready.length < limit) break;
      last = ready.at(-1);
    }
    // A turn that became ready during this look was left for it, and may not have been seen.
    if (this.#crowded) this.#look();
    this.#crowded = false;
    return unsupplied;
  }
}
