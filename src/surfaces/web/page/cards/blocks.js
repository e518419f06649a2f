/** @import { Block, CallBlock, Card, Fact, ListBlock, Span, TextBlock } from "holdpoint/cards" */
import { isAlert, readDiff } from "holdpoint/cards";
import { h } from "preact";
import { useMemo } from "preact/hooks";
import { tags } from "../tags.js";
import { exactMarkdown, verbatim } from "../text/markdown.js";
import { hasHidden, visible, visibleProse, visibleText } from "../text/visible.js";
import { argumentList } from "./arguments.js";
import { drawAttachment } from "./attachments.js";
import { Diff } from "./diff.js";

const { code, div, li, p, pre, small, span, ul } = tags;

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
  return [
    diff !== undefined && h(Diff, { path: path ?? "", diff, whole: true }),
    path && h(FileFact, { path, diff }),
    argumentList(given, given.path === path ? ["path"] : []),
  ];
}

/** Names the file, unless its diff does. @param {{ path: string, diff?: string }} props */
function FileFact({ path, diff }) {
  const isNamed = useMemo(() => diff !== undefined && readDiff(diff, path).some(({ name }) => name === path), [
    path,
    diff,
  ]);
  return isNamed ? null : argumentList({ file: path });
}

/** @param {TextBlock} block */
function drawText({ text, style }) {
  if (style === "markdown") return exactMarkdown(text);
  if (style === "verbatim") return verbatim(text);
  return p({ plain: "hint", warning: "caution", alert: "alert" }[style], visibleProse(text));
}

/** @param {Block} block */
function drawBlock(block) {
  switch (block.type) {
    case "text":
      return drawText(block);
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
    case "attachments":
      return block.files.map(drawAttachment);
  }
}

/** @param {Fact[]} facts @param {string} look */
function drawFacts(facts, look) {
  const draw = (/** @type {Fact} */ { label, text, essential }) =>
    p(
      "fact",
      small(null, visibleProse(label)),
      " ",
      span({ class: "plain", dir: "auto" }, (essential ? visibleText : visibleProse)(text)),
    );
  return facts.length > 0 && div(look, facts.map(draw));
}

/** What a card has to say, always in this order: who asks, what for, and then why and who must agree. @param {Card} card */
export function drawContent({ title, summary, body, facts }) {
  return [
    body.filter(isAlert).map(drawBlock),
    drawFacts(facts.filter(({ ofAsker }) => ofAsker), "asker"),
    title && p({ class: "ask plain", dir: "auto" }, visibleText(title)),
    summary.length > 0 && p(title ? "hint" : "ask", summary.map(drawSpan)),
    body.filter((block) => !isAlert(block)).map(drawBlock),
    drawFacts(facts.filter(({ ofAsker }) => !ofAsker), "grounds"),
  ];
}
