/** @import { Answer, InboxRequest } from "../../../../contract/mod.ts" */
import { Problem } from "holdpoint/problem";
import { Unreachable } from "holdpoint/transport";
import { api, isStatus, messageOf, randomId } from "./api.js";
import { changed } from "./changes.js";
import { forgetDrafts } from "./drafts.js";
import { closeNotification } from "./push.js";

const CLOSED_KEPT = 200;

export const inbox = {
  loaded: false,
  /** Every pending request, and the latest that this page has seen close. @type {Map<string, InboxRequest>} */
  requests: new Map(),
  /** Those that were already closed when this page's answer came. @type {Set<string>} */
  late: new Set(),
};

/** The last answer to each request that got no reply. @type {Map<string, { json: string, key: string }>} */
const unconfirmed = new Map();

/** Emits `request`, with one that has changed as its `detail`, and `resync` when changes may have been missed. */
export const inboxEvents = new EventTarget();

export function pendingRequests() {
  return [...inbox.requests.values()].filter(({ status }) => status === "pending");
}

/** What a badge counts: those that this person can answer. */
export function answerableRequests() {
  return pendingRequests().filter(({ may_allow }) => may_allow);
}

/** @param {string} id */
function closed(id) {
  forgetDrafts(id);
  unconfirmed.delete(id);
  closeNotification(id);
}

/** @param {string} id The one that has just been heard of, which stays. */
function forgetOldest(id) {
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
  if (!known || isNewer(request, known)) overwrite(request);
}

/** For what the server says of a request at this moment. @param {InboxRequest} request */
export function overwrite(request) {
  const known = inbox.requests.get(request.id);
  if (request.status === "pending") inbox.late.delete(request.id);
  inbox.requests.set(request.id, request);
  if (known?.status === "pending" && request.status !== "pending") closed(request.id);
  if (request.status !== "pending") forgetOldest(request.id);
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
    changed();
    return false;
  }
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
