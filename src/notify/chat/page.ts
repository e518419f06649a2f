/** What a mail's link opens: one request, for one person. Only the POST of one of its forms answers. */
import { LIMITS, Problem } from "../../contract/mod.ts";
import { whyNoConsent } from "../../inbox/consenters.ts";
import { downloadAttachment } from "../../inbox/files/download.ts";
import type { Inbox } from "../../inbox/inbox.ts";
import { LOG_IN_AGAIN, stillCounts } from "../../policy/access.ts";
import { getRequest } from "../../store/requests.ts";
import type { ChatMessageRow } from "../../store/rows.ts";
import { findPendingConsent } from "../../store/subjects.ts";
import { requestView } from "../../store/views.ts";
import { jsonHash } from "../../support/ids.ts";
import type { Format } from "./channel.ts";
import { layOut } from "./message.ts";
import { endedPage, requestPage, seeOther, type Shown } from "./page-draw.ts";
import { valuesIn } from "./page-form.ts";
import { messageOfLink } from "./page-link.ts";
import { answererOf, answerMessage, type Given } from "./receive.ts";

const FORMAT: Format = {
  name: "email",
  addressField: "email",
  roomBeside: () => LIMITS.emailPageChars,
  sizeOf: (text) => text.length,
  buttons: Infinity,
  takesReplies: false,
  takesForms: true,
  offersAttachments: true,
};

export interface Visit {
  message: string;
  key: string;
  /** The id of an attachment, to be given in place of the page. */
  file?: string;
  /** Undefined if email is not configured, which ends every link. */
  publicUrl: string | undefined;
  /** For a POST. It is called only once the link has been found good. */
  readForm?(): Promise<URLSearchParams>;
}

async function readShown(inbox: Inbox, row: ChatMessageRow, { publicUrl, key }: Visit): Promise<Shown> {
  const { store, policy } = inbox;
  const person = await store.read((db) => answererOf(db, FORMAT, row, row.address));
  if (!stillCounts(person, store.database.now())) throw new Problem(403, "forbidden", LOG_IN_AGAIN);
  const stored = await store.read((db) => getRequest(db, row.request_id));
  const [pending] = await store.read((db) => findPendingConsent(db, [stored.id]));
  const request = requestView(stored, stored);
  return {
    person: person.name,
    request,
    version: stored.version,
    layout: layOut(request, FORMAT),
    noConsent: pending ? whyNoConsent(pending, { person, isAdmin: false }, policy.current.approvers) : null,
    key,
    inboxLink: `${publicUrl}/#/inbox/${request.id}`,
  };
}

function givenIn(posted: URLSearchParams, { layout: { form } }: Shown): Given {
  const choice = posted.get("choice") ?? "";
  if (form && choice === "form") return { values: valuesIn(posted, form.fields) };
  return { choice, reason: posted.get("reason")?.replaceAll("\r\n", "\n").trim() || undefined };
}

async function visitMessage(inbox: Inbox, row: ChatMessageRow, visit: Visit): Promise<Response> {
  const read = (): Promise<Shown> => readShown(inbox, row, visit);
  const shown = await read();
  if (visit.file) return await downloadAttachment(inbox.store, row.request_id, visit.file);
  if (!visit.readForm) return requestPage(shown);
  let posted: URLSearchParams | undefined;
  try {
    posted = await visit.readForm();
    const given = givenIn(posted, shown);
    // A double click counts once. With the version, a yes that has lapsed can be given again.
    const eventId = jsonHash([posted.get("version"), given]);
    await answerMessage(inbox, FORMAT, row, { user: row.address, eventId }, given);
    return seeOther(`?key=${visit.key}`);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return requestPage(await read(), { problem: error, posted });
  }
}

export async function visitPage(inbox: Inbox, visit: Visit): Promise<Response> {
  const row = visit.publicUrl && await messageOfLink(inbox.store, visit.message, visit.key);
  try {
    return row ? await visitMessage(inbox, row, visit) : endedPage(visit.publicUrl);
  } catch (error) {
    if (!(error instanceof Problem) || error.status >= 500) throw error;
    return endedPage(visit.publicUrl, error.message === LOG_IN_AGAIN ? LOG_IN_AGAIN : undefined);
  }
}
