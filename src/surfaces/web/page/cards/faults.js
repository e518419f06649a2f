/** What is wrong with a card's fields. A fault stays at its field until that is changed. */
import { Problem } from "holdpoint/problem";
import { draft } from "../state/drafts.js";

/** @typedef {{ name: string, detail: string }} Fault `name` is the field's id, and `detail` follows its label. */

/** @param {string} requestId */
export const faultsOf = (requestId) => draft(requestId, "faults", /** @type {Fault[]} */ ([]));

/** Those for which the server has refused an answer. @param {unknown} error @returns {Fault[]} */
export function faultsIn(error) {
  return error instanceof Problem && Array.isArray(error.extra.errors) ? error.extra.errors : [];
}

/** Also goes to the first field at fault. @param {string} requestId @param {Fault[]} faults */
export function showFaults(requestId, faults) {
  faultsOf(requestId)[1](faults);
  const first = document.querySelector(`#card-${requestId} :is([aria-invalid=true], .faulty :is(input, button))`);
  if (!(first instanceof HTMLElement)) return;
  first.focus({ preventScroll: true });
  first.scrollIntoView({ block: "center" });
}

/** Fields with half a date or a number in them, which a browser reports as empty. @param {string} requestId */
export function unreadableFields(requestId) {
  const inputs = document.getElementById(`card-${requestId}`)?.querySelectorAll("input") ?? [];
  return [...inputs].filter(({ validity }) => validity.badInput).map(({ name, type }) => ({
    name,
    detail: type === "number" ? "must be a number" : "is not complete, or is no real date",
  }));
}
