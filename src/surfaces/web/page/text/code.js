import { createContext, h } from "preact";
import { useContext, useRef, useState } from "preact/hooks";
import { tags } from "../tags.js";
import { visible, visibleProse } from "./visible.js";

const { button, code, div, pre } = tags;

/** Set around the Markdown of a card, where code is something that a person consents to. */
export const Exact = createContext(false);

/** @param {{ text: string }} props */
export function Code({ text }) {
  return code(null, useContext(Exact) ? visible(text) : visibleProse(text));
}

/** @param {{ text: string }} props */
export function CodeBlock({ text }) {
  const [copied, setCopied] = useState("");
  const block = useRef(/** @type {HTMLPreElement | null} */ (null));
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(text);
    } catch {
      // A page that is served over plain HTTP has no clipboard, so the person is left to copy the selection.
      if (block.current) getSelection()?.selectAllChildren(block.current);
    }
  };
  return div(
    "code",
    button({ type: "button", class: "quiet", onClick: copy }, copied === text ? "Copied" : "Copy"),
    pre({ ref: block, tabIndex: 0 }, h(Code, { text })),
  );
}
