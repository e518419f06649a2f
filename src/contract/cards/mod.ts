/**
 * The one description of a card, which every surface draws. The web page loads these same modules with their types
 * stripped, so they take nothing but types from outside this folder, and use no API of Deno or Node.
 */
export * from "./answering.ts";
export { attachmentLines } from "./attachments.ts";
export type * from "./card.ts";
export * from "./describe.ts";
export * from "./diff.ts";
export * from "./numbers.ts";
export * from "./outcome.ts";
export { isAlert } from "./terms.ts";
export * from "./values.ts";
export { stillNeeded } from "./votes.ts";
