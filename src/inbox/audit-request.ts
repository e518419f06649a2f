/** What the entry that closes a request keeps of it: what people were shown, and how each of them voted. */
import { type AuditRequest, LIMITS } from "../contract/mod.ts";
import { loadBlobs } from "../store/blob-reader.ts";
import type { Change } from "../store/change.ts";
import type { StoredRequest, StoredRequestOf } from "../store/rows.ts";
import { sha256 } from "../support/ids.ts";

function hashOf(text: string | null | undefined): string | undefined {
  return typeof text === "string" ? sha256(text) : undefined;
}

/** Content that is too large for an entry is kept as the SHA-256 of its bytes. A new kind of it belongs here. */
async function contentHashes({ db }: Change, request: StoredRequestOf<"approval">): Promise<Partial<AuditRequest>> {
  const { body, attachments, detail: { diff, scripts } } = request;
  return {
    body_sha256: hashOf(body),
    diff_sha256: hashOf(await loadBlobs(db, diff)),
    attachments: attachments?.map(({ name, bytes, sha256 }) => ({ name, bytes, sha256 })),
    scripts: scripts?.length ? scripts : undefined,
  };
}

export async function describeClosed(change: Change, closed: StoredRequest): Promise<AuditRequest> {
  const request = closed as StoredRequestOf<"approval">;
  const { summary: title, status, origin, routing, votes, detail: { command, cwd } } = request;
  const isAgentsCommand = command !== undefined && origin !== "outside";
  return {
    title,
    command: command?.slice(0, LIMITS.auditChars),
    command_sha256: command && command.length > LIMITS.auditChars ? sha256(command) : undefined,
    folder: cwd ?? (isAgentsCommand ? change.session.workspace : undefined),
    // Requests are cancelled and expire in batches, which must not read megabytes for each.
    ...status === "resolved" && await contentHashes(change, request),
    ...routing && { quorum: routing.quorum },
    ...votes.length > 0 && { votes: votes.map(({ by, decision, at }) => ({ by, decision, at })) },
  };
}
