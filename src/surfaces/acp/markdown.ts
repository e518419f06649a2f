import { visible } from "../../support/visible.ts";

/** A code block that `text` cannot close. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** Markdown that reads as `text`, with no link, image or markup. */
export function literal(text: string): string {
  return visible(text).replace(/[\\`*_[\]<>&#|~]/g, "\\$&");
}
