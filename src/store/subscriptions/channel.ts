import { LIMITS } from "../../contract/mod.ts";
import type { LoggedEvent } from "../events.ts";
import { Bell } from "../../support/bell.ts";

export interface Framing {
  ids: boolean;
  named: boolean;
}

const encoder = new TextEncoder();

/** Consecutive events, framed once for however many readers. */
export class Batch {
  readonly size: number;
  readonly #framed: (Uint8Array | undefined)[] = [];

  constructor(readonly events: LoggedEvent[]) {
    this.size = events.reduce((sum, { body }) => sum + body.length, 0);
  }

  get last(): number {
    return this.events.at(-1)!.seq;
  }

  frames({ ids, named }: Framing): Uint8Array {
    const frame = ({ seq, type, body }: LoggedEvent): string =>
      `${ids ? `id: ${seq}\n` : ""}${named ? `event: ${type}\n` : ""}data: ${body}\n\n`;
    return this.#framed[Number(named)] ??= encoder.encode(this.events.map(frame).join(""));
  }
}

/**
 * One log, for as long as somebody is reading it. Readers pull by cursor. Those that keep up share the latest batches
 * from memory; one that falls behind reads the database, and holds nothing meanwhile.
 */
export class Channel {
  /** The last seq known to be committed. */
  head = 0;
  /** The log no longer exists. */
  gone = false;
  users = 0;
  readonly bell = new Bell();
  /** Rings only when a turn may have ended or begun to wait. */
  readonly milestones = new Bell();
  /** By the cursor that they follow. */
  readonly #recent = new Map<number, Batch>();
  readonly #loading = new Map<number, Promise<Batch | null>>();
  #recentSize = 0;

  constructor(private readonly load: (after: number, through: number) => Promise<LoggedEvent[]>) {}

  /** Events that this process has just committed. */
  append(events: LoggedEvent[]): void {
    const batch = new Batch(events);
    this.#remember(events[0]!.seq - 1, batch);
    this.advance(batch.last);
  }

  advance(head: number): boolean {
    if (head <= this.head) return false;
    this.head = head;
    this.bell.ring();
    return true;
  }

  /** Wakes every reader, to look at something other than the head. */
  wake(): void {
    this.bell.ring();
    this.milestones.ring();
  }

  /** The events that follow `cursor`, up to `through` at most; null if they have been deleted. */
  async after(cursor: number, through: number = this.head): Promise<Batch | null> {
    const batch = this.#recent.get(cursor) ?? await this.#loadOnce(cursor);
    if (!batch || batch.last <= through) return batch;
    return new Batch(batch.events.filter(({ seq }, at) => seq <= through || at === 0));
  }

  forget(): void {
    this.#recent.clear();
    this.#recentSize = 0;
  }

  #loadOnce(cursor: number): Promise<Batch | null> {
    let loading = this.#loading.get(cursor);
    if (!loading) {
      loading = this.load(cursor, this.head).then((events) => {
        const batch = events.length > 0 ? new Batch(events) : null;
        if (batch && this.users > 1) this.#remember(cursor, batch);
        return batch;
      }).finally(() => this.#loading.delete(cursor));
      this.#loading.set(cursor, loading);
    }
    return loading;
  }

  #remember(cursor: number, batch: Batch): void {
    if (this.#recent.has(cursor)) return;
    for (const [oldest, { size }] of this.#recent) {
      if (this.#recentSize + batch.size <= LIMITS.streamPageBytes) break;
      this.#recent.delete(oldest);
      this.#recentSize -= size;
    }
    this.#recent.set(cursor, batch);
    this.#recentSize += batch.size;
  }
}
