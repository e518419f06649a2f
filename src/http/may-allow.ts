/**
 * `may_allow` is the one field of a request that depends on who asks. Reads and events are shared among callers, and
 * have the value for a token with no person. It is set for any other caller on the way out.
 */
import type { InboxRequest } from "../contract/mod.ts";
import { whyNoConsent } from "../inbox/consenters.ts";
import { canSee, type Principal, subjectOf } from "../policy/access.ts";
import type { LoggedEvent } from "../store/events.ts";
import { findPendingConsent } from "../store/subjects.ts";
import type { Services } from "./route.ts";

type Shown = Pick<InboxRequest, "id" | "status" | "may_allow">;

/** The fields of a reply or a frame that may be or hold requests. */
const HOLDERS = ["items", "open_requests"];
/** An event's own fields come first, and hold nobody's text. */
const EVENT_START = /^(\{[^{]{0,300}"data":\{"request":\{"id":"(\w+)","may_allow":)(true|false)/;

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

export class MayAllow {
  readonly #answers: boolean;

  constructor(private readonly services: Services, private readonly who: Principal) {
    this.#answers = ["admin", "inbox", "member"].includes(who.scope);
  }

  /** `value` itself where nothing in it differs for this caller. */
  async inReply<T extends object>(value: T): Promise<T> {
    if (this.#isUsual) return value;
    const ids: string[] = [];
    mapRequests(value, (request) => (request.status === "pending" && ids.push(request.id), request));
    if (ids.length === 0) return value;
    const allowed = await this.#allowedOf(ids);
    return mapRequests(value, (request) => ({ ...request, may_allow: allowed.has(request.id) })) as T;
  }

  /** By the requests as they are now. `events` themselves where nothing in them differs for this caller. */
  async inEvents(events: LoggedEvent[]): Promise<LoggedEvent[]> {
    if (this.#isUsual) return events;
    const starts = events.map(({ type, body }) => /^request_(opened|updated)/.test(type) && EVENT_START.exec(body));
    const ids = starts.flatMap((start) => start ? start[2]! : []);
    if (ids.length === 0) return events;
    const allowed = await this.#allowedOf(ids);
    return events.map((event, at) => {
      const start = starts[at];
      return start ? { ...event, body: start[1]! + allowed.has(start[2]!) + event.body.slice(start[0].length) } : event;
    });
  }

  get #isUsual(): boolean {
    return this.#answers && this.who.person === null;
  }

  async #allowedOf(ids: string[]): Promise<Set<string>> {
    if (!this.#answers) return new Set();
    const { who, services: { store, inbox } } = this;
    const person = { id: who.person_id!, name: who.person!, inboxes: who.inboxes };
    const answerer = { person, isAdmin: who.scope === "admin" };
    const rows = await store.read((db) => findPendingConsent(db, ids));
    const { approvers } = inbox.policy.current;
    const allowed = rows.filter((row) => canSee(who, subjectOf(row)) && !whyNoConsent(row, answerer, approvers));
    return new Set(allowed.map(({ id }) => id));
  }
}
