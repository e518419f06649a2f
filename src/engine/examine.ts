import type { Arguments } from "../contract/mod.ts";
import type { Verdict } from "../inbox/verdict.ts";
import { decide } from "../policy/decide.ts";
import { whyClosed } from "../policy/folders.ts";
import type { Intent } from "../policy/intent.ts";
import type { Scope } from "../policy/scope.ts";
import { DatabaseUnavailable } from "../store/database.ts";
import { findPreamble } from "../store/preambles.ts";
import type { Binding, SessionRow } from "../store/rows.ts";
import { getSession } from "../store/sessions.ts";
import { boundScripts } from "../support/commands/scripts.ts";
import { messageOf } from "../support/log.ts";
import { enrichIntent } from "../tools/enrich-intent.ts";
import { intendedName, unknownTool } from "../tools/names.ts";
import { realPathOrSame } from "../tools/real-paths.ts";
import type { Overlay, Tool } from "../tools/tool.ts";
import type { Engine } from "./engine.ts";

/** A call that could run, and what the policy says to it. */
export interface Examined {
  tool: Tool;
  args: unknown;
  intent: Intent;
  verdict: Verdict;
  /** What it would do to a file: empty if nothing, and null if that was not worked out. */
  diff: string | null;
  /** What consent to the call would be bound to, as things are now. */
  binding: Binding;
}

/** A call that cannot run as things stand. */
export interface Faulty {
  tool?: Tool;
  fault: string;
  /** Whether it never could run: the tool is unknown, or the arguments do not fit it. */
  invalid: boolean;
}

export function currentScope({ store, toolbox }: Engine, sessionId: string): Promise<Scope> {
  return store.read(async (db) => await toolbox.readScope(db, await getSession(db, sessionId)));
}

/** The scope of a session as it lately was. A commit that acts on a verdict reads the scope again. */
export function likelyScope({ store, toolbox }: Engine, session: Readonly<SessionRow>): Promise<Scope> {
  return store.peek((db) => toolbox.readScope(db, session));
}

/** Where a call acts. Its arguments alone do not settle that: a link can be moved, and a setting changed. */
export function targetOf(intent: Intent): string | undefined {
  switch (intent.effect) {
    case "read":
    case "write":
      return intent.path;
    case "command":
      return realPathOrSame(intent.cwd);
    case "fetch":
      return intent.url;
    case "connector":
      return intent.service;
    case "ask":
    case "none":
      return undefined;
  }
}

/** The tool that `name` means. Throws if there is none, and says which the model was offered. */
async function findTool({ store, toolbox }: Engine, scope: Scope, name: string): Promise<Tool> {
  const exact = await toolbox.find(name, scope);
  if (exact) return exact;
  const preamble = await store.read(async (db) =>
    findPreamble(db, (await getSession(db, scope.sessionId)).preamble_id)
  );
  const offered = preamble?.tools.map((tool) => tool.name) ?? [];
  // A tool that was offered and has gone must not be taken for another with a similar name.
  const intended = offered.includes(name) ? undefined : intendedName(name, offered);
  const tool = intended && await toolbox.find(intended, scope);
  if (!tool) throw new Error(unknownTool(name, offered));
  return tool;
}

interface ExamineOptions {
  overlay?: Overlay;
  /** Whether somebody will be shown the diff of a call that gets this verdict. */
  showsDiff?(verdict: Verdict): boolean;
  /** Whether a command that gets this verdict is bound to its scripts. Default: if somebody will be asked. */
  bindsScripts?(verdict: Verdict): boolean;
}

async function commandBinding(
  { command, cwd, unconfined }: Intent & { effect: "command" },
  scope: Scope,
): Promise<Binding> {
  const scripts = await boundScripts(command, cwd, (path) => !whyClosed(path, scope));
  return { scripts, ...unconfined && { unconfined } };
}

/** Finds out what a call would do, and what the policy says to that. Changes nothing but `overlay`. */
export async function examine(
  engine: Engine,
  scope: Scope,
  name: string,
  given: Arguments,
  { overlay = new Map(), showsDiff = () => false, bindsScripts = ({ kind }) => kind === "ask" }: ExamineOptions = {},
): Promise<Examined | Faulty> {
  let tool: Tool | undefined;
  let invalid = true;
  try {
    tool = await findTool(engine, scope, name);
    const args = tool.parse(given);
    invalid = false;
    const call = { tool: tool.name, args: args as Arguments };
    const intent = await enrichIntent({ ...call, intent: await tool.intent(args, scope) }, scope);
    const verdict = decide({ ...call, intent }, scope);
    const preview = verdict.kind === "refuse"
      ? null
      : await tool.preview?.(args, intent, overlay, scope, showsDiff(verdict));
    const diff = preview ? preview.diff : "";
    const bound = intent.effect === "command" && bindsScripts(verdict)
      ? await commandBinding(intent, scope)
      : preview?.binding;
    return { tool, args, intent, verdict, diff, binding: { target: targetOf(intent), ...bound } };
  } catch (error) {
    if (error instanceof DatabaseUnavailable) throw error;
    const fault = engine.redactor.redact(messageOf(error));
    return { tool, fault: fault.startsWith("arguments") ? `Invalid ${fault}` : fault, invalid };
  }
}

/** The verdict under the policy, mode and grants of the commit in hand, which may have changed since `examine`. */
export function currentVerdict({ tool, args, intent, verdict }: Examined, scope: Scope): Verdict {
  return verdict.kind === "refuse" ? verdict : decide({ tool: tool.name, args: args as Arguments, intent }, scope);
}
