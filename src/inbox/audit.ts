/** What goes into the audit log. Each entry is added to the change that it tells of, and is committed with it. */
import type { AuditDecision, AuditEntry, AuditQuery, Page } from "../contract/mod.ts";
import { readersOf } from "../store/addresses.ts";
import { pageAudit, shownEntry } from "../store/audit-search.ts";
import type { NewAuditEntry } from "../store/audit.ts";
import { isRef } from "../store/blob-format.ts";
import type { Change } from "../store/change.ts";
import { mapPage } from "../store/paging.ts";
import type { StoredRequest, StoredRequestOf } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { auditedRequest } from "./audit-call.ts";
import { describeClosed } from "./audit-request.ts";

/** An entry about the change's session, which its owner may read. Its actor is the change's, unless it names one. */
export function audit(change: Change, entry: NewAuditEntry): void {
  const { id: session_id, owner } = change.session;
  const readers = readersOf(owner, [...entry.readers ?? []]);
  const isDecision = entry.decision || entry.type === "request_routed" || entry.type === "request_claimed";
  const policy = isDecision ? change.policyHash : null;
  change.auditEntries.push({ actor: change.actor, ...entry, session_id, readers, policy });
}

/** What was asked for. An outside request without arguments may say that only by the command or file on its card. */
function askedIn({ origin, kind, arguments: given, detail }: StoredRequest): StoredRequest["arguments"] {
  if (origin !== "outside" || kind !== "approval" || Object.keys(given).length > 0) return given;
  const { grant: _grant, diff, ...shown } = detail as StoredRequestOf<"approval">["detail"];
  return { ...shown, ...diff && { diff: isRef(diff) ? { sha256: diff.hash } : diff } };
}

/** An entry about a request, which those to whom it is addressed may read too. */
export function auditRequest(change: Change, request: StoredRequest, entry: NewAuditEntry): void {
  const { id: request_id, tool, rule, addressees: readers } = request;
  audit(change, { request_id, tool, rule, readers, ...entry, arguments: entry.arguments ?? askedIn(request) });
}

function decisionOf({ status, answer }: StoredRequest): AuditDecision {
  return status === "resolved" ? answer?.decision ?? "answered" : status as "expired" | "cancelled";
}

/** The arguments are those that were allowed, so they are the person's edit if there is one. */
export function auditClosing(change: Change, closed: StoredRequest): void {
  const { answer, resolved_by, surface } = closed;
  auditRequest(change, closed, {
    type: "request_closed",
    actor: resolved_by ?? change.actor,
    arguments: answer?.arguments,
    decision: decisionOf(closed),
    reason: answer?.reason,
    surface,
    request: () => describeClosed(change, closed),
    ...closed.kind === "approval" && { call: auditedRequest(change, closed) },
  });
}

/** `readers` are a person and their groups, or null for a caller who may read every entry. */
export async function listAudit(store: Store, query: AuditQuery, readers: string[] | null): Promise<Page<AuditEntry>> {
  const page = await store.read((db) => pageAudit(db, query, readers));
  return mapPage(page, (row) => {
    const entry = shownEntry(row);
    if (!readers || !entry.call?.metadata) return entry;
    // An approver reads the entries of a session that they cannot see.
    return { ...entry, call: { ...entry.call, metadata: undefined, salt: undefined, withheld: true as const } };
  });
}
