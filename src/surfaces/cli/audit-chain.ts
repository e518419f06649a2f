/** Checks the entries of an audit log as they go by. It keeps only the last one's hash, and the entry after a gap. */
import type { AuditEntry, AuditHead, AuditTrim } from "../../contract/mod.ts";
import { follows, NO_HASH } from "../../support/audit-hash.ts";

export interface Fault {
  seq: number;
  kind: "changed" | "removed" | "put_in" | "cut_short" | "rewritten" | "unreadable";
  /** For entries that are missing, the last of them. */
  through?: number;
}

/** Retention leaves one gap, and one more each time that it overtakes a reader. */
const MOST_GAPS = 1000;

export class ChainCheck {
  count = 0;
  last: AuditHead = { seq: 0, hash: NO_HASH };
  /** The entry of retention that accounts for the latest gap. */
  trim: AuditEntry | null = null;
  #fault: Fault | null = null;
  /** The gaps that no entry of retention has accounted for yet, by the number of the last entry that they lack. */
  readonly #gaps = new Map<number, { from: number; next: AuditEntry }>();
  readonly #unseen: Set<AuditHead>;

  /** `heads` were taken earlier, and the log must have each. */
  constructor(heads: AuditHead[] = []) {
    this.#unseen = new Set(heads);
    this.#compare(this.last);
  }

  /** Whether no further entry can change which fault is the first. */
  get isSettled(): boolean {
    return this.#fault !== null && this.#gaps.size === 0 || this.#gaps.size > MOST_GAPS;
  }

  add(entry: AuditEntry): void {
    const { seq, hash } = entry;
    this.count++;
    if (!Number.isSafeInteger(seq)) return this.note({ seq: this.last.seq + 1, kind: "changed" });
    if (seq <= this.last.seq) return this.note({ seq, kind: "put_in" });
    if (seq > this.last.seq + 1) this.#gaps.set(seq - 1, { from: this.last.seq + 1, next: entry });
    else if (!follows(this.last.hash, entry)) this.note({ seq, kind: "changed" });
    if (entry.type === "audit_trimmed") this.#closeGap(entry);
    this.last = { seq, hash };
    this.#compare(this.last);
  }

  note(fault: Fault): void {
    if (!this.#fault || fault.seq < this.#fault.seq) this.#fault = fault;
  }

  /** The first fault, once all entries have been added. */
  finish(): Fault | null {
    for (const [through, { from }] of this.#gaps) this.note({ seq: from, kind: "removed", through });
    for (const { seq } of this.#unseen) {
      if (seq > this.last.seq) this.note({ seq: this.last.seq + 1, kind: "cut_short", through: seq });
    }
    return this.#fault;
  }

  /** In a log with no fault, false means that retention has removed the head's entry. */
  hasSeen(head: AuditHead): boolean {
    return !this.#unseen.has(head);
  }

  #closeGap(trim: AuditEntry): void {
    const { through_seq: seq, through_hash: hash } = (trim.arguments ?? {}) as AuditTrim;
    const gap = this.#gaps.get(seq);
    if (!gap) return;
    this.#gaps.delete(seq);
    this.trim = trim;
    if (!follows(hash, gap.next)) this.note({ seq: gap.next.seq, kind: "changed" });
    this.#compare({ seq, hash });
  }

  #compare({ seq, hash }: AuditHead): void {
    for (const head of this.#unseen) {
      if (head.seq !== seq) continue;
      this.#unseen.delete(head);
      if (head.hash !== hash) this.note({ seq, kind: "rewritten" });
    }
  }
}
