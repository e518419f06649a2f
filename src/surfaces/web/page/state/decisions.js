/** @import { Actor, AuditEntry, InboxRequest, Page } from "../../../../contract/mod.ts" */
import { describeDecided, describeOutcome } from "holdpoint/cards";
import { askerOf, byWhom, subjectOf } from "../text/format.js";
import { api } from "./api.js";
import { hasWords, isMe, searchable } from "./inbox-filter.js";

const PAGE = 200;

/**
 * One line of History: a request that has closed, or a call that a rule let run without one.
 * @typedef {object} PastDecision
 * @property {string} id
 * @property {string} at
 * @property {string} result
 * @property {string} what What was decided on. Where an answer changed it, it is what was really allowed.
 * @property {string} asker
 * @property {string | null} sessionId
 * @property {Actor | null} by
 * @property {string | null} surface
 * @property {string} said
 * @property {Record<string, unknown>} arguments
 * @property {InboxRequest} [request]
 */

/** @typedef {{ search: string, result: string, kind: string, who: string, hours: string }} HistoryFilter */

/** @param {InboxRequest} request @returns {PastDecision[]} */
function fromRequest(request) {
  const outcome = describeOutcome(request);
  if (!outcome) return [];
  return [{
    id: request.id,
    at: request.closed_at ?? request.created_at,
    result: outcome.result,
    what: describeDecided(request),
    asker: askerOf(request),
    sessionId: request.origin === "gateway" ? null : request.session_id,
    by: request.resolved_by,
    surface: request.surface,
    said: "said" in outcome ? outcome.said : "",
    arguments: request.answer?.arguments ?? request.arguments,
    request,
  }];
}

/** @param {AuditEntry} entry @returns {PastDecision[]} */
function fromAudit({ seq, at, actor, session_id, tool, arguments: given, reason, surface, call }) {
  const what = `${tool} ${subjectOf(given ?? {})}`.trim();
  const decided = { result: "unasked", by: actor, surface, said: reason ?? "" };
  const isGateway = call?.origin === "gateway";
  const whose = { asker: isGateway && call.token || "", sessionId: isGateway ? null : session_id };
  return [{ id: String(seq), at, what, ...whose, arguments: given ?? {}, ...decided }];
}

/** @param {PastDecision} it @param {HistoryFilter} filter */
export function isWanted(it, { search, result, who, hours }) {
  const isUnanswered = ["expired", "cancelled", "withdrawn"].includes(it.result);
  const words = [it.what, it.said, it.arguments, it.by && byWhom(it.by, it.surface), it.by?.name];
  return (!result || result === (isUnanswered ? "unanswered" : it.result)) &&
    (!who || isMe(it.by) || Boolean(it.request?.votes.some(({ by }) => isMe(by)))) &&
    (!hours || Date.now() - Date.parse(it.at) < parseInt(hours) * 3_600_000) &&
    hasWords(search, [words, it.request && searchable(it.request)]);
}

/** The list of the API's that holds what a filter asks for. @param {HistoryFilter} filter */
export function sourceOf({ result, kind }) {
  if (result === "unasked") return "audit?type=call_allowed";
  return `inbox?status=${result && result !== "unanswered" ? "resolved" : "all"}${kind && `&kind=${kind}`}`;
}

/** Reads past decisions from the newest backwards, a page at a time. */
export class PastDecisions {
  /** The last decided first. @type {PastDecision[]} */
  items = [];
  /** "" before the first page, and null after the last. @type {string | null} */
  cursor = "";

  /** @param {string} source */
  constructor(source) {
    this.source = source;
  }

  /** @param {AbortSignal} [signal] */
  async loadMore(signal) {
    const { cursor, source } = this;
    /** @type {Page<InboxRequest | AuditEntry>} */
    const page = await api("GET", `${source}&order=desc&limit=${PAGE}${cursor && `&cursor=${cursor}`}`, { signal });
    const more = page.items.flatMap((it) => "seq" in it ? fromAudit(it) : fromRequest(it));
    this.items = [...this.items, ...more].sort((a, b) => Date.parse(b.at) - Date.parse(a.at));
    this.cursor = page.next_cursor;
  }
}
