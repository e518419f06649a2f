/**
 * When the focused element is removed, a browser sends the keyboard back to the top of the page. This keeps it where
 * the element was. It never lands on a button other than the one that opened a dialog, so that a key that is pressed
 * twice cannot press something else.
 */

/** The focused element and those around it, each with the sibling before it. */
let trail = /** @type {{ element: Element, before: Element | null }[]} */ ([]);
/** What had the focus last, outside any dialog. @type {HTMLElement | null} */
let opener = null;

/** @param {FocusEvent} event */
function remember({ target }) {
  if (!(target instanceof HTMLElement)) return;
  if (!target.closest("dialog")) opener = target;
  trail = [];
  for (let /** @type {Element | null} */ element = target; element; element = element.parentElement) {
    trail.push({ element, before: element.previousElementSibling });
  }
}

function restore() {
  const kept = trail.findIndex(({ element }) => element.isConnected);
  if (kept < 1 || document.activeElement !== document.body) return;
  if (opener?.isConnected && !document.querySelector("dialog[open]")) return opener.focus({ preventScroll: true });
  const before = trail[kept - 1]?.before;
  const inPlace = before?.isConnected ? before.nextElementSibling ?? before : null;
  const heir = inPlace?.matches("div, section, article, li, p, pre") ? inPlace : trail[kept]?.element;
  if (!(heir instanceof HTMLElement)) return;
  if (heir.tabIndex < 0) heir.tabIndex = -1;
  heir.focus({ preventScroll: true });
}

/** @param {HTMLElement} root */
export function keepFocus(root) {
  root.addEventListener("focusin", remember);
  new MutationObserver(restore).observe(root, { childList: true, subtree: true });
}
