/** Who may do what. Every route, stream, poll, ticket and push is decided here, by pure functions. */
import type { Actor, Answer, TokenScope } from "../contract/mod.ts";
import { BUILT_IN_TOOLS } from "../config/tool-names.ts";
import { isBackends, isForUsers } from "../inbox/end-user.ts";
import { ownInbox, readersOf } from "../store/addresses.ts";
import type { PersonRow, SessionRow, StoredRequest } from "../store/rows.ts";

/** Who asks. */
export interface Principal {
  /** The token's id. It is `admin` for the admin token in every process, even where the token's value differs. */
  id: string;
  name: string;
  scope: TokenScope;
  person: string | null;
  person_id: string | null;
  groups: string[];
  /** The inboxes of its person. */
  inboxes: string[];
  /** The tools that a token of scope service may run. */
  tools: string[];
  /** For a token of scope gateway: its servers, if it names any, and whether a member made it. */
  servers?: string[] | null;
  confined?: number;
  callback_prefix?: string | null;
  expires_at?: number | null;
  /** 1 for a product's backend: a token of scope service that makes sessions, and owns them as a person would. */
  sessions?: number;
  /** For a token of scope session. */
  user?: { session_id: string; name: string };
}

/** What access to a session or a request depends on. */
export interface Subject {
  sessionId?: string;
  /** The id of the person whose session it is. */
  owner: string | null;
  /** Whether the session is held to its owner's folders and to the sandbox. */
  confined: boolean;
  /** For a thread and its requests, the id of the token that filed them. */
  filedBy: string | null;
  /** For a request, the inboxes that it is in besides its owner's. */
  addressees: string[];
}

export function subjectOf(
  row: Pick<SessionRow, "owner" | "confined" | "filed_by"> & { session_id?: string; addressees?: string[] },
): Subject {
  const { owner, confined, filed_by, addressees = [] } = row;
  return { sessionId: row.session_id, owner, confined: Boolean(confined), filedBy: filed_by, addressees };
}

/** As much of a principal as says what it can see. */
type Viewer = Pick<Principal, "id" | "scope" | "person_id" | "inboxes" | "sessions" | "user">;

interface Rule {
  /** The scopes that may ask at all, besides admin. A backend may also ask all that a service may. */
  scopes: (TokenScope | "backend")[];
  /** What any other is told, if not what its own scope reaches. */
  needs?: string;
  /** What the route's `{id}` names. It is looked up, and is a 404 for a caller who cannot see it. */
  on?: "session" | "request";
  /** Why a caller who can see the subject is refused all the same, or null. */
  whyNot?(who: Principal, subject: Subject): string | null;
}

function whyNotChange(who: Principal, { confined, filedBy }: Subject): string | null {
  if (who.user) return null;
  if (filedBy !== null) return "This is a thread of outside requests, so a member can only read it.";
  return confined ? null : "An admin token made this session, and it is not confined, so a member can only read it.";
}

function whyNotFiler(who: Principal, { filedBy }: Subject): string | null {
  return filedBy === who.id ? null : "Only the token that filed a request can withdraw it, claim it or report on it.";
}

/** What a route can need. It names one of these as its `access`, or else "anyone". */
const RULES = {
  "admin": { scopes: [] },
  /** Any valid token, for what concerns only that token. */
  "token": { scopes: ["inbox", "member", "service", "audit", "metrics"] },
  "ticket": { scopes: ["inbox", "member", "service", "audit", "metrics", "session"] },
  /** The whole audit log. */
  "audit": { scopes: ["audit"] },
  /** The route must hold it to `auditReaders`. */
  "audit.list": { scopes: ["audit", "member"] },
  "metrics": { scopes: ["metrics"] },
  /** A list or a new item. The route must hold it to `ownerFilter` or `inboxNames`. */
  "member": { scopes: ["member"] },
  "inbox": { scopes: ["inbox", "member"] },
  "sessions": { scopes: ["member", "backend"] },
  "session.read": { scopes: ["member", "backend"], on: "session" },
  "session.history": { scopes: ["member", "backend", "session"], on: "session" },
  "session.follow": { scopes: ["member", "service", "session"], on: "session" },
  "session.change": { scopes: ["member", "backend"], on: "session", whyNot: whyNotChange },
  /** Prompting it, and cancelling a turn. */
  "session.talk": { scopes: ["member", "backend", "session"], on: "session", whyNot: whyNotChange },
  "session.share": { scopes: ["backend"], on: "session" },
  "request.file": { scopes: ["member", "service"] },
  "request.read": { scopes: ["inbox", "member", "service"], on: "request" },
  "request.answer": { scopes: ["inbox", "member", "backend", "session"], on: "request" },
  /** Withdrawing it, claiming it, and recording its outcome. */
  "request.own": { scopes: ["member", "service"], on: "request", whyNot: whyNotFiler },
  /** The route must hold each call to `mayRunTool`. */
  "tools.run": { scopes: ["service"] },
  /** The route must hold each server to `mayUseServer`. */
  "gateway": {
    scopes: ["gateway"],
    needs: 'This needs a token of scope gateway. "holdpoint mcp config CLIENT" makes one.',
  },
} satisfies Record<string, Rule>;

export type Need = keyof typeof RULES;

const REACH: Record<Exclude<TokenScope, "admin">, string> = {
  inbox: "A token of scope inbox reaches only the inbox.",
  member: "A token of scope member reaches only its person's own sessions and requests. This needs an admin token.",
  service:
    "A token of scope service reaches only the requests that it filed, the tools that it names and, if it was made with sessions: true, the sessions that it made.",
  session: "A token of scope session only reads its session's messages and events, prompts, cancels and answers.",
  gateway: "A token of scope gateway reaches only /mcp.",
  audit: "A token of scope audit reaches only the audit log.",
  metrics: "A token of scope metrics reaches only the metrics.",
};

/** "hidden" means that the caller is not to learn that the subject exists. */
export type AccessDecision = { kind: "allowed" } | { kind: "hidden" } | { kind: "forbidden"; reason: string };

function mayAsk(who: Principal, { scopes }: Rule): boolean {
  return scopes.includes(who.scope) || (Boolean(who.sessions) && scopes.includes("backend"));
}

/** The kind of subject that must be looked up before `need` can be decided for this caller, if any. */
export function subjectNeeded(who: Principal, need: Need): "session" | "request" | undefined {
  const rule: Rule = RULES[need];
  if (!mayAsk(who, rule)) return undefined;
  return who.scope === "inbox" && who.person === null ? undefined : rule.on;
}

/** The id of the person or the backend to whose sessions and records the caller is held; null if it is nobody's. */
export function ownerFilter({ id, scope, person_id, sessions }: Viewer): string | null {
  return scope === "admin" ? null : sessions ? id : person_id;
}

/** The name of that person. */
export function heldTo(who: Principal): string | null {
  return ownerFilter(who) && who.person;
}

/** The inboxes that the caller reads; null for one who reads the whole inbox. */
export function inboxNames(who: Viewer): string[] | null {
  if (who.sessions) return [ownInbox(who.id)];
  if (!["admin", "member", "inbox"].includes(who.scope)) return [];
  return ownerFilter(who) === null ? null : who.inboxes;
}

/** The inboxes whose audit entries the caller reads; null for one who reads the whole log. */
export function auditReaders(who: Viewer): string[] | null {
  return who.scope === "audit" ? null : inboxNames(who);
}

export function canSee(who: Viewer, subject: Subject): boolean {
  if (who.user) return subject.sessionId === who.user.session_id;
  if (subject.filedBy === who.id) return true;
  const names = inboxNames(who);
  return names === null || readersOf(subject.owner, subject.addressees).some((name) => names.includes(name));
}

/** `subject` is what `subjectNeeded` asked for, or undefined if it does not exist. */
export function decideAccess(who: Principal, need: Need, subject?: Subject): AccessDecision {
  if (who.scope === "admin") return { kind: "allowed" };
  const rule: Rule = RULES[need];
  if (!mayAsk(who, rule)) return { kind: "forbidden", reason: rule.needs ?? REACH[who.scope] };
  if (!subjectNeeded(who, need)) return { kind: "allowed" };
  if (!subject || !canSee(who, subject)) return { kind: "hidden" };
  const reason = rule.whyNot?.(who, subject);
  return reason ? { kind: "forbidden", reason } : { kind: "allowed" };
}

/** Whether an answer could name something that the caller is not allowed to choose. `whyNotAnswer` then says. */
export function choosesAction(who: Principal, { arguments: edited, path, writable }: Answer): boolean {
  return who.scope !== "admin" && (edited !== undefined || path !== undefined || writable === true);
}

/** A backend can make a session token, so it may answer what the holder of one may, and no more. */
export function speaksForUser({ user, sessions }: Principal): boolean {
  return Boolean(user || sessions);
}

function whyNotUsersAnswer({ origin, kind, routing }: Asked, answer: Answer): string | null {
  if (origin !== "call" || !isForUsers(kind, routing !== null)) return "This request is for the staff to answer.";
  const { arguments: edit, scope, pattern } = answer;
  return edit || pattern || scope === "session"
    ? "A user may allow or deny a call, but not edit it or make a grant."
    : null;
}

type Asked = Pick<StoredRequest, "origin" | "kind" | "routing" | "tool" | "detail" | "metadata">;

/** Whether the request is about a command, a file or a connector, and not just some service's own action. */
function actsOnMachine({ origin, tool, detail, metadata }: Asked): boolean {
  if (origin !== "outside") return BUILT_IN_TOOLS.includes(tool) || tool.startsWith("mcp__");
  // A hook names its coding agent, any of whose tools may act on the machine where it runs.
  const isFromHook = metadata?.agent === "claude-code" || metadata?.agent === "codex";
  return isFromHook || "command" in detail || "path" in detail || "diff" in detail;
}

/** Why the caller may allow or deny the request, but not give this answer to it; or null. */
export function whyNotAnswer(who: Principal, subject: Subject, request: Asked, answer: Answer): string | null {
  if (speaksForUser(who)) return whyNotUsersAnswer(request, answer);
  if (!choosesAction(who, answer)) return null;
  if (answer.arguments && who.scope === "inbox") {
    return "A token of scope inbox may allow or deny a call, but not edit it.";
  }
  const isOwnThread = subject.filedBy !== null && subject.owner === who.person_id;
  if (who.person === null || subject.confined || isOwnThread || !actsOnMachine(request)) return null;
  const shown: Partial<Record<string, unknown>> = request.detail;
  const isAsShown = !answer.arguments && (answer.path ?? shown.path) === shown.path &&
    (!answer.writable || shown.writable);
  return isAsShown
    ? null
    : "This would run outside any member's folders, so you may allow or deny it, but not change it.";
}

/** The people and groups who get a request that no rule sends to anybody. */
export function defaultAddressees(session: Pick<Subject, "owner">, approvers: string[]): string[] {
  return session.owner === null || isBackends(session) ? approvers : [];
}

/** A backend runs its tools only in its own sessions, and a token that belongs to a person only in theirs. */
export function mayRunTool(who: Principal, tool: string, { owner }: Pick<Subject, "owner">): boolean {
  if (who.scope === "admin") return true;
  return who.scope === "service" && who.tools.includes(tool) && (ownerFilter(who) ?? owner) === owner;
}

export function mayUseServer(
  { servers, confined }: Principal,
  name: string,
  { members }: { members?: boolean },
): boolean {
  return (servers?.includes(name) ?? true) && (!confined || members === true);
}

type Managed = Pick<Principal, "id" | "scope" | "person" | "confined" | "expires_at">;

/** `isPerson` says that the caller logged in by an invite or the company login, and holds no token that could leak. */
export function whyNotMakeToken(
  who: Principal,
  { scope, person, tools }: Pick<Principal, "scope" | "person" | "tools">,
  isPerson: boolean,
): string | null {
  if (who.scope === "admin") return null;
  if (person !== who.person) return "A member can make only tokens of their own person.";
  // What a worker reports steers the session, which an admin may have made and left unconfined.
  if (scope === "service" && tools.length > 0) return "Only an admin can make a token that runs tools.";
  if (["inbox", "gateway", "service"].includes(scope) || (scope === "member" && isPerson)) return null;
  return "A member can make tokens of scope inbox, gateway or service, and on the web page also of scope member.";
}

export function whyNotRevokeToken(who: Principal, { scope, person, confined }: Managed): string | null {
  if (who.scope === "admin") return null;
  if (person === who.person && (confined || scope === "inbox" || scope === "gateway")) return null;
  return "A member can revoke only their own tokens: those that they made, and those of scope inbox or gateway.";
}

/** Whoever rotates a token is given its secret, so it must be one that they could have made. */
export function whyNotRotateToken(who: Principal, token: Managed): string | null {
  if (who.id === token.id) return null;
  if ((token.expires_at ?? Infinity) > (who.expires_at ?? Infinity)) return "That token outlasts your own.";
  if (who.scope === "admin") return null;
  if (token.person === who.person && (token.scope === "inbox" || (token.confined && token.scope !== "member"))) {
    return null;
  }
  return "A member can rotate only the token that they are using, and the inbox, gateway and service tokens that they made.";
}

/** False once a person has gone `recheck_days` without a company login. Their tokens, presses and links ask this. */
export function stillCounts({ counts_until }: Pick<PersonRow, "counts_until">, now: number): boolean {
  return now < (counts_until ?? Infinity);
}

export const LOG_IN_AGAIN = "Your company login is due. Log in on Holdpoint's web page, and try again.";

export function actorOf({ id, name, person, person_id, user }: Principal): Actor {
  return { kind: "user", name, id, person, ...person_id && { person_id }, ...user && { end_user: user.name } };
}
