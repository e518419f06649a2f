import { LIMITS } from "../../contract/mod.ts";
import type { HistoryEntry } from "../../store/history.ts";
import type { CallRow } from "../../store/rows.ts";

/** The result of each call of a reply that was cut off. */
export const CUT_OFF = "Not run: your reply was cut off at its length limit. Send less at a time: " +
  "make fewer calls, or write a long file in several parts.";

/** A loop may go round several replies, as in: edit, test, undo, test. */
const LONGEST_LOOP = 4;
const WARN_AT = 3;

function sameCall(a: CallRow, b: CallRow): boolean {
  if (a.name !== b.name || a.result !== b.result) return false;
  // A person who answers each time is watching, and can stop it.
  if (a.decisions.some(({ by, decision, request_id }) => request_id && decision === "allow" && by.kind === "user")) {
    return false;
  }
  return a.result === CUT_OFF || JSON.stringify(a.arguments) === JSON.stringify(b.arguments);
}

function sameStep({ calls, message }: HistoryEntry, other: HistoryEntry | undefined): boolean {
  if (calls.length === 0 || other?.message.turn_id !== message.turn_id || other.calls.length !== calls.length) {
    return false;
  }
  return calls.every((call, at) => sameCall(call, other.calls[at]!));
}

/** For each entry, how many times in a row the model has by then made the same calls and had the same results. */
export function countRepeats(history: HistoryEntry[]): number[] {
  const counts = history.map(() => 1);
  for (let length = 1; length <= LONGEST_LOOP; length++) {
    let matched = 0;
    for (const [at, entry] of history.entries()) {
      matched = sameStep(entry, history[at - length]) ? matched + 1 : 0;
      counts[at] = Math.max(counts[at]!, 1 + Math.floor(matched / length));
    }
  }
  return counts;
}

/** `history`, with a warning after each result that the model has had too often. The stored results stay as they are. */
export function withWarnings(history: HistoryEntry[], counts: number[]): HistoryEntry[] {
  return history.map((entry, at) => {
    if ((counts[at] ?? 1) < WARN_AT) return entry;
    const last = entry.calls.at(-1)!;
    const warning = `[You have repeated the same call ${counts[at]} times, with the same result. Do something else, ` +
      `or tell the user what is in the way. At ${LIMITS.repeatedCalls} times the turn is stopped.]`;
    return { ...entry, calls: entry.calls.with(-1, { ...last, result: `${last.result}\n\n${warning}` }) };
  });
}
