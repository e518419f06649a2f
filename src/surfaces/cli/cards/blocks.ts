import { resolve } from "node:path";
import type { Block, CallBlock, Card, CommandBlock, ListBlock } from "../../../contract/cards/mod.ts";
import { plural } from "../../../contract/cards/words.ts";
import { type Arguments, LIMITS } from "../../../contract/mod.ts";
import { expandHome } from "../../../support/files.ts";
import { exact } from "../../../support/visible.ts";
import { paint, terminalSize } from "../terminal/output.ts";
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

function diffLines(diff: string, whole: boolean): string[] {
  const all = textLines(exact(diff.replaceAll("\r\n", "\n")).trimEnd());
  const lines = all.slice(Math.max(0, all.findIndex((line) => line.startsWith("@@"))));
  const shown = (whole ? lines : lines.slice(0, LIMITS.cardDiffLines)).map((line) => {
    const colour = { "+": paint.green, "-": paint.red, "@": paint.cyan }[line[0]!] ?? String;
    return colour(whole ? line : cut(line, LIMITS.cardValueChars, 1));
  });
  const left = lines.length - shown.length;
  return left > 0 ? [...shown, paint.dim(`… (${plural(left, "more line")})`)] : shown;
}

function argumentLines(given: Arguments, whole: boolean): string[] {
  return Object.entries(given).flatMap(([name, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return labelledLines(inline(name), exact(whole ? text : cut(text, LIMITS.cardValueChars, VALUE_LINES)));
  });
}

function callLines({ tool, arguments: given, path, diff }: CallBlock, { workspace, whole }: DrawOptions): string[] {
  // A link may lead somewhere other than the argument says, and an outside request may have no such argument.
  const elsewhere = path && (typeof given.path !== "string" || resolve(workspace, expandHome(given.path)) !== path);
  return [
    ...tool ? [paint.cyan(inline(tool))] : [],
    ...argumentLines(given, whole),
    ...diff ? diffLines(diff, whole) : [],
    ...elsewhere ? labelledLines("The file is", shortPath(path)) : [],
  ];
}

function commandLines({ command, cwd, otherArguments }: CommandBlock, { whole }: DrawOptions): string[] {
  const lines = textLines(exact(command));
  const { columns, rows } = terminalSize();
  const rowsOf = (line: string): number => Math.ceil((line.replaceAll("\t", " ".repeat(8)).length + 4) / columns);
  const height = lines.reduce((sum, line) => sum + rowsOf(line), 0);
  return [
    ...lines.map((line, at) => `${at ? " " : paint.dim("$")} ${paint.cyan(line)}`),
    ...cwd ? [paint.dim(`in ${shortPath(cwd)}`)] : [],
    ...argumentLines(otherArguments, whole),
    ...height > rows - 8 ? [paint.yellow(`The command fills ${height} rows. Scroll up to read all of it.`)] : [],
  ];
}

function itemLine({ name, format, note }: ListBlock["items"][number]): string {
  const short = format === "path" ? shortPath(name) : inline(format === "site" ? name.replace(/:443$/, "") : name);
  return paint.cyan(short) + (note ? `  ${paint.dim(`(${inline(note)})`)}` : "");
}

function blockLines(block: Block, options: DrawOptions): string[] {
  switch (block.type) {
    case "text":
      return textLines(block.text.trimEnd()).map((line) => block.style === "warning" ? paint.yellow(line) : line);
    case "list":
      return block.items.map(itemLine);
    case "command":
      return commandLines(block, options);
    case "call":
      return callLines(block, options);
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
