/** @import { Answer, InboxRequest } from "../../../../contract/mod.ts" */
import { Problem } from "holdpoint/problem";
import { Unreachable } from "holdpoint/transport";
import { api, apiReply, isStatus, listAll, messageOf, randomId } from "./api.js";
import { changed } from "./changes.js";
import { forgetDrafts } from "./drafts.js";
import { Loop } from "./loop.js";
import { closeNotification } from "./push.js";
import { isLive, pollMs } from "./tabs.js";

/** Shorter than the time after which proxies close a quiet connection. */
const HOLD_SECONDS = 20;
const BETWEEN_POLLS_MS = 100;
const FIRST_PAGE = 30;
const CLOSED_KEPT = 200;
const ACTIONS_FOLLOWED = 5;

export const inbox = {
  loaded: false,
  /** Every pending request, and the latest that this page has seen close. @type {Map<string, InboxRequest>} */
  requests: new Map(),
  /** Those that were already closed when this page's answer came. @type {Set<string>} */
  late: new Set(),
};

/** The last answer to each request that got no reply. @type {Map<string, { json: string, key: string }>} */
const unconfirmed = new Map();

let etag = "";
/** @type {Loop | undefined} */
let loop;

export function pendingRequests() {
  return [...inbox.requests.values()].filter(({ status }) => status === "pending");
}

/** @param {string} id */
function closed(id) {
  forgetDrafts(id);
  unconfirmed.delete(id);
  closeNotification(id);
  const old = [...inbox.requests.values()].filter((it) => it.status !== "pending" && it.id !== id);
  for (const { id } of old.slice(0, -CLOSED_KEPT)) inbox.requests.delete(id);
}

/** How far a request has got: pending, closed, claimed or voided, and with an outcome. @param {InboxRequest} request */
function stage({ status, claimed_at, voided, outcome }) {
  return [status !== "pending", claimed_at || voided, outcome].filter(Boolean).length;
}

/**
 * Updates come from polls, streams and replies in any order, so a closed request only ever moves on. A restore alone
 * takes one back, and all that was said of it before the restore is then out of date.
 * @param {InboxRequest} request @param {InboxRequest} known
 */
function isNewer(request, known) {
  if ((request.restored_from ?? null) !== (known.restored_from ?? null)) return Boolean(request.restored_from);
  return known.status === "pending" || stage(request) > stage(known);
}

/** `request`, or what the page has heard of it since. @param {InboxRequest} request */
export function latest(request) {
  const known = inbox.requests.get(request.id);
  return known && !isNewer(request, known) ? known : request;
}

export function learn(/** @type {InboxRequest} */ request) {
  const known = inbox.requests.get(request.id);
  if (known && !isNewer(request, known)) return;
  if (request.status === "pending") inbox.late.delete(request.id);
  inbox.requests.set(request.id, request);
  if (known?.status === "pending" && request.status !== "pending") closed(request.id);
  changed();
}

/** Says whether there is such a request. @param {string} id @param {AbortSignal} [signal] */
export async function fetchRequest(id, signal) {
  try {
    learn(await api("GET", `inbox/${id}`, { signal }));
    return true;
  } catch (error) {
    if (!isStatus(error, 404)) throw error;
    if (inbox.requests.delete(id)) closed(id);
    return false;
  }
}

/** Takes `items` for all that is pending, and asks about each request on which the page disagrees. */
async function replacePending(/** @type {InboxRequest[]} */ items) {
  const listed = new Set(items.map(({ id }) => id));
  items.forEach(learn);
  for (const { id, status } of [...inbox.requests.values()]) {
    if (status === "pending" && !listed.has(id)) await fetchRequest(id);
    // Either the list is out of date, or the server was restored from a backup.
    if (status !== "pending" && listed.has(id)) inbox.requests.set(id, await api("GET", `inbox/${id}`));
  }
}

/** A claim or an outcome changes the list's ETag but is not in the list, so the latest that may have one are asked. */
async function followActions() {
  const unreported = [...inbox.requests.values()]
    .filter(({ origin, answer, outcome }) => origin !== "agent" && answer?.decision === "allow" && !outcome)
    .sort((a, b) => Date.parse(b.closed_at ?? "") - Date.parse(a.closed_at ?? ""));
  for (const { id } of unreported.slice(0, ACTIONS_FOLLOWED)) await fetchRequest(id);
}

/** For when a session is left: its stream may have told of a request and not yet of its end. */
export function recheckInbox() {
  etag = "";
  loop?.restart();
}

/** A screenful is drawn before the rest is read, so that a long inbox opens at once. @param {AbortSignal} signal */
async function loadFirstPage(signal) {
  const { json } = await apiReply("GET", `inbox?limit=${FIRST_PAGE}`, { signal });
  json.items.forEach(learn);
  inbox.loaded = true;
  changed();
}

/** Polls with an ETag, which is all that an inbox token and any proxy need. @param {() => void} onNews */
export function followInbox(onNews) {
  etag = "";
  /** Whether the last poll succeeded. Only then is the next a long poll, so that a recovery shows at once. */
  let current = false;
  return loop = new Loop(async (signal) => {
    const wait = current && etag && isLive() ? HOLD_SECONDS : 0;
    current = false;
    if (!inbox.loaded) await loadFirstPage(signal);
    const headers = etag ? { "If-None-Match": etag } : undefined;
    const reply = await apiReply("GET", `inbox?limit=1000&wait=${wait}`, { headers, signal, seconds: wait + 15 });
    if (reply.json) {
      const { items, next_cursor } = reply.json;
      await replacePending(next_cursor ? [...items, ...await listAll("inbox", signal, next_cursor)] : items);
      await followActions();
      etag = reply.headers.get("etag") ?? "";
      onNews();
    }
    current = true;
    return isLive() && etag ? BETWEEN_POLLS_MS : pollMs();
  });
}

/** Nothing is shown as answered until the server has said so. @param {string} id @param {Answer} body */
export async function sendAnswer(id, body) {
  // The same answer again has the same key, so that the server does not take it for a rival of the first.
  const json = JSON.stringify(body);
  const earlier = unconfirmed.get(id);
  const key = earlier?.json === json ? earlier.key : randomId();
  unconfirmed.set(id, { json, key });
  try {
    learn(await api("POST", `inbox/${id}/resolve`, { body, key }));
    unconfirmed.delete(id);
  } catch (error) {
    if (error instanceof Unreachable) {
      throw new Error(`${messageOf(error)} If your answer got there, this card will close.`);
    }
    if (!(error instanceof Problem && error.code === "already_closed")) throw error;
    inbox.late.add(id);
    learn(/** @type {InboxRequest} */ (error.extra.request));
  }
}
