/** @import { ComponentChildren } from "preact" */
import { changed } from "../state/changes.js";
import { tags } from "../tags.js";

/** Longer than the gap between the clicks of a double click. */
const SETTLE_MS = 600;

/** It is one for the whole page, because the second click lands on whichever button has taken the first one's place. */
let held = false;

/**
 * @typedef {object} Destructive
 * @property {{ run: (work: () => Promise<unknown>) => Promise<void> }} action From `useAction`; it keeps the error.
 * @property {() => Promise<unknown>} work
 * @property {string} [question] Asked first, where the work cannot be undone or locks somebody out.
 * @property {string} [label] The accessible name, where the text alone does not say which item is meant.
 * @property {string} [class]
 */

/**
 * Every button that cancels, removes, revokes, stops or reverts. Once one is pressed, all of them are held until its
 * work is done and the page has settled.
 * @param {Destructive} options @param {ComponentChildren[]} children
 */
export function destructiveButton({ action, work, question, label, class: className }, ...children) {
  const onClick = async (/** @type {MouseEvent} */ event) => {
    if (held || event.detail > 1 || (question && !confirm(question))) return;
    held = true;
    changed();
    await action.run(work);
    setTimeout(() => {
      held = false;
      changed();
    }, SETTLE_MS);
  };
  return tags.button(
    { type: "button", class: className, "aria-label": label, "aria-disabled": held, onClick },
    ...children,
  );
}
