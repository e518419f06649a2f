import type { UpdateCause } from "../contract/mod.ts";
import type { Change } from "../store/change.ts";
import { nextInboxSeq, updateRequest } from "../store/requests.ts";
import type { RequestRow, StoredRequest } from "../store/rows.ts";

/** Changes a request in a way that leaves its status as it is, and tells of that with `request_updated`. */
export async function amendRequest(
  change: Change,
  request: StoredRequest,
  patch: Partial<Omit<RequestRow, "status" | "arguments" | "detail">>,
  cause?: UpdateCause,
): Promise<StoredRequest> {
  const versioned = { ...patch, version: await nextInboxSeq(change.db) };
  await updateRequest(change.db, request, versioned);
  const amended = { ...request, ...versioned };
  change.emitForRequest("request_updated", amended, cause);
  return amended;
}
