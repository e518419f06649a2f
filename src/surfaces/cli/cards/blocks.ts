import { resolve } from "node:path";
import type { Block, CallBlock, Card, CommandBlock, ListBlock, TextBlock } from "../../../contract/cards/mod.ts";
import { attachmentLines } from "../../../contract/cards/attachments.ts";
import { type DiffFile, readDiff } from "../../../contract/cards/diff.ts";
import { nameText, valueText } from "../../../contract/cards/values.ts";
import { plural } from "../../../contract/cards/words.ts";
import { type Arguments, LIMITS } from "../../../contract/mod.ts";
import { expandHome } from "../../../support/files.ts";
import { exact } from "../../../support/visible.ts";
import { paint } from "../terminal/output.ts";
import { inline, shortPath } from "../terminal/text.ts";
import { labelledLines, textLines } from "./prompt.ts";

const VALUE_LINES = 6;

export interface DrawOptions {
  /** The folder that relative paths start from. */
  workspace: string;
  /** Whether long values and diffs are shown in full. */
  whole: boolean;
}

function cut(value: string, max: number, lines: number): string {
  const kept = value.slice(0, max).split("\n").slice(0, lines).join("\n");
  return kept === value ? value : `${kept}… (${plural(value.length - kept.length, "more character")})`;
}

const DIFF_COLOURS = { added: paint.green, removed: paint.red, hunk: paint.cyan, note: paint.dim, context: String };

function fileHeading({ name, state, added, removed }: DiffFile): string {
  return `${paint.bold(inline(exact(name)))}  ${state ? `(${state})  ` : ""}+${added} -${removed}`;
}

/** A diff that is cut still has every file, with its headers and its counts. */
function diffLines(diff: string, path: string | undefined, whole: boolean): string[] {
  const files = readDiff(diff, path);
  let room = whole ? Infinity : LIMITS.cardDiffLines;
  return files.flatMap((file) => {
    const kept = file.lines.filter(({ kind }) => kind === "note" || room-- > 0);
    const left = file.lines.length - kept.length;
    return [
      ...file.name && (files.length > 1 || file.name !== path || file.state) ? [fileHeading(file)] : [],
      ...kept.map(({ kind, text }) => DIFF_COLOURS[kind](exact(whole ? text : cut(text, LIMITS.cardValueChars, 1)))),
      ...left > 0 ? [paint.dim(`… (${plural(left, "more line")})`)] : [],
    ];
  });
}

function argumentLines(given: Arguments, whole: boolean): string[] {
  const fitted = (text: string): string => whole ? text : cut(text, LIMITS.cardValueChars, VALUE_LINES);
  return Object.entries(given).flatMap(([name, value]) => {
    const text = typeof value === "string" ? valueText(fitted(value)) : fitted(valueText(value));
    return labelledLines(inline(nameText(name)), exact(text));
  });
}

function callLines({ tool, arguments: given, path, diff }: CallBlock, { workspace, whole }: DrawOptions): string[] {
  // A link may lead somewhere other than the argument says, and an outside request may have no such argument.
  const elsewhere = path && (typeof given.path !== "string" || resolve(workspace, expandHome(given.path)) !== path);
  return [
    ...tool ? [paint.cyan(inline(tool))] : [],
    ...argumentLines(given, whole),
    ...diff ? diffLines(diff, path, whole) : [],
    ...elsewhere ? labelledLines("The file is", shortPath(path)) : [],
  ];
}

function commandLines({ command, cwd, otherArguments }: CommandBlock, { whole }: DrawOptions): string[] {
  return [
    ...textLines(exact(command)).map((line, at) => `${at ? " " : paint.dim("$")} ${paint.cyan(line)}`),
    ...cwd ? [paint.dim(`in ${shortPath(cwd)}`)] : [],
    ...argumentLines(otherArguments, whole),
  ];
}

function proseLines({ text, style }: TextBlock): string[] {
  const lines = textLines(text.replace(/\n$/, ""));
  if (style === "alert") return lines.map((line) => paint.bold(paint.red(`! ${line}`)));
  return style === "warning" ? lines.map(paint.yellow) : lines;
}

function itemLine({ name, format, note }: ListBlock["items"][number]): string {
  const short = format === "path" ? shortPath(name) : inline(format === "site" ? name.replace(/:443$/, "") : name);
  return paint.cyan(short) + (note ? `  ${paint.dim(`(${inline(note)})`)}` : "");
}

function blockLines(block: Block, options: DrawOptions): string[] {
  switch (block.type) {
    case "text":
      return proseLines(block);
    case "list":
      return block.items.map(itemLine);
    case "command":
      return commandLines(block, options);
    case "call":
      return callLines(block, options);
    case "attachments":
      return attachmentLines(block).map((line, at) => at ? exact(line) : paint.yellow(line));
  }
}

/** A card's title, body and facts, escaped for a terminal. */
export function cardLines({ title, body, facts }: Card, options: DrawOptions): string[] {
  return [
    ...title ? textLines(title).map(paint.bold) : [],
    ...body.flatMap((block) => blockLines(block, options)),
    ...facts.flatMap(({ label, text }) => labelledLines(inline(label), text)),
  ];
}
