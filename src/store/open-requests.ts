/** The pending requests that are shown inside a session, a turn or a stream's first frame: as many as fit a reply. */
import { LIMITS } from "../contract/mod.ts";
import { wholeBytes } from "./blob-format.ts";
import { loadBlobs } from "./blob-reader.ts";
import { compiled } from "./compiled.ts";
import { positionsIn } from "./inboxes.ts";
import { Later } from "./later.ts";
import { fitting, ITEM_OVERHEAD_BYTES } from "./paging.ts";
import { getStoredRequests, type ListedRequest, REQUEST_BYTES, withLogs } from "./requests.ts";
import type { SessionRow } from "./rows.ts";
import type { Db } from "./schema.ts";

/** More than can fit, however small they are. */
const MOST_MEASURED = LIMITS.pageBytes / ITEM_OVERHEAD_BYTES + 1;

interface Measured {
  id: string;
  session_id: string;
  position: number;
  bytes: number;
}

/** Which requests fit. It is small, so it can be kept until they are needed. */
export interface Selection {
  requests: { id: string; bytes: number }[];
  bytes: number;
  /** The sessions that have more. */
  truncated: Set<string>;
}

function measurePending(db: Db) {
  return withLogs(db).select([
    "requests.id",
    "requests.session_id",
    "position",
    REQUEST_BYTES.as("bytes"),
  ])
    .where("requests.status", "=", "pending").orderBy("requests.position").limit(MOST_MEASURED);
}

/** They are sorted here, since the database would rather go through the whole inbox than sort. */
async function measureSessions(db: Db, ids: string[]): Promise<Measured[]> {
  const rows = await measurePending(db).where("requests.session_id", "in", ids).clearOrderBy()
    .orderBy("requests.session_id").orderBy("requests.position").execute();
  return rows.sort((a, b) => a.position - b.position);
}

const measureSession = compiled((db, id: string) => measurePending(db).where("requests.session_id", "=", id));

/** The oldest of each session, so that one session's large requests do not crowd out another's small ones. */
function select(measured: Measured[], room: number): Selection {
  const selection: Selection = { requests: [], bytes: 0, truncated: new Set() };
  for (const { id, session_id, bytes } of measured) {
    const total = selection.bytes + Number(bytes) + ITEM_OVERHEAD_BYTES;
    if (total > room) selection.truncated.add(session_id);
    if (selection.truncated.has(session_id)) continue;
    selection.requests.push({ id, bytes: total - selection.bytes });
    selection.bytes = total;
  }
  return selection;
}

/** `beside` are the rows that the same reply shows. */
export async function selectPending(db: Db, sessions: SessionRow[], beside: object[] = sessions): Promise<Selection> {
  const ids = sessions.filter(({ pending }) => pending > 0).map(({ id }) => id);
  let measured: Measured[] = [];
  if (ids.length === 1) measured = await measureSession(db, ids[0]!);
  if (ids.length > 1) measured = await measureSessions(db, ids);
  if (measured.length === 0) return select([], 0);

  const taken = wholeBytes(JSON.stringify(beside)) + (beside.length + 1) * ITEM_OVERHEAD_BYTES;
  const selection = select(measured, LIMITS.pageBytes - taken);
  // Any session may have more beyond those that were measured.
  return measured.length === MOST_MEASURED ? { ...selection, truncated: new Set(ids) } : selection;
}

/** The ids of as many of a session's pending requests as one commit may close, and whether it has more. */
export async function pendingBatch(db: Db, sessionId: string): Promise<{ ids: string[]; hasMore: boolean }> {
  const measured = await measurePending(db).where("requests.session_id", "=", sessionId).limit(LIMITS.batchRequests + 1)
    .execute();
  const batch = measured.slice(0, Math.min(LIMITS.batchRequests, fitting(measured, LIMITS.batchBytes)));
  return { ids: batch.map(({ id }) => id), hasMore: batch.length < measured.length };
}

/** Of the whole inbox, or of the inboxes of `names`. */
export async function selectAllPending(db: Db, names?: string[]): Promise<Selection> {
  const positions = names && await positionsIn(db, names, { status: "pending", limit: MOST_MEASURED });
  if (positions?.length === 0) return select([], 0);
  const pending = positions
    ? measurePending(db).where("requests.position", "in", positions)
    : measurePending(db).where("for_user", "=", 0);
  return select(await pending.execute(), LIMITS.pageBytes - ITEM_OVERHEAD_BYTES);
}

/** What closing a request changes, and what can follow that. */
const STILL_PENDING = {
  status: "pending",
  answer: null,
  resolved_by: null,
  surface: null,
  closed_at: null,
  voided: null,
  claimed_at: null,
  outcome: null,
} as const;

/** Those of them that still exist, oldest first. They are shown as pending, as they were when they were selected. */
export function readSelection({ requests, bytes }: Selection): Later<ListedRequest[]> {
  return new Later(bytes, async (db) => {
    const found: ListedRequest[] = [];
    for (const unread = [...requests]; unread.length > 0;) {
      const batch = unread.splice(0, fitting(unread, LIMITS.batchBytes));
      const rows = await getStoredRequests(db, batch.map(({ id }) => id));
      found.push(...await loadBlobs(db, rows.map((row) => ({ ...row, ...STILL_PENDING }))));
    }
    return found.sort((a, b) => a.position - b.position);
  });
}

/** The field that says that a list was cut. A whole list has none. */
export function truncatedField(isTruncated: boolean): { truncated?: true } {
  return isTruncated ? { truncated: true } : {};
}
