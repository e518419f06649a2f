/** @import { Block, CallBlock, Card, ListBlock, Span } from "holdpoint/cards" */
import { h } from "preact";
import { tags } from "../tags.js";
import { Exact } from "../text/code.js";
import { markdown } from "../text/markdown.js";
import { hasHidden, visible, visibleProse } from "../text/visible.js";
import { argumentList } from "./arguments.js";
import { Diff } from "./diff.js";

const { code, li, p, pre, small, ul } = tags;

/** @param {Span} span */
function drawSpan(span) {
  return typeof span === "string" ? visible(span) : code("exact", visible(span.code));
}

/** @param {ListBlock["items"][number]} item */
function drawItem({ name, note }) {
  return li(null, code("exact", visible(name)), note && small(null, visibleProse(note)));
}

/** @param {CallBlock} call */
function drawCall({ arguments: given, path, diff }) {
  if (diff === undefined) return argumentList(path && !("path" in given) ? { path, ...given } : given);
  return [h(Diff, { path: path ?? "", diff }), argumentList(given, path ? ["path"] : [])];
}

/** @param {Block} block */
function drawBlock(block) {
  switch (block.type) {
    case "text":
      if (block.style === "markdown") return h(Exact.Provider, { value: true }, markdown(block.text));
      return p(block.style === "warning" ? "caution" : "hint", visibleProse(block.text));
    case "list":
      return ul("block items", block.items.map(drawItem));
    case "command":
      // A command is never cut or put in a box that scrolls: all of it is above the buttons.
      return [
        pre("block exact command", visible(block.command)),
        hasHidden(block.command) &&
        p("caution", "This command has invisible characters. They are shown as their codes."),
        argumentList(block.otherArguments),
      ];
    case "call":
      return drawCall(block);
  }
}

/** What a card has to say: its title, summary, body and facts. @param {Card} card */
export function drawContent({ title, summary, body, facts }) {
  return [
    title && p({ class: "ask plain", dir: "auto" }, visibleProse(title)),
    summary.length > 0 && p(title ? "hint" : "ask", summary.map(drawSpan)),
    body.map(drawBlock),
    facts.map(({ label, text }) =>
      p({ class: "plain fact", dir: "auto" }, small(null, visibleProse(label)), " ", visibleProse(text))
    ),
  ];
}
