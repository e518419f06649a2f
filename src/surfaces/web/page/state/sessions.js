/** @import { Page, Session } from "../../../../contract/mod.ts" */
import { api } from "./api.js";
import { Loop } from "./loop.js";

const PAGE = 50;
const REFRESH_MS = 3000;
const HIDDEN_REFRESH_MS = 60_000;
const GATHER_MS = 100;

export const sessions = {
  /** Newest first; null until loaded. @type {Session[] | null} */
  items: null,
  more: false,
};

let pages = 1;
/** @type {Loop | undefined} */
let loop;
let refreshing = false;
let stale = false;

export function followSessions() {
  return loop = new Loop(async (signal) => {
    refreshing = true;
    stale = false;
    /** @type {Session[]} */
    const items = [];
    let cursor = null;
    for (let n = 0; n === 0 || (n < pages && cursor); n++) {
      /** @type {Page<Session>} */
      const page = await api("GET", `sessions?limit=${PAGE}${cursor ? `&cursor=${cursor}` : ""}`, { signal });
      items.push(...page.items);
      cursor = page.next_cursor;
    }
    Object.assign(sessions, { items, more: cursor !== null });
    refreshing = false;
    return stale ? GATHER_MS : document.hidden ? HIDDEN_REFRESH_MS : REFRESH_MS;
  });
}

/** A refresh that is under way is left to finish, or else on a busy server none would ever finish. */
export function refreshSessions() {
  if (refreshing) stale = true;
  else loop?.restart();
}

export function showMoreSessions() {
  pages++;
  refreshSessions();
}
