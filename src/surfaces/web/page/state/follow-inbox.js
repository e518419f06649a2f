/** @import { Frame, InboxFrames, InboxRequest } from "../../../../contract/mod.ts" */
import { api, apiFrames, listAll } from "./api.js";
import { changed } from "./changes.js";
import { fetchRequest, inbox, inboxEvents, learn, overwrite, pendingRequests } from "./inbox.js";
import { Loop } from "./loop.js";
import { isLive, pollMs } from "./tabs.js";

/** Keeps the inbox up to date: by its stream in a live tab, and by polling for the same frames in any other. */

const FIRST_PAGE = 30;
const RECONNECT_MS = 100;
/** A stream opens with the pending requests. One that has not done so by now is held back by a proxy, or dead. */
const OPENING_MS = 5000;
const POLL_INSTEAD_MS = 120_000;
/** After so long, as when the computer has slept, the open requests are less to read than all that has happened. */
const CURSOR_LASTS_MS = 300_000;

/** Where the last poll got to, and when. @type {{ cursor: string, at: number } | null} */
let polled = null;
let pollUntil = 0;
/** @type {Loop | undefined} */
let loop;

/** If the page knows it as closed, either this news is old, or it was opened again, as by a restore or a reload. */
async function take(/** @type {InboxRequest} */ request) {
  const known = inbox.requests.get(request.id);
  const isDoubtful = request.status === "pending" && known && known.status !== "pending";
  if (isDoubtful) overwrite(await api("GET", `inbox/${request.id}`));
  else learn(request);
}

/** Whether more may yet be heard of a closed request: a claim, an outcome, or the end of its yes. */
function isOpenAction(/** @type {InboxRequest} */ { answer, outcome, voided }) {
  return answer?.decision === "allow" && !outcome && !voided;
}

/** Takes `items` for all that is pending, and asks about whatever else may have changed unseen. */
async function resync(/** @type {InboxRequest[]} */ items, /** @type {AbortSignal} */ signal) {
  const listed = new Set(items.map(({ id }) => id));
  const unlisted = [...inbox.requests.values()].filter(({ id }) => !listed.has(id));
  for (const request of items) await take(request);
  for (const request of unlisted) {
    if (request.status === "pending" || (isOpenAction(request) && !document.hidden)) {
      await fetchRequest(request.id, signal);
    }
  }
  inboxEvents.dispatchEvent(new Event("resync"));
}

/** For when a session is left: its stream may have told of a request whose end the inbox will not tell of. */
export function recheckInbox(/** @type {string} */ sessionId) {
  for (const { id, session_id, for_user } of pendingRequests()) {
    if (session_id !== sessionId) continue;
    if (for_user) inbox.requests.delete(id);
    else fetchRequest(id).catch(() => {}); // The inbox reads everything anew when the server is back.
  }
}

/** A screenful is drawn before the rest is read, so that a long inbox opens at once. @param {AbortSignal} signal */
async function loadFirstPage(signal) {
  /** @type {{ items: InboxRequest[] }} */
  const { items } = await api("GET", `inbox?limit=${FIRST_PAGE}`, { signal });
  items.forEach(learn);
  inbox.loaded = true;
  changed();
}

/** @param {Frame} frame @param {AbortSignal} signal */
async function apply(frame, signal) {
  if (frame.type === "open_requests") {
    await resync(frame.truncated ? await listAll("inbox", signal) : frame.items, signal);
  } else if (frame.type !== "reset" && "request" in frame.data) {
    await take(frame.data.request);
    inboxEvents.dispatchEvent(new CustomEvent("request", { detail: frame.data.request }));
  }
}

/** Returns when the stream ends, as it does when its reader is to see other things. @param {AbortSignal} signal */
async function stream(signal) {
  const mute = new AbortController();
  const opening = setTimeout(() => mute.abort(), OPENING_MS);
  let hasOpened = false;
  try {
    for await (const frame of apiFrames("inbox/events", AbortSignal.any([signal, mute.signal]))) {
      clearTimeout(opening);
      hasOpened = true;
      loop?.succeeded();
      polled = null;
      await apply(frame, signal);
    }
  } catch (error) {
    if (!mute.signal.aborted) throw error;
  } finally {
    clearTimeout(opening);
  }
  // A server that has no room for a stream ends it at once, and can still be polled.
  if (!hasOpened) pollUntil = performance.now() + POLL_INSTEAD_MS;
}

/** Says whether there is more to be read at once. @param {AbortSignal} signal */
async function poll(signal) {
  const query = polled && Date.now() - polled.at < CURSOR_LASTS_MS ? `?cursor=${polled.cursor}` : "";
  // After a failure the server may be back with other data, as from a backup.
  polled = null;
  const headers = { Accept: "application/json" };
  /** @type {InboxFrames} */
  const { items, cursor, more } = await api("GET", `inbox/events${query}`, { headers, signal, seconds: 15 });
  for (const frame of items) await apply(frame, signal);
  polled = { cursor, at: Date.now() };
  return more;
}

export function followInbox() {
  polled = null;
  return loop = new Loop(async (signal) => {
    if (!inbox.loaded) await loadFirstPage(signal);
    if (!isLive() || performance.now() < pollUntil) return await poll(signal) ? 0 : pollMs();
    await stream(signal);
    return RECONNECT_MS;
  });
}
