/**
 * Reads and events are shared among callers, and are as a token with no person sees them. What differs for another
 * caller is changed here, on the way out: `may_allow`, and all that a session's user is not to see.
 */
import { type EventType, type InboxRequest, Problem } from "../contract/mod.ts";
import { whyNoConsent } from "../inbox/consenters.ts";
import { isForUsers } from "../inbox/end-user.ts";
import { canSee, type Principal, subjectOf } from "../policy/access.ts";
import type { LoggedEvent } from "../store/events.ts";
import { findPendingConsent } from "../store/subjects.ts";
import type { Services } from "./route.ts";
import { eventFor, PLAIN_EVENTS, replyFor, requestFor } from "./user-view.ts";

type Shown = Pick<InboxRequest, "id" | "status" | "may_allow">;

/** The fields of a reply or a frame that may be or hold requests. */
const HOLDERS = ["items", "open_requests"];
/** An event's own fields come first, and hold nobody's text. */
const EVENT_START = /^(\{[^{]{0,300}"data":\{"request":\{"id":"(\w+)","may_allow":)(true|false)/;

/** Whether it is an event of a request that waits only for a session's user. */
export function isUsersEvent({ body }: LoggedEvent): boolean {
  const start = EVENT_START.exec(body);
  return start !== null && body.startsWith(',"for_user":true', start[0].length);
}

function isRequest(value: object): value is Shown {
  return "may_allow" in value;
}

function mapRequests(value: object, map: (request: Shown) => Shown): object {
  if (isRequest(value)) return map(value);
  const held = HOLDERS.filter((name) => Array.isArray(Reflect.get(value, name)));
  if (held.length === 0) return value;
  const mapped = held.map((name) => [name, Reflect.get(value, name).map((it: object) => mapRequests(Object(it), map))]);
  return { ...value, ...Object.fromEntries(mapped) };
}

export class Audience {
  readonly #answers: boolean;

  constructor(private readonly services: Services, private readonly who: Principal) {
    this.#answers = ["admin", "inbox", "member"].includes(who.scope);
  }

  /** `value` itself where nothing in it differs for this caller. */
  async inReply<T extends object>(value: T): Promise<T> {
    if (this.#isUsual) return value;
    if (this.who.scope === "session") return replyFor(value) as T;
    const ids: string[] = [];
    mapRequests(value, (request) => (request.status === "pending" && ids.push(request.id), request));
    if (ids.length === 0) return value;
    const allowed = await this.#allowedOf(ids);
    return mapRequests(value, (request) => ({ ...request, may_allow: allowed.has(request.id) })) as T;
  }

  /** By the requests as they are now. `events` themselves where nothing in them differs for this caller. */
  async inEvents(events: LoggedEvent[]): Promise<LoggedEvent[]> {
    if (this.#isUsual) return events;
    if (this.who.scope === "session") {
      return events.map((event) =>
        PLAIN_EVENTS.has(event.type as EventType)
          ? event
          : { ...event, body: JSON.stringify(eventFor(JSON.parse(event.body))) }
      );
    }
    const starts = events.map(({ type, body }) => /^request_(opened|updated)/.test(type) && EVENT_START.exec(body));
    const ids = starts.flatMap((start) => start ? start[2]! : []);
    if (ids.length === 0) return events;
    const allowed = await this.#allowedOf(ids);
    return events.map((event, at) => {
      const start = starts[at];
      return start ? { ...event, body: start[1]! + allowed.has(start[2]!) + event.body.slice(start[0].length) } : event;
    });
  }

  /** A refusal may name who answered first, or what is wrong with the server's model. */
  inProblem(problem: Problem): Problem {
    if (this.who.scope !== "session") return problem;
    const { status, code, extra: { request, field } } = problem;
    if (request) {
      return new Problem(status, code, "The request is closed.", { request: requestFor(request as InboxRequest) });
    }
    const isOperators = field === "model" || code === "not_an_approver" || code === "database_unavailable";
    return isOperators ? new Problem(status, code, "This cannot be done now.") : problem;
  }

  get #isUsual(): boolean {
    return this.#answers && this.who.person === null;
  }

  async #allowedOf(ids: string[]): Promise<Set<string>> {
    const { who, services: { store, inbox } } = this;
    if (!this.#answers && !who.sessions) return new Set();
    const person = { id: who.person_id!, name: who.person!, inboxes: who.inboxes };
    const answerer = { person, isAdmin: who.scope === "admin" };
    const rows = await store.read((db) => findPendingConsent(db, ids));
    const { approvers } = inbox.policy.current;
    const allowed = rows.filter((row) => canSee(who, subjectOf(row)))
      .filter((row) =>
        who.sessions ? isForUsers(row.kind, row.routing !== null) : !whyNoConsent(row, answerer, approvers)
      );
    return new Set(allowed.map(({ id }) => id));
  }
}
