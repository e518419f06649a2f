import { failsAnyPrompt } from "../../models/model.ts";
import type { HistoryEntry } from "../../store/history.ts";
import type { Db } from "../../store/schema.ts";
import { getTurn } from "../../store/turns.ts";

/**
 * `history` without the images that a provider has refused and never accepted. One that is damaged or too large,
 * or that the model cannot read, would otherwise fail every later turn of its session.
 */
export async function withoutRefusedImages(db: Db, history: HistoryEntry[]): Promise<HistoryEntry[]> {
  const refused = new Set<HistoryEntry>();
  let unanswered: HistoryEntry[] = [];
  for (const [at, entry] of history.entries()) {
    const { role, session_id, turn_id } = entry.message;
    if (role !== "user") unanswered = [];
    else if (entry.images.length > 0) unanswered.push(entry);
    const next = history[at + 1]?.message;
    if (unanswered.length === 0 || !next || next.turn_id === turn_id) continue;
    const type = (await getTurn(db, session_id, turn_id)).error?.error_type;
    if (!type || failsAnyPrompt(type)) continue;
    for (const each of unanswered.splice(0)) refused.add(each);
  }
  return history.map((entry) => refused.has(entry) ? { ...entry, images: [] } : entry);
}
