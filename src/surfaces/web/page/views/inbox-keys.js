import { useLayoutEffect } from "preact/hooks";

/** @type {Record<string, number>} */
const STEPS = { j: 1, k: -1 };

/**
 * J and K go to the next and the previous pending card, O folds or opens one, / searches and Escape leaves a field.
 * None of them answers, and the focus lands on the card itself and never on a button.
 * @param {{ goTo: (id: string) => void, toggle: (id: string) => void }} cards
 */
export function useInboxKeys({ goTo, toggle }) {
  useLayoutEffect(() => {
    const onKey = (/** @type {KeyboardEvent} */ event) => {
      const { key, target } = event;
      if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      if (!(target instanceof HTMLElement) || target.closest("dialog")) return;
      const current = target.closest("article");
      if (key === "Escape") return (current ?? target.closest("main"))?.focus();
      if (target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) return;

      const idOf = (/** @type {Element} */ card) => card.id.replace("card-", "");
      if (key === "/") {
        /** @type {HTMLElement | null} */ (document.querySelector(".filters input"))?.focus();
      } else if (current && (key === "o" || (key === "Enter" && target === current))) {
        toggle(idOf(current));
      } else if (Object.hasOwn(STEPS, key)) {
        const cards = [...document.querySelectorAll("article")].filter((it) =>
          it === current || !it.matches(".closed")
        );
        const next = cards[current ? cards.indexOf(current) + (STEPS[key] ?? 0) : 0];
        if (next) goTo(idOf(next));
      } else return;
      event.preventDefault();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}
