/** @import { Page, Session } from "../../../../contract/mod.ts" */
import { account, hasSessions } from "./account.js";
import { api } from "./api.js";
import { drawNow } from "./changes.js";
import { inboxEvents } from "./inbox.js";
import { Loop } from "./loop.js";
import { refreshMs } from "./tabs.js";

const PAGE = 50;
const GATHER_MS = 100;

export const sessions = {
  /** Those that wait, and then the rest, each by their last use. Null until loaded. @type {Session[] | null} */
  items: null,
  more: false,
  /** What the list is narrowed to. */
  search: "",
};

let pages = 1;
/** @type {Loop | undefined} */
let loop;
let refreshing = false;
let stale = false;

/** Whether a session can be started here. A member needs a folder for that. */
export function canStartSessions() {
  return account.scope === "admin" || (account.scope === "member" && Boolean(account.me?.person?.folders.length));
}

/** False for somebody who only approves. */
export function runsAgents() {
  return canStartSessions() || (hasSessions() && Boolean(sessions.items?.length || sessions.search));
}

/** @param {Record<string, string>} filter @param {AbortSignal} signal */
async function lastUsed(filter, signal) {
  /** @type {Session[]} */
  const items = [];
  /** @type {string | null} */
  let cursor = "";
  for (let n = 0; n < pages && cursor !== null; n++) {
    const query = new URLSearchParams({ ...filter, q: sessions.search, sort: "updated", limit: `${PAGE}`, cursor });
    /** @type {Page<Session>} */
    const page = await api("GET", `sessions?${query}`, { signal });
    items.push(...page.items);
    cursor = page.next_cursor;
  }
  return { items, more: cursor !== null };
}

export function followSessions() {
  return loop = new Loop(async (signal) => {
    refreshing = true;
    stale = false;
    const { items, more } = await lastUsed({}, signal);
    // A session that has waited for long is beyond the pages that were read.
    const waiting = more ? (await lastUsed({ status: "waiting" }, signal)).items : [];
    const all = [...new Map([...items, ...waiting].map((it) => [it.id, it])).values()];
    sessions.items = all.sort((a, b) => Number(b.status === "waiting") - Number(a.status === "waiting"));
    sessions.more = more;
    refreshing = false;
    return stale ? GATHER_MS : refreshMs();
  });
}

/** A refresh that is under way is left to finish, or else on a busy server none would ever finish. */
export function refreshSessions() {
  if (refreshing) stale = true;
  else loop?.restart();
}

inboxEvents.addEventListener("resync", refreshSessions);
inboxEvents.addEventListener("request", (event) => {
  if (/** @type {CustomEvent} */ (event).detail.origin === "agent") refreshSessions();
});

export function showMoreSessions() {
  pages++;
  refreshSessions();
}

/** @param {string} text */
export function searchSessions(text) {
  sessions.search = text;
  pages = 1;
  refreshSessions();
  drawNow();
}
