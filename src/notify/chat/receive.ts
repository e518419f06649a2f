/** Turns what somebody did in a chat into an answer. */
import { isDeepStrictEqual } from "node:util";
import type { Values } from "../../contract/cards/mod.ts";
import { Answer, type InboxRequest, invalid, LIMITS, Problem, validate } from "../../contract/mod.ts";
import type { Decider } from "../../inbox/close.ts";
import type { Inbox } from "../../inbox/inbox.ts";
import { alreadyClosed, resolveRequest } from "../../inbox/resolve.ts";
import { canSee, LOG_IN_AGAIN, stillCounts, subjectOf } from "../../policy/access.ts";
import { findChatMessage, peopleAt } from "../../store/chat.ts";
import { getRequest } from "../../store/requests.ts";
import type { ChatMessageRow, PersonRow } from "../../store/rows.ts";
import type { Db } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { findRequestAccess } from "../../store/subjects.ts";
import { requestView } from "../../store/views.ts";
import { sleep } from "../../support/clock.ts";
import { jsonHash } from "../../support/ids.ts";
import type { Format, Incoming, Notice } from "./channel.ts";
import { linkAccount, linkCodeIn } from "./link.ts";
import { type Layout, layOut, progressOf } from "./message.ts";

export type Given = { choice: string; reason?: string } | { text: string } | { values: Values };

const REF_WAIT_MS = 2000;
const REF_LOOK_MS = 100;

function refusal(detail: string): Problem {
  return new Problem(403, "forbidden", detail);
}

const HOW_TO_LINK =
  'This account is linked to nobody. Send this bot the code that "holdpoint people link NAME" prints.';

/** Who answers `row` from the account `user`. Their access is checked at each press, since it may have ended. */
export async function answererOf(db: Db, format: Format, row: ChatMessageRow, user: string): Promise<PersonRow> {
  const people = await peopleAt(db, format.addressField, user);
  if (people.length === 0) throw refusal(HOW_TO_LINK);
  const [person, another] = people.filter(({ id }) => row.person === null || row.person_id === id);
  if (another) throw refusal("This account is linked to several people, so it is not clear who is answering.");
  const [access] = await findRequestAccess(db, row.request_id);
  const viewer = person && { id: person.id, scope: "inbox" as const, person_id: person.id, inboxes: person.inboxes };
  if (!viewer || !access || !canSee(viewer, subjectOf(access))) throw refusal("This request is not yours to answer.");
  return person;
}

/** Only what the message offers is taken, whatever the press claims. */
function answerIn({ choices, reply, form }: Layout, given: Given): Answer | undefined {
  if ("values" in given) return form ? validate(Answer, form.answer(given.values)) : undefined;
  if ("choice" in given) {
    const answer = choices.find(({ id }) => id === given.choice)?.answer;
    return answer?.decision === "deny" && given.reason ? validate(Answer, { ...answer, reason: given.reason }) : answer;
  }
  if (given.text.length > LIMITS.answerChars) throw invalid("The reply", `is over ${LIMITS.answerChars} characters`);
  return reply?.answer(given.text);
}

/** Whether the person has given this answer on this surface, and it has not lapsed. */
function stands(request: InboxRequest, answer: Answer, { by: { person_id }, surface }: Decider): boolean {
  if (request.status === "pending") {
    return answer.decision === "allow" &&
      request.votes.some((it) => it.by.person_id === person_id && it.surface === surface);
  }
  return request.resolved_by?.person_id === person_id && request.surface === surface &&
    isDeepStrictEqual(request.answer, answer);
}

/**
 * Answers the request of a message, through the one resolve, and says what became of it. Or throws a Problem. Without
 * an `eventId`, a press cannot be told from its repeat, and counts as one for as long as its answer stands.
 */
export async function answerMessage(
  inbox: Inbox,
  format: Format,
  row: ChatMessageRow,
  { user, eventId }: { user: string; eventId?: string },
  given: Given,
): Promise<string> {
  const person = await inbox.store.read((db) => answererOf(db, format, row, user));
  if (!stillCounts(person, inbox.store.database.now())) throw refusal(LOG_IN_AGAIN);
  const { id: person_id, name } = person;
  const request = await inbox.store.read((db) => getRequest(db, row.request_id));
  const asked = requestView(request, request);
  const answer = answerIn(layOut(asked, format), given);
  if (!answer && request.status !== "pending") throw alreadyClosed(request);
  if (!answer) throw refusal("This request cannot be answered in that way. Use its buttons, or the web page.");
  const decider = { by: { kind: "user" as const, name, person: name, person_id }, surface: format.name };
  if (eventId === undefined && stands(asked, answer, decider)) return progressOf(asked)!;
  const press = [format.name, row.id, user, eventId ?? [given, request.version]];
  const key = { hash: jsonHash(press), body_hash: jsonHash(given) };
  return progressOf(await resolveRequest(inbox, request.id, answer, decider, key)) ?? "It is counted.";
}

/** The message that a reply is to. Its `ref` is stored just after it is sent, so a quick reply may have to wait. */
async function repliedMessage(store: Store, format: Format, ref: string): Promise<ChatMessageRow | undefined> {
  for (let waited = 0;; waited += REF_LOOK_MS) {
    const row = await store.read((db) => findChatMessage(db, format.name, "ref", ref));
    if (row || waited >= REF_WAIT_MS) return row;
    await sleep(REF_LOOK_MS);
  }
}

async function handle(inbox: Inbox, format: Format, incoming: Incoming): Promise<string> {
  const { store } = inbox;
  const answer = (row: ChatMessageRow | undefined, given: Given): Promise<string> => {
    if (!row) throw refusal("That message is about no request, or its request has been deleted.");
    return answerMessage(inbox, format, row, incoming, given);
  };
  if (incoming.type === "press") {
    const [, id = "", choice = ""] = /^(\w+):(\w+)$/.exec(incoming.data) ?? [];
    return await answer(await store.read((db) => findChatMessage(db, format.name, "id", id)), { choice });
  }
  const { text, repliesTo, user } = incoming;
  const [person] = await store.read((db) => peopleAt(db, format.addressField, user));
  if (person && repliesTo !== null) return await answer(await repliedMessage(store, format, repliesTo), { text });
  const code = linkCodeIn(text);
  if (code) return await linkAccount(store, format, user, code);
  if (!person) throw refusal(HOW_TO_LINK);
  throw refusal(`This account is linked to ${person.name}. To answer a request, press its button or reply to it.`);
}

export async function receive(inbox: Inbox, format: Format, incoming: Incoming): Promise<Notice> {
  try {
    return { text: await handle(inbox, format, incoming), isRefusal: false };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { text: error.message, isRefusal: true };
  }
}
