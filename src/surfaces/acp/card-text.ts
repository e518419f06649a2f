/** A card as the text that an editor shows beside its options. */
import { attachmentLines, type Block, type CallBlock, type Card, isAlert } from "../../contract/cards/mod.ts";
import { omit } from "../../contract/cards/parts.ts";
import type { Arguments } from "../../contract/mod.ts";
import { exact, visible } from "../../support/visible.ts";
import type { ShownCall } from "./calls.ts";
import { fenced, literal } from "./markdown.ts";

function argumentsText(given: Arguments): string[] {
  return Object.keys(given).length > 0 ? [fenced(exact(JSON.stringify(given, null, 2)), "json")] : [];
}

function labelled(label: string, text: string | undefined): string[] {
  return text ? [literal(`${label}: ${exact(text)}`)] : [];
}

/** Leaves out what the editor draws of `shown` by itself: the tool, and the file and hunks of a change. */
function callText({ tool, arguments: given, path, diff }: CallBlock, shown?: ShownCall): string[] {
  const isDrawn = Boolean(shown?.change);
  const repeatsPath = isDrawn && (given.path === path || path?.endsWith(`/${given.path}`));
  // An editor's own view of a diff does not mark invisible characters.
  const needsDiff = diff && (!isDrawn || exact(diff) !== diff);
  return [
    ...tool === shown?.fields.name ? [] : labelled("Tool", tool),
    ...isDrawn ? [] : labelled("File", path),
    ...argumentsText(repeatsPath ? omit(given, ["path"]) : given),
    ...needsDiff ? [fenced(exact(diff), "diff")] : [],
  ];
}

function blockText(block: Block, shown?: ShownCall): string[] {
  switch (block.type) {
    case "text":
      if (block.style === "alert") return [`**${literal(block.text)}**`];
      return [
        block.style === "verbatim" || block.style === "markdown" ? fenced(visible(block.text)) : literal(block.text),
      ];
    case "list":
      return [fenced(block.items.map(({ name, note }) => exact(note ? `${name}  (${note})` : name)).join("\n"))];
    case "command":
      return [fenced(exact(block.command), "sh"), ...labelled("In", block.cwd), ...argumentsText(block.otherArguments)];
    case "call":
      return callText(block, shown);
    case "attachments":
      return [fenced(exact(attachmentLines(block).join("\n")))];
  }
}

/** All that a person must see before answering, as Markdown. `shown` is the call that stands beside it. */
export function cardMarkdown({ title = "", facts, summary, body }: Card, shown?: ShownCall): string {
  const textOf = (blocks: Block[]): string[] => blocks.flatMap((block) => blockText(block, shown));
  // An editor shows a call under a title of its own, which the summary would only repeat.
  const isCall = body.some(({ type }) => type === "call" || type === "command");
  return [
    ...textOf(body.filter(isAlert)),
    literal(title),
    ...facts.map(({ label, text }) => literal(`${label}: ${text}`)),
    isCall ? "" : literal(summary.map((span) => typeof span === "string" ? span : span.code).join("")),
    ...textOf(body.filter((block) => !isAlert(block))),
  ].filter(Boolean).join("\n\n");
}

function plainText(block: Block): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "list":
      return block.items.map(({ name, note }) => note ? `${name} (${note})` : name).join("\n");
    case "command":
      return block.command;
    case "call":
      return `${block.tool} ${JSON.stringify(block.arguments)}`.trim();
    case "attachments":
      return attachmentLines(block).join("\n");
  }
}

/** The same for the message of a form, which is plain text. */
export function cardMessage({ title, body, facts, form }: Card): string {
  const paragraphs = [
    title,
    ...body.map(plainText),
    ...facts.map(({ label, text }) => `${label}: ${text}`),
    form.prompt,
  ];
  return visible([...new Set(paragraphs)].filter(Boolean).join("\n\n"));
}
