/** What one change does to the requests of its log, and so to the inbox. */
import { notFound } from "../contract/mod.ts";
import { nameOf, readersOf } from "./addresses.ts";
import { insertRows, updateRow } from "./compiled.ts";
import { addToInboxes, reviseInboxes } from "./inboxes.ts";
import { findRequestRow, pendingInSession } from "./requests.ts";
import type { LogRow, RequestRow, StoredRequest } from "./rows.ts";
import type { Db } from "./schema.ts";
import { Tracked } from "./tracked.ts";

export type RequestPatch = Partial<Omit<RequestRow, "id" | "position" | "version" | "arguments" | "detail">>;

export class RequestChanges {
  readonly #rows: Tracked<StoredRequest>;
  /**
   * The request of each event that tells of one, by the event's seq. Each such event takes a place in the inbox's
   * order.
   */
  readonly byEvent = new Map<number, StoredRequest>();
  /** The people and groups whose inboxes have changed in a way that no event tells them of. */
  readonly revisedInboxes = new Set<string>();
  /** Whether the lists of requests have. */
  isRevised = false;

  constructor(private readonly db: Db, private readonly log: () => Readonly<LogRow>, known?: readonly StoredRequest[]) {
    this.#rows = new Tracked(known);
  }

  /** One that is in memory. */
  known(id: string): StoredRequest | undefined {
    return this.#rows.get(id);
  }

  isNew(id: string): boolean {
    return this.#rows.added.some((it) => it.id === id);
  }

  /** Without its large content. Throws a 404 unless it is one of this log's. */
  async get(id: string): Promise<StoredRequest> {
    const known = this.#rows.get(id);
    if (known) return known;
    const stored = await findRequestRow(this.db, id);
    if (stored?.session_id !== this.log().id) throw notFound("request", id);
    return this.#rows.loaded(stored);
  }

  /** The pending requests, oldest first, if they are all in memory. */
  get pendingIfKnown(): StoredRequest[] | undefined {
    const pending = this.#rows.all.filter(({ status }) => status === "pending");
    return pending.length === this.log().pending ? pending.sort((a, b) => a.position - b.position) : undefined;
  }

  async pending(): Promise<StoredRequest[]> {
    if (!this.pendingIfKnown) {
      for (const row of await pendingInSession(this.db, this.log().id)) {
        this.#rows.loaded(row);
      }
    }
    return this.#rows.all.filter(({ status }) => status === "pending").sort((a, b) => a.position - b.position);
  }

  /** Those that a later change is likely to need. */
  get worthKeeping(): StoredRequest[] {
    const told = new Set(this.byEvent.values().map(({ id }) => id));
    return this.#rows.all.filter(({ id, status }) => status === "pending" || told.has(id));
  }

  /** Until the commit, it comes after every request that has its place. */
  add(request: Omit<StoredRequest, "position" | "version">): StoredRequest {
    const position = Number.MAX_SAFE_INTEGER;
    this.#rows.add({ ...request, position, version: position });
    return this.#rows.get(request.id)!;
  }

  update(before: StoredRequest, patch: RequestPatch): StoredRequest {
    this.#rows.update(before.id, patch);
    const { owner } = this.log();
    const earlier = readersOf(owner, before.addressees);
    // Those to whom it is addressed only now have not seen it open. One who decides it has.
    for (const address of patch.addressees ?? []) {
      if (nameOf(address) && !earlier.includes(address)) this.revisedInboxes.add(address);
    }
    // It leaves a list of closed requests, whose version is that of the newest one in it.
    const leavesList = before.status !== "pending" && (patch.status ?? before.status) !== before.status;
    this.isRevised ||= leavesList || this.revisedInboxes.size > 0;
    return this.#rows.get(before.id)!;
  }

  /** The people and groups whose inboxes it has changed. */
  get changedInboxes(): Set<string> {
    const names = new Set(this.revisedInboxes);
    const { owner } = this.log();
    for (const { addressees } of this.byEvent.values()) {
      for (const name of readersOf(owner, addressees)) names.add(name);
    }
    return names;
  }

  /** How far each request's first and last events are behind the last place that the commit takes. */
  #places(): Map<string, { first: number; last: number }> {
    const places = new Map<string, { first: number; last: number }>();
    let behind = this.byEvent.size;
    for (const { id } of this.byEvent.values()) {
      places.set(id, { first: places.get(id)?.first ?? behind - 1, last: --behind });
    }
    return places;
  }

  /** Call it once the head has been advanced. */
  async write(): Promise<void> {
    const { db } = this;
    const { id: session_id, owner } = this.log();
    const places = this.#places();
    const added = this.#rows.added;
    const inserts = added.map((row) => ({
      ...row,
      position: places.get(row.id)!.first,
      version: places.get(row.id)!.last,
    }));
    await insertRows(db, "requests", inserts, { position: "seq", version: "seq" });
    for (const [id, patch] of this.#rows.patches) {
      await updateRow(db, "requests", { id, session_id }, { ...patch, version: places.get(id)?.last }, {
        version: "seq",
      });
    }
    let behind = this.byEvent.size;
    for (const request of this.byEvent.values()) {
      const opening = added.some(({ id }) => id === request.id) ? places.get(request.id)!.first : undefined;
      await addToInboxes(db, readersOf(owner, request.addressees), request, { event: --behind, opening });
    }
    await reviseInboxes(db, [...this.revisedInboxes]);
  }

  /** Gives the rows the numbers that the database has given them. */
  numbered(lastSeq: number): void {
    const added = new Set(this.#rows.added.map(({ id }) => id));
    for (const [id, { first, last }] of this.#places()) {
      this.#rows.update(id, { version: lastSeq - last, ...added.has(id) && { position: lastSeq - first } });
    }
  }
}
