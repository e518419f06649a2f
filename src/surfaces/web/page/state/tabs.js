import { randomId } from "./api.js";

/**
 * A browser opens at most six connections to a server, for all its tabs. So only the two tabs that were last in use
 * hold any open (two each), and the rest poll. A tab that dies unannounced only leaves another polling.
 */

const LIVE_TABS = 2;
const POLL_MS = 1000;
const HIDDEN_POLL_MS = 5000;
const REFRESH_MS = 3000;
const HIDDEN_REFRESH_MS = 60_000;
const SLEPT_MS = 10_000;

const id = randomId();
const channel = new BroadcastChannel("holdpoint-tabs");

/** When each visible tab last had the focus. @type {Map<string, number>} */
const claims = new Map();

/** Emits `change` when every loop should restart. */
export const tabEvents = new EventTarget();

/** Whether this tab may hold connections open. */
export function isLive() {
  const own = claims.get(id);
  if (own === undefined) return false;
  return [...claims].filter(([other, at]) => at > own || (at === own && other > id)).length < LIVE_TABS;
}

/** How long a tab that is not live waits between polls. */
export function pollMs() {
  return document.hidden ? HIDDEN_POLL_MS : POLL_MS;
}

/** How long until something that no stream tells of is read again. */
export function refreshMs() {
  return document.hidden ? HIDDEN_REFRESH_MS : REFRESH_MS;
}

/** @param {{ tab: string, at: number | null }} claim */
function record({ tab, at }) {
  const was = isLive();
  if (at === null) claims.delete(tab);
  else claims.set(tab, at);
  if (isLive() !== was) tabEvents.dispatchEvent(new Event("change"));
}

/** @param {boolean} inUse */
function announce(inUse) {
  const claim = { tab: id, at: inUse ? Math.max(Date.now(), ...claims.values()) + 1 : null };
  channel.postMessage(claim);
  record(claim);
}

channel.onmessage = (/** @type {MessageEvent} */ { data }) => {
  // A new tab learns of the others, so that it can tell when to give up its connections.
  if (data.at !== null && !claims.has(data.tab) && claims.has(id)) channel.postMessage({ tab: id, at: claims.get(id) });
  record(data);
};
for (const type of ["focus", "pageshow"]) addEventListener(type, () => announce(!document.hidden));
document.addEventListener("visibilitychange", () => announce(!document.hidden));
addEventListener("pagehide", () => announce(false));
for (const type of ["online", "offline"]) addEventListener(type, () => tabEvents.dispatchEvent(new Event("change")));
announce(!document.hidden);

// No event says that a computer has slept, but its connections are then likely to be dead. The clock shows it.
let lastTick = Date.now();
setInterval(() => {
  if (Date.now() - lastTick > SLEPT_MS && isLive()) tabEvents.dispatchEvent(new Event("change"));
  lastTick = Date.now();
}, POLL_MS);
