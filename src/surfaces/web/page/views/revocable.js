/** @import { Token } from "../../../../contract/mod.ts" */
/** @import { ComponentChildren } from "preact" */
import { account } from "../state/account.js";
import { api, isStatus, listAll } from "../state/api.js";
import { tags } from "../tags.js";
import { visible } from "../text/visible.js";
import { errorNote, timeAgo, useAction } from "./controls.js";
import { destructiveButton } from "./destructive.js";
import { useLoaded } from "./loaded.js";

const { li, p, small, span, ul } = tags;

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {ComponentChildren} details
 * @property {string} [question] Asked before it is revoked.
 * @property {boolean} [fixed] Whether it cannot be revoked from here.
 */

/**
 * A list of the API's whose items can be deleted: grants, or tokens.
 * @template {{ id: string }} T
 * @param {string} path
 * @param {(item: T) => Row | null} describe Null leaves the item out.
 * @param {string} whenEmpty
 * @returns {{ list: ComponentChildren, reload: () => void }}
 */
export function useRevocable(path, describe, whenEmpty) {
  /** @type {(signal: AbortSignal) => Promise<T[]>} */
  const load = (signal) => listAll(path, signal);
  const { value: items, error, reload } = useLoaded(load, []);
  const action = useAction();

  const rows = items?.flatMap((item) => {
    const row = describe(item);
    if (!row) return [];
    const { name, details, question, fixed } = row;
    const work = async () => {
      await api("DELETE", `${path}/${item.id}`).catch((error) => {
        if (!isStatus(error, 404)) throw error;
      });
      reload();
    };
    return li(
      { key: item.id },
      span("lines", span("plain", visible(name)), small("plain", details)),
      !fixed && destructiveButton({ action, work, question, label: `Revoke: ${name}` }, "Revoke"),
    );
  });
  const list = [rows?.length === 0 ? p("hint", whenEmpty) : ul("rows", rows), errorNote(action.error || error)];
  return { list, reload };
}

/** @param {Token} token @returns {Row} */
function describeToken({ id, name, scope, person, created_at, last_used_at }) {
  const mine = id === account.me?.token.id;
  const used = last_used_at ? ["Last used ", timeAgo(last_used_at)] : "Never used";
  return {
    name: `${name} (${scope})`,
    details: [mine ? "This device" : used, " · made ", timeAgo(created_at), person && ` for ${person}`],
    question: `Revoke “${name}”? ${mine ? "You are logged in with it." : "Whatever uses it is locked out at once."}`,
    fixed: account.scope !== "admin" && scope !== "inbox" && scope !== "gateway",
  };
}

/** @param {(token: Token) => boolean} wanted @param {string} whenEmpty */
export function useTokens(wanted, whenEmpty) {
  return useRevocable("tokens", (/** @type {Token} */ it) => wanted(it) ? describeToken(it) : null, whenEmpty);
}
