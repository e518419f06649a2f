/** @import { BrowserLogin, CreatedToken, Token } from "../../../../contract/mod.ts" */
/** @import { ComponentChildren } from "preact" */
import { h } from "preact";
import { useState } from "preact/hooks";
import { account } from "../state/account.js";
import { api, isStatus, listAll } from "../state/api.js";
import { refreshMs } from "../state/tabs.js";
import { tags } from "../tags.js";
import { CodeBlock } from "../text/code.js";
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
 * @property {string} [verb] In place of "Revoke".
 * @property {boolean} [rotates] Whether it is a token that can be given a new secret from here.
 */

/**
 * A list of the API's whose items can be deleted: grants, tokens or logins.
 * @template {{ id: string }} T
 * @param {string} path
 * @param {(item: T) => Row | null} describe Null leaves the item out.
 * @param {string} whenEmpty
 * @returns {{ list: ComponentChildren, reload: () => void }}
 */
export function useRevocable(path, describe, whenEmpty) {
  /** @type {(signal: AbortSignal) => Promise<T[]>} */
  const load = (signal) => listAll(path, signal);
  const { value: items, error, reload } = useLoaded(load, [], refreshMs);
  const action = useAction();
  const [rotated, setRotated] = useState(/** @type {CreatedToken | null} */ (null));

  const rows = items?.flatMap((item) => {
    const row = describe(item);
    if (!row) return [];
    const { name, details, question, fixed, rotates, verb = "Revoke" } = row;
    const rotation = {
      work: async () => setRotated(await api("POST", `${path}/${item.id}/rotate`)),
      question: `Give “${name}” a new secret? Whatever uses the old one is locked out at once.`,
      label: `Rotate: ${name}`,
    };
    const work = async () => {
      await api("DELETE", `${path}/${item.id}`).catch((error) => {
        if (!isStatus(error, 404)) throw error;
      });
      reload();
    };
    return li(
      { key: item.id },
      span("lines", span("plain", visible(name)), small("plain", details)),
      rotates && destructiveButton({ action, ...rotation }, "Rotate"),
      !fixed && destructiveButton({ action, work, question, label: `${verb}: ${name}` }, verb),
    );
  });
  const list = [
    rows?.length === 0 ? p("hint", whenEmpty) : ul("rows", rows),
    rotated &&
    [
      p({ role: "status" }, visible(`The new secret of “${rotated.name}” is shown this once.`)),
      h(CodeBlock, { text: rotated.token }),
    ],
    errorNote(action.error || error),
  ];
  return { list, reload };
}

/** @param {Token} token @returns {Row} */
function describeToken({ id, name, scope, person, made_by_member, created_at, expires_at, last_used_at }) {
  const mine = id === account.me?.token.id;
  const used = last_used_at ? ["Last used ", timeAgo(last_used_at)] : "Never used";
  const expiry = expires_at && new Date(expires_at);
  const hasExpired = expiry && expiry.getTime() <= Date.now();
  const admin = account.scope === "admin";
  return {
    name: `${name} (${scope})`,
    details: [
      mine ? "This device" : used,
      " · made ",
      timeAgo(created_at),
      person && ` for ${person}`,
      expiry && ` · ${hasExpired ? "expired" : "expires"} ${expiry.toLocaleDateString()}`,
    ],
    question: `Revoke “${name}”? ${mine ? "You are logged in with it." : "Whatever uses it is locked out at once."}`,
    fixed: !admin && !made_by_member && scope !== "inbox" && scope !== "gateway",
    rotates: !mine && !hasExpired && scope !== "inbox" && (admin || (made_by_member && scope !== "member")),
  };
}

/** @param {(token: Token) => boolean} wanted @param {string} whenEmpty */
export function useTokens(wanted, whenEmpty) {
  return useRevocable("tokens", (/** @type {Token} */ it) => wanted(it) ? describeToken(it) : null, whenEmpty);
}

/** @param {BrowserLogin} login @returns {Row} */
function describeLogin({ person, token, user_agent, current, created_at }) {
  return {
    name: person ?? token ?? "",
    details: [current ? "This browser" : visible(user_agent ?? "A browser"), " · logged in ", timeAgo(created_at)],
    question: "End this login? That browser is logged out, and its notifications stop.",
    verb: "End",
    fixed: current,
  };
}

export const useLogins = () => useRevocable("logins", describeLogin, "No browser is logged in.");
