import type { RequestOf } from "../../request.ts";
import type { Action, Block, Card, Fact, Field, Span } from "../card.ts";
import { isCutDiff, readDiff } from "../diff.ts";
import { ALLOW, commandBlock, DECISION_FORM, DENY, diffWarnings, omit, reasonFacts } from "../parts.ts";

/** The arguments of our file tools that their diff shows better. */
const SHOWN_BY_DIFF = ["content", "old_text", "new_text"];

function summaryOf({ origin, title, tool, detail: { command, cwd, background, diff } }: RequestOf<"approval">): Span[] {
  const action = background ? "Start a background process" : "Run a command";
  if (command !== undefined) return cwd ? [`${action} in `, { code: cwd }] : [action];
  if (origin === "outside") return tool ? [{ code: tool }] : [];
  return diff !== undefined || title.includes(tool) ? [title] : [`${title} `, { code: tool }];
}

/** Whether `diff` has all of `text`, and only that, as what its one file becomes. */
function leaves(diff: string, text: string): boolean {
  const [file, other] = readDiff(diff);
  const kept = file!.lines.filter(({ kind }) => kind === "added" || kind === "context");
  return !other && kept.map((line) => line.text.slice(1)).join("\n") === text.replace(/\n$/, "");
}

/** An outside asker's diff need not have been made from its arguments, so there each is compared with it. */
function shownByDiff({ origin, arguments: given, detail: { diff } }: RequestOf<"approval">): string[] {
  if (!diff || isCutDiff(diff)) return [];
  if (origin === "agent") return SHOWN_BY_DIFF;
  const repeats = Object.keys(given).filter((name) => given[name] === diff);
  return typeof given.content === "string" && leaves(diff, given.content) ? [...repeats, "content"] : repeats;
}

/** What an outside asker has given that the block of its command or call has no place for. */
function otherDetails({ origin, tool, detail: { command, cwd, path, paths } }: RequestOf<"approval">): Fact[] {
  if (origin !== "outside") return [];
  const given = command === undefined ? { In: cwd } : { Tool: tool, File: path };
  return Object.entries({ ...given, "Also changes": paths?.join(", ") }).flatMap(([label, text]) =>
    text ? [{ label, text, essential: true }] : []
  );
}

function callOf(request: RequestOf<"approval">): Block[] {
  const { tool, arguments: given, workspace, detail } = request;
  const { command, cwd, path, diff } = detail;
  if (command === undefined) return [{ type: "call", tool, arguments: omit(given, shownByDiff(request)), path, diff }];
  const change: Block[] = diff ? [{ type: "call", tool: "", arguments: {}, diff }] : [];
  return [commandBlock(command, cwd ?? workspace, given), ...change];
}

/** An outside request may be a title and no more. */
function namesAnAction({ tool, arguments: given, detail: { command, path, diff } }: RequestOf<"approval">): boolean {
  return Boolean(tool || command || path || diff) || Object.keys(given).length > 0;
}

/** What a grant for the session would cover, in a word. */
function grantedThing({ tool, detail }: RequestOf<"approval">): string {
  if (detail.command !== undefined) return "command";
  return tool === "web_fetch" ? "site" : "tool";
}

function patternAction(pattern: string, at: number): Action {
  return {
    id: `allow_pattern_${at + 1}`,
    label: `Allow for this session: ${pattern}`,
    keys: [String(at + 1)],
    keyLabel: `${pattern} for the session`,
    answer: { decision: "allow", scope: "session", pattern },
  };
}

export function approvalCard(request: RequestOf<"approval">): Card {
  const { tool, arguments: given, detail: { grant, patterns = [] } } = request;
  const allowOnce: Action = { ...ALLOW, keyLabel: "once" };
  const allowForSession: Action = {
    id: "allow_session",
    label: `Allow for this session: ${grant}`,
    keys: ["s"],
    keyLabel: `this ${grantedThing(request)} for the session`,
    answer: { decision: "allow", scope: "session" },
  };
  const fields: Field[] = grant
    ? [{ type: "flag", id: "session", label: "Allow for this session", description: grant, initial: false }]
    : [];
  return {
    heading: "Approval needed",
    title: request.origin === "outside" ? request.title : undefined,
    summary: summaryOf(request),
    body: namesAnAction(request) ? [...callOf(request), ...diffWarnings(request.detail.diff)] : [],
    facts: [
      ...otherDetails(request),
      ...reasonFacts(request.detail.description ?? null, "The tool says"),
      ...reasonFacts(request.reason, "Why it asks"),
    ],
    asks: "decision",
    actions: grant ? [allowOnce, allowForSession, ...patterns.map(patternAction), DENY] : [allowOnce, DENY],
    form: { ...DECISION_FORM, fields, answer: ({ session }) => (session ? allowForSession : allowOnce).answer },
    editable: Object.keys(given).length > 0 ? { tool, arguments: given } : undefined,
  };
}
