import { renewLeases } from "../../store/claims.ts";
import type { Store } from "../../store/store.ts";
import type { Clock } from "../../support/clock.ts";
import { LEASE_MS } from "./claim.ts";

const RENEW_EVERY_MS = LEASE_MS / 4;

/** Renews all of a process's leases in one write. It holds a timer only while there are some. */
export class LeaseRenewal {
  #cancelTimer: (() => void) | null = null;
  #stopped = false;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly processId: string,
    private readonly hasClaims: () => boolean,
  ) {}

  /** Call whenever a claim is taken. */
  schedule(): void {
    if (!this.#stopped) this.#cancelTimer ??= this.clock.after(RENEW_EVERY_MS, () => this.#renew());
  }

  stop(): void {
    this.#stopped = true;
    this.#cancelTimer?.();
  }

  async #renew(): Promise<void> {
    try {
      if (this.hasClaims()) {
        await this.store.write((db, now) => renewLeases(db, this.processId, now + LEASE_MS), { topics: () => [] });
      }
    } catch { /* The database is away. A lease outlasts three more tries. */ }
    this.#cancelTimer = null;
    if (this.hasClaims()) this.schedule();
  }
}
