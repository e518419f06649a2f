/** @import { Grant } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { tags } from "../tags.js";
import { Dialog } from "./controls.js";
import { useRevocable } from "./revocable.js";

/** @param {{ path: string, onClose: () => void }} props `path` is the session's. */
export function Grants({ path, onClose }) {
  const { list } = useRevocable(`${path}/grants`, (/** @type {Grant} */ it) => it.description, "Nothing is granted.");
  return h(Dialog, { title: "Grants", onClose }, tags.p(null, "What this session may do without asking again."), list);
}
