/** Which policy each process of a database has in force, so that `doctor` can tell when they differ. */
import { hostname } from "node:os";
import type { Presence } from "../engine/scheduler/presence.ts";
import { deletePolicyHolders, policyHolders, savePolicyHolder } from "../store/policies.ts";
import type { PolicyHolderRow } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { waitAtMost } from "../support/clock.ts";

/** On a file every death is known at once. Elsewhere a process may be on another machine, and must show that it lives. */
const REFRESH_MS = 30_000;
const SILENT_MS = 3 * REFRESH_MS;
const LEAVE_MS = 500;

export function isLive({ id, seen_at }: PolicyHolderRow, presence: Presence, isFile: boolean, now: number): boolean {
  return !presence.isDead(id) && (isFile || now - seen_at < SILENT_MS);
}

/** Keeps the row of this process. */
export class PolicyHolding {
  #hash = "";
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(private readonly store: Store, private readonly presence: Presence, private readonly isFile: boolean) {}

  async record(hash: string): Promise<void> {
    this.#hash = hash;
    // One that fails is made up for by the next.
    if (!this.isFile) this.#timer ??= setInterval(() => this.#save().catch(() => {}), REFRESH_MS);
    await this.#save();
  }

  #save(): Promise<void> {
    const { store, presence, isFile } = this;
    return store.write(async (db, now) => {
      const label = `process ${Deno.pid} on ${hostname()}`;
      await savePolicyHolder(db, { id: presence.id, label, hash: this.#hash, seen_at: now });
      const dead = (await policyHolders(db)).filter((holder) => !isLive(holder, presence, isFile, now));
      await deletePolicyHolders(db, dead.map(({ id }) => id));
    }, { topics: () => [] });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearInterval(this.#timer);
    if (this.isFile) return;
    const leaving = this.store.write((db) => deletePolicyHolders(db, [this.presence.id]), { topics: () => [] });
    await waitAtMost(LEAVE_MS, leaving.catch(() => {}));
  }
}
