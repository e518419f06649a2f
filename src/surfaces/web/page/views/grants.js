/** @import { Grant } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { tags } from "../tags.js";
import { Dialog, timeAgo } from "./controls.js";
import { useRevocable } from "./revocable.js";

/** @param {{ path: string, onClose: () => void }} props `path` is the session's. */
export function Grants({ path, onClose }) {
  const describe = (/** @type {Grant} */ it) => ({ name: it.description, details: timeAgo(it.created_at) });
  const { list } = useRevocable(`${path}/grants`, describe, "Nothing is granted.");
  return h(Dialog, { title: "Grants", onClose }, tags.p(null, "What this session may do without asking again."), list);
}
