/** What becomes of the requests of a restored backup. */
import { LIMITS } from "../contract/mod.ts";
import { loadBlobs } from "../store/blob-reader.ts";
import type { Change } from "../store/change.ts";
import type { StoredRequest } from "../store/rows.ts";
import { isRevoked } from "../store/tokens.ts";
import { headAndTail } from "../support/text.ts";
import { auditRequest } from "./audit.ts";
import { byRule, isUnusedYes } from "./close.ts";
import { hasLapsed } from "./expiry.ts";
import type { Ask } from "./ask.ts";
import { shorterValidity } from "./quorum.ts";
import { firstRouting, setApproverTimers } from "./routing.ts";

/**
 * An asker that needs no claim leaves each of its yeses unused for ever, and those of years would flood the inbox. So
 * an older one is asked again only when somebody comes to use it.
 */
const RECENT_MS = 7 * 86_400_000;

/** The card shows what was asked, so a person must be told if the yes that is taken away was to something else. */
async function earlierEdit({ db }: Change, { answer }: StoredRequest, when: string): Promise<string | null> {
  if (!answer?.arguments) return null;
  const edit = headAndTail(
    JSON.stringify(await loadBlobs(db, answer.arguments)),
    LIMITS.explanationChars,
  );
  return `${when} it was allowed with its arguments changed to ${edit}. Edit it again to keep that.`;
}

/**
 * Makes an allowed outside request pending again, under its own id and key, and with its whole time limit. `stricter`
 * is what the policy now asks, if that and not a restore is why.
 */
export async function askAgain(change: Change, request: StoredRequest, stricter?: Ask): Promise<void> {
  const { expires_at, created_at, redactions } = request;
  const routing = stricter?.required ?? request.routing;
  const edit = await earlierEdit(change, request, stricter ? "Under an earlier policy" : "Before the restore");
  const patch = {
    status: "pending",
    reason: edit ?? (stricter ?? request).reason,
    rule: (stricter ?? request).rule ?? null,
    valid_ms: shorterValidity(request, routing) ?? request.valid_ms,
    answer: null,
    resolved_by: null,
    surface: null,
    closed_at: null,
    expires_at: expires_at && change.now + expires_at - created_at,
    votes: [],
    ...routing && await firstRouting(change, request, routing, !stricter?.required),
    redactions: redactions && { arguments: redactions.arguments },
    restored_from: request.restored_from,
    restored_yes: 0,
  } satisfies Partial<StoredRequest>;
  const reopened = change.updateRequest("request_opened", request, patch);
  if (patch.expires_at !== null) await change.setTimer("request_expiry", request.id, patch.expires_at);
  if (routing) await setApproverTimers(change, request.id, routing);
  const { by: actor, surface } = byRule(stricter ? "config" : "restore");
  auditRequest(change, reopened, { type: "request_opened", actor, surface, reason: request.summary });
}

/** Makes a pending request say that it may have been done since `from`, and takes its votes or its unused yes away. */
export async function markRestored(change: Change, id: string, from: number): Promise<void> {
  const request = await change.requests.get(id);
  if (request.restored_from === from) return;
  if (request.status === "pending") {
    return void change.updateRequest("request_updated", request, { restored_from: from, votes: [] });
  }
  if (!isUnusedYes(request)) return;
  const isUsable = !hasLapsed(request, from) && !await isRevoked(change.db, request.filed_by!, change.now);
  if (isUsable && request.closed_at! > from - RECENT_MS) await askAgain(change, { ...request, restored_from: from });
  else change.requests.update(request, { restored_from: from, restored_yes: 1 });
}
