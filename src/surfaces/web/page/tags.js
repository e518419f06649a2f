/** @import { Attributes, ComponentChildren, JSX, VNode } from "preact" */
import { h } from "preact";

/**
 * Elements as typed functions, so that there is nothing to compile: `tags.p("note", text)`. The first argument is
 * the attributes, or just the class. A child that is a string is always text, never markup.
 *
 * @type {{ [Tag in keyof JSX.IntrinsicElements]: (
 *   attributes?: (JSX.IntrinsicElements[Tag] & Attributes) | string | null,
 *   ...children: ComponentChildren[]
 * ) => VNode }}
 */
export const tags = new Proxy(Object.create(null), {
  get: (_, tag) => (/** @type {Attributes | string | null} */ attributes, /** @type {VNode[]} */ ...children) =>
    h(String(tag), typeof attributes === "string" ? { class: attributes } : attributes, ...children),
});
