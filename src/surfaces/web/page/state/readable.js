/** @import { InboxRequest } from "../../../../contract/mod.ts" */
import { account, hasSessions } from "./account.js";
import { api, isStatus } from "./api.js";
import { changed } from "./changes.js";
import { sessions } from "./sessions.js";

const RETRY_MS = 3000;

/** What the server has said of each session. False while it is being asked. @type {Map<string, boolean>} */
const readable = new Map();

/** @param {string} id */
async function findOut(id) {
  readable.set(id, false);
  try {
    await api("GET", `sessions/${id}`);
    readable.set(id, true);
    changed();
  } catch (error) {
    if (!isStatus(error, 404)) setTimeout(() => readable.delete(id), RETRY_MS);
  }
}

/** Whether the login can read the session or thread of a request. A member reads only their own. */
export function canOpenSessionOf(/** @type {InboxRequest} */ { origin, owner }) {
  if (origin === "gateway" || !hasSessions()) return false;
  return account.scope === "admin" || owner === account.me?.person?.name;
}

/**
 * Whether a link to a session would open. A member is also asked about sessions that they cannot read.
 * @param {string} id
 * @param {boolean} [mayBeDeleted] The audit log names sessions that are gone, and a request does not.
 */
export function canOpenSession(id, mayBeDeleted = false) {
  if (!hasSessions()) return false;
  if ((account.scope === "admin" && !mayBeDeleted) || sessions.items?.some((it) => it.id === id)) return true;
  if (!readable.has(id)) findOut(id);
  return readable.get(id) ?? false;
}
