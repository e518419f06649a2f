import {
  type Attachment,
  type Detail,
  type InboxRequest,
  LIMITS,
  type NewRequest,
  Problem,
  toQuestion,
} from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import { findClaimedKey } from "../../store/claimed-keys.ts";
import { keepFiles } from "../../store/files.ts";
import { earlierUse, type IdempotencyKey, useKey } from "../../store/idempotency.ts";
import { countPendingOf, findByKey, freeKey, guardFiling } from "../../store/outside.ts";
import { getStoredRequest, isWhole, type ListedRequest, loadContent } from "../../store/requests.ts";
import type {
  ClaimedKeyRow,
  OutsideFields,
  RequestRow,
  RequestSource,
  RequiredApprovers,
  StoredRequest,
} from "../../store/rows.ts";
import type { Db } from "../../store/schema.ts";
import { requestView } from "../../store/views.ts";
import { jsonHash } from "../../support/ids.ts";
import { checkArguments } from "../arguments.ts";
import { filesNamed } from "../files/attach.ts";
import type { Inbox } from "../inbox.ts";
import { checkFormSchema } from "../kinds/form.ts";
import { newRequest, openRequest, storeDecided } from "../open.ts";
import { type Ask } from "../ask.ts";
import { redactArguments } from "../redact.ts";
import { checkNames } from "../routing.ts";
import { checkedCallbackUrl } from "./callback-url.ts";
import { keyReused } from "./key-reused.ts";
import { changeThread, type Filer } from "./thread.ts";

export interface Filed {
  id: string;
  /** Whether an earlier use of its key made it. */
  isRepeat: boolean;
  /** The request as it was opened. It is left out if it is a repeat, or has large content. */
  opened?: InboxRequest;
}

type Hashes = Pick<OutsideFields, "key_hash" | "content_hash">;

/** Undoes the change of a filing that lost a race with its own repeat, and so the thread that it may have made. */
class Repeated extends Error {
  constructor(readonly id: string) {
    super();
  }
}

function askOf(request: NewRequest): Ask {
  const { kind = "approval", title, body, body_format, valid_seconds, detail, questions, schema } = request;
  const common = {
    kind,
    title,
    body,
    bodyFormat: body_format,
    validSeconds: valid_seconds,
    reason: null,
  };
  if (questions) return { ...common, detail: { questions: questions.map(toQuestion) } };
  return { ...common, detail: schema ? { schema } : { grant: null, ...detail } };
}

/**
 * How the body is drawn is no part of what is asked. Nor are the scripts' hashes: a job whose script has changed since
 * it ran must still find that it has run. The `callback_url` is, or a repeat with another would wait there in vain.
 * A file counts by its name and content, since a job that is run again uploads it again.
 */
function hashesOf({ tokenId }: Filer, request: NewRequest, files: Attachment[] | null): Hashes {
  const { key, kind = "approval", body_format: _format, attachments: _ids, detail, ...content } = request;
  if (key === undefined) return { key_hash: null, content_hash: null };
  const attachments = files?.map(({ name, sha256 }) => [name, sha256]);
  const asked = { kind, ...content, attachments, detail: detail && { ...detail, scripts: undefined } };
  return { key_hash: jsonHash([tokenId, key]), content_hash: jsonHash(asked) };
}

/** For the key of a claimed request that has been deleted. The reply's request is put together from what is left. */
function keyTaken({ request }: ClaimedKeyRow, source: RequestSource, ask: Ask): Problem {
  const row = { ...newRequest(source, ask, 0, 0), ...request, status: "resolved", answer: { decision: "allow" } };
  const detail = `This key was used for ${request.id}, which was allowed and claimed. An approval is good for one use.`;
  const shown = requestView(row as RequestRow, { title: null, workspace: "", owner_name: null });
  return new Problem(409, "already_claimed", detail, { request: shown });
}

/** The id of the request that this one repeats, by its `key` or its Idempotency-Key. */
async function findEarlier(
  db: Db,
  hashes: Hashes,
  retryKey: IdempotencyKey | undefined,
  refusal: (id: string, earlier: ListedRequest) => Problem,
): Promise<string | undefined> {
  const earlier = hashes.key_hash ? await findByKey(db, hashes.key_hash) : undefined;
  if (earlier && earlier.content_hash !== hashes.content_hash) {
    throw refusal(earlier.id, await loadContent(db, await getStoredRequest(db, earlier.id)));
  }
  return earlier?.id ?? (retryKey && await earlierUse(db, retryKey));
}

async function requireRoom({ db }: Change, { tokenId }: Filer): Promise<void> {
  if (await countPendingOf(db, tokenId) < LIMITS.filedPerToken) return;
  throw new Problem(
    429,
    "too_many_requests",
    `This token has ${LIMITS.filedPerToken} pending requests, which is the limit. Withdraw some, or wait for answers.`,
  );
}

function approversNamedIn({ to, quorum = 1 }: NewRequest): RequiredApprovers | null {
  return to ? { to, quorum, allow_requester: false, asked_quorum: quorum } : null;
}

/** Opens a request, and its thread if that is new, in one commit. `timeoutSeconds` applies unless it has its own. */
export async function fileRequest(
  { store, redactor, examine }: Inbox,
  filer: Filer,
  request: NewRequest,
  timeoutSeconds: number,
  retryKey?: IdempotencyKey,
): Promise<Filed> {
  const { kind = "approval", tool = "", arguments: given = {} } = request;
  checkArguments(given);
  const callback_url = request.callback_url === undefined
    ? null
    : checkedCallbackUrl(request.callback_url, filer.callbackPrefix);
  const findFiles = (db: Db): Promise<Attachment[]> => filesNamed(db, filer.tokenId, request.attachments!);
  const attachments = request.attachments?.length ? await store.peek(findFiles) : null;
  const hashes = hashesOf(filer, request, attachments);
  const refusal = (id: string, earlier?: ListedRequest): Problem => keyReused(id, earlier, request, attachments);
  const known = (hashes.key_hash || retryKey) && await store.peek((db) => findEarlier(db, hashes, retryKey, refusal));
  if (known) return { id: known, isRepeat: true };
  const { value, redactions } = redactArguments(redactor, given);
  if (request.schema) await checkFormSchema(request.schema);

  const source = {
    origin: "outside",
    turn_id: "",
    tool_call_id: "",
    tool: redactor.redact(tool),
    arguments: value,
    redactions: redactions.length > 0 ? { arguments: redactions } : null,
    filed_by: filer.tokenId,
    requested_by: filer.actor,
    on_behalf_of: request.on_behalf_of ?? null,
    metadata: request.metadata ?? null,
    callback_url,
    attachments,
    ...hashes,
  } as const;
  const ask = { ...askOf(request), addressees: filer.addressees };
  const named = approversNamedIn(request);
  const judge = await examine({ ...source, tool, kind, session_id: "", detail: ask.detail as Detail, routing: named });
  const seconds = request.timeout_seconds ?? timeoutSeconds;
  const storeRequest = async (change: Change): Promise<StoredRequest> => {
    const verdict = judge();
    if (verdict && verdict.kind !== "ask") return await storeDecided(change, source, ask, seconds, verdict);
    const { required, rule, reason = null } = verdict?.ask ?? {};
    if (named && !required) await checkNames(change.db, named.to);
    return await openRequest(change, source, { ...ask, rule, reason, required: required ?? named }, seconds);
  };
  const explainConflict = async (change: Change): Promise<void> => {
    const raced = await findEarlier(change.db, hashes, retryKey, refusal);
    if (raced) throw new Repeated(raced);
    if (hashes.key_hash) {
      await freeKey(change.db, hashes.key_hash);
      const claimed = await findClaimedKey(change.db, hashes.key_hash);
      if (claimed && claimed.content_hash !== hashes.content_hash) throw refusal(claimed.request.id);
      if (claimed) throw keyTaken(claimed, source, ask);
    }
    if (attachments) await findFiles(change.db);
    await requireRoom(change, filer);
  };
  try {
    return await changeThread(store, filer, request.thread, async (change) => {
      // A token's requests are in many threads, so it is the commit that keeps their keys unique and their count exact.
      change.lastWrites.push(() => guardFiling(change.db, filer.tokenId, LIMITS.filedPerToken, hashes.key_hash));
      if (change.isRetry) await explainConflict(change);
      const stored = await storeRequest(change);
      const use = { request_id: stored.id, session_id: stored.session_id };
      if (attachments) await keepFiles(change.db, attachments.map(({ id }) => ({ file_id: id, ...use })), change.now);
      await useKey(change.db, retryKey, stored.id, change.now);
      const opened = isWhole(stored) ? requestView(stored, change.log) : undefined;
      return { id: stored.id, isRepeat: false, opened };
    });
  } catch (error) {
    if (error instanceof Repeated) return { id: error.id, isRepeat: true };
    throw error;
  }
}
