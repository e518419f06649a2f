import { type Actor, type HistoryItem, type HistoryQuery, LIMITS, type Page, Problem } from "../contract/mod.ts";
import { canSee, inboxNames, type Principal } from "../policy/access.ts";
import { rangeOf } from "../store/audit-search.ts";
import { type DecisionFilter, newestWindow, type PastDecision, readDecisions } from "../store/decisions.ts";
import type { Store } from "../store/store.ts";
import { letOthersRun } from "../support/pace.ts";
import { historyItem } from "../inbox/history/item.ts";
import { outcomeOf } from "../inbox/history/outcome.ts";

const BATCH = 100;
/** A page that has looked for this long ends early, so that its reader can show what has been found. */
const SEARCH_MS = 300;

function leaves(value: unknown): unknown[] {
  return value && typeof value === "object" ? Object.values(value).flatMap(leaves) : [value];
}

function hasWords(words: string[], item: HistoryItem, request: PastDecision["request"]): boolean {
  if (words.length === 0) return true;
  const { title, tool, command, folder, proposed_arguments, answers, asker, reason, by, votes } = item;
  const names = [by, request?.requested_by, ...votes.map((it) => it.by)].map((it) => [it?.name, it?.person]);
  const asked = [title, tool, command, folder, item.arguments, proposed_arguments, request?.body, request?.context];
  const text = leaves([asked, answers, asker, reason, names]).join("\n").toLowerCase();
  return words.every((word) => text.includes(word));
}

function matches(item: HistoryItem, { result, outcome, kind, deciderId }: DecisionFilter): boolean {
  const isDecider = (actor: Actor | null): boolean => actor?.person_id === deciderId || actor?.id === deciderId;
  const results = result === "unanswered" ? ["expired", "cancelled"] : [result ?? item.result];
  return results.includes(item.result) && (!outcome || item.outcome === outcome) && (!kind || item.kind === kind) &&
    (!deciderId || isDecider(item.by) || item.votes.some(({ by }) => isDecider(by)));
}

async function* itemsAmong(
  store: Store,
  seqs: number[],
  filter: DecisionFilter,
  who: Principal,
): AsyncGenerator<HistoryItem> {
  for (let at = 0; at < seqs.length; at += BATCH) {
    if (at > 0) await letOthersRun();
    for (const past of await store.read((db) => readDecisions(db, seqs.slice(at, at + BATCH)))) {
      // The log is also read by those who could once see a request.
      const isSeen = past.request && canSee(who, { ...past.request, confined: false, filedBy: past.request.filed_by });
      const request = isSeen ? past.request : undefined;
      const item = { ...historyItem({ ...past, request }), outcome: outcomeOf(past, store.database.now()) };
      if (matches(item, filter) && hasWords(filter.words, item, request)) yield item;
    }
  }
}

/** The last decided first. A page may be short, or empty, and still have a cursor. */
export async function listHistory(store: Store, query: HistoryQuery, who: Principal): Promise<Page<HistoryItem>> {
  if (query.result === "unasked" && who.scope === "inbox") {
    throw new Problem(
      403,
      "forbidden",
      "A token of scope inbox reads only requests, and not the calls that needed none.",
    );
  }
  const filter: DecisionFilter = {
    ...query,
    words: query.search?.toLowerCase().match(/\S+/g) ?? [],
    deciderId: query.by && (who.person_id ?? who.id),
    readers: inboxNames(who),
  };
  const range = await store.read((db) => rangeOf(db, { ...query, order: "desc" }));
  const items: HistoryItem[] = [];
  const began = performance.now();
  let bytes = 0;
  while (range) {
    const { seqs, reach } = await store.read((db) => newestWindow(db, filter, range));
    for await (const item of itemsAmong(store, seqs, filter, who)) {
      bytes += new TextEncoder().encode(JSON.stringify(item)).length;
      const isFull = items.length === query.limit || (items.length > 0 && bytes > LIMITS.listBytes);
      if (isFull) return { items, next_cursor: String(items.at(-1)!.seq) };
      items.push(item);
    }
    if (reach === null) break;
    if (performance.now() - began > SEARCH_MS) return { items, next_cursor: String(reach) };
    range.last = reach - 1;
    await letOthersRun();
  }
  return { items, next_cursor: null };
}
