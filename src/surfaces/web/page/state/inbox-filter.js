/** @import { InboxRequest, RequestKind } from "../../../../contract/mod.ts" */
import { account } from "./account.js";

/** @type {Record<RequestKind, string>} */
export const KINDS = {
  approval: "Approvals",
  question: "Questions",
  form: "Forms",
  directory: "Folders",
  network: "Network",
  install: "Installs",
  budget: "Budgets",
  recovery: "Lost outcomes",
};

/** Whether this login can allow a request that names it, or that names nobody and is nobody else's. */
function isMine(/** @type {InboxRequest} */ { may_allow, to, owner }) {
  return may_allow && (to.length > 0 || !owner || owner === account.me?.person?.name);
}

/** Every string and number in a value. @param {unknown} value @returns {unknown[]} */
const leaves = (value) => value && typeof value === "object" ? Object.values(value).flatMap(leaves) : [value];

/** Whether each word of `search` is somewhere in `values`, in any case. @param {string} search @param {unknown[]} values */
export function hasWords(search, values) {
  if (!search.trim()) return true;
  const text = leaves(values).join("\n").toLowerCase();
  return search.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

/** What a search looks at. @param {InboxRequest} it */
export function searchable(it) {
  const asker = [
    it.session_title,
    it.workspace,
    it.requested_by?.name,
    it.owner,
    it.on_behalf_of,
    it.rule,
    it.context,
    it.reason,
  ];
  return [it.title, it.body, it.tool, it.arguments, it.detail, it.to, ...asker];
}

/** @typedef {{ search: string, kind: string, whose: string }} InboxFilter An empty field lets everything through. */

/** @param {InboxRequest} request @param {InboxFilter} filter */
export function matches(request, { search, kind, whose }) {
  return (!kind || request.kind === kind) && (!whose || isMine(request)) && hasWords(search, searchable(request));
}
