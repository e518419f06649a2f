/** @import { Call, InboxRequest, MessagePage } from "../../../../contract/mod.ts" */
import { api } from "./api.js";

const FIRST_PAGE = 5;
const LATER_PAGE = 50;
const PAGES = 10;

/**
 * The call that a request was about, or null if it lies too far back in its session.
 * @param {InboxRequest} request @param {AbortSignal} signal @returns {Promise<Call | null>}
 */
export async function findCall({ session_id, turn_id, tool_call_id }, signal) {
  let /** @type {string | null} */ query = `limit=${FIRST_PAGE}`;
  for (let n = 0; n < PAGES && query; n++) {
    /** @type {MessagePage} */
    const page = await api("GET", `sessions/${session_id}/messages?order=desc&${query}`, { signal });
    const calls = page.items.filter((it) => it.turn_id === turn_id).flatMap((it) => it.tool_calls);
    const call = calls.find(({ id }) => id === tool_call_id);
    if (call) return call;
    query = page.next_cursor && `limit=${LATER_PAGE}&cursor=${page.next_cursor}`;
  }
  return null;
}
