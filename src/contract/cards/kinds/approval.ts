import type { RequestOf } from "../../request.ts";
import type { Action, Block, Card, Field, Span } from "../card.ts";
import { ALLOW, commandBlock, DECISION_FORM, DENY, omit, reasonFacts } from "../parts.ts";

/** The arguments that a diff shows better. */
const SHOWN_BY_DIFF = ["content", "old_text", "new_text"];

function summaryOf({ origin, title, tool, detail: { command, cwd, background, diff } }: RequestOf<"approval">): Span[] {
  const action = background ? "Start a background process" : "Run a command";
  if (command !== undefined) return cwd ? [`${action} in `, { code: cwd }] : [action];
  if (origin === "outside") return tool ? [{ code: tool }] : [];
  return diff !== undefined || title.includes(tool) ? [title] : [`${title} `, { code: tool }];
}

function callOf({ tool, arguments: given, workspace, detail }: RequestOf<"approval">): Block {
  const { command, cwd, path, diff } = detail;
  if (command !== undefined) return commandBlock(command, cwd ?? workspace, given);
  return { type: "call", tool, arguments: diff ? omit(given, SHOWN_BY_DIFF) : given, path, diff };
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
    body: namesAnAction(request) ? [callOf(request)] : [],
    facts: [
      ...reasonFacts(request.detail.description ?? null, "The tool says"),
      ...request.reason === request.title ? [] : reasonFacts(request.reason, "Why it asks"),
    ],
    asks: "decision",
    actions: grant ? [allowOnce, allowForSession, ...patterns.map(patternAction), DENY] : [allowOnce, DENY],
    form: { ...DECISION_FORM, fields, answer: ({ session }) => (session ? allowForSession : allowOnce).answer },
    editable: Object.keys(given).length > 0 ? { tool, arguments: given } : undefined,
  };
}
