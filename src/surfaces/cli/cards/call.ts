import { resolve } from "node:path";
import { type InboxRequest, LIMITS, type RequestOf } from "../../../contract/mod.ts";
import { expandHome } from "../../../support/files.ts";
import { exact } from "../../../support/visible.ts";
import { paint, terminalSize } from "../terminal/output.ts";
import { ago, inline, plural, shortPath } from "../terminal/text.ts";
import { block, byKey, type Card, field, NO, reasonLines } from "./card.ts";

/** The cards that ask whether a call may run. */

const VALUE_LINES = 6;
/** The arguments that a diff shows better. */
const IN_DIFF = ["content", "old_text", "new_text"];

function cut(value: string, max: number, lines: number): string {
  const kept = value.slice(0, max).split("\n").slice(0, lines).join("\n");
  return kept === value ? value : `${kept}… (${plural(value.length - kept.length, "more character")})`;
}

function diffLines(diff: string, whole: boolean): string[] {
  const all = block(exact(diff.replaceAll("\r\n", "\n")).trimEnd());
  const lines = all.slice(Math.max(0, all.findIndex((line) => line.startsWith("@@"))));
  const shown = (whole ? lines : lines.slice(0, LIMITS.cardDiffLines)).map((line) => {
    const colour = { "+": paint.green, "-": paint.red, "@": paint.cyan }[line[0]!] ?? String;
    return colour(whole ? line : cut(line, LIMITS.cardValueChars, 1));
  });
  const left = lines.length - shown.length;
  return left > 0 ? [...shown, paint.dim(`… (${plural(left, "more line")})`)] : shown;
}

function toolLines({ tool, arguments: given }: InboxRequest, diff: string | undefined, whole: boolean): string[] {
  const values = Object.entries(given).filter(([name]) => !diff || !IN_DIFF.includes(name)).flatMap(([name, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return field(inline(name), exact(whole ? text : cut(text, LIMITS.cardValueChars, VALUE_LINES)));
  });
  return [paint.cyan(inline(tool)), ...values, ...diff ? diffLines(diff, whole) : []];
}

function commandLines(command: string, cwd: string): string[] {
  const lines = block(exact(command));
  const { columns, rows } = terminalSize();
  const height = lines.reduce(
    (sum, line) => sum + Math.ceil((line.replaceAll("\t", "12345678").length + 4) / columns),
    0,
  );
  return [
    ...lines.map((line, at) => `${at ? " " : paint.dim("$")} ${paint.cyan(line)}`),
    paint.dim(`in ${shortPath(cwd)}`),
    ...height > rows - 8 ? [paint.yellow(`The command fills ${height} rows. Scroll up to read all of it.`)] : [],
  ];
}

/** Adds the key `v` to a card whose `lines` leave something out. */
function expandable(card: Card, whole: string[]): Card {
  if (whole.join("\n") === card.lines.join("\n")) return card;
  const read: Card["read"] = (typed) => typed.toLowerCase() === "v" ? { show: whole } : card.read(typed);
  return { ...card, keys: [...card.keys, ["v", "view all"]], read };
}

export function approvalCard(request: RequestOf<"approval">): Card {
  const { command, cwd, path, diff, grant } = request.detail;
  const named = request.arguments.path;
  // A link may lead somewhere other than the argument says.
  const elsewhere = path && typeof named === "string" && resolve(request.workspace, expandHome(named)) !== path;
  const lines = (whole: boolean): string[] => [
    ...command === undefined ? toolLines(request, diff, whole) : commandLines(command, cwd ?? request.workspace),
    ...elsewhere ? field("The file is", shortPath(path)) : [],
    ...reasonLines("Why it asks", request.reason),
  ];
  const granted = command !== undefined ? "command" : request.tool === "web_fetch" ? "site" : "tool";
  return expandable({
    title: "Approval needed",
    lines: lines(false),
    keys: [["y", "once"], ...grant ? [["s", `this ${granted} for the session`] as [string, string]] : [], NO],
    read: (typed) =>
      byKey(typed, { y: { decision: "allow" }, s: grant !== null && { decision: "allow", scope: "session" } }),
  }, lines(true));
}

export function recoveryCard(request: RequestOf<"recovery">): Card {
  const { command } = request.arguments;
  const shell = request.tool === "run_shell" && typeof command === "string";
  const lines = (whole: boolean): string[] => [
    ...shell ? commandLines(command, request.workspace) : toolLines(request, undefined, whole),
    `It was started ${ago(request.detail.started_at)} and its result was lost.`,
    paint.yellow("It may already have happened."),
  ];
  return expandable({
    title: "Run this again?",
    lines: lines(false),
    keys: [["y", "run it again"], NO],
    read: (typed) => byKey(typed, { y: { decision: "allow" } }),
  }, lines(true));
}
