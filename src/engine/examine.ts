import type { Arguments } from "../contract/mod.ts";
import { decide, type Verdict } from "../policy/decide.ts";
import type { Intent } from "../policy/intent.ts";
import type { Scope } from "../policy/scope.ts";
import { getSession } from "../store/sessions.ts";
import { messageOf } from "../support/log.ts";
import { oneLine } from "../support/text.ts";
import { enrichIntent } from "../tools/enrich-intent.ts";
import type { Overlay, Preview, Tool } from "../tools/tool.ts";
import type { Engine } from "./engine.ts";

/** A call that could run, and what the policy says to it. */
export interface Examined {
  tool: Tool;
  args: unknown;
  intent: Intent;
  verdict: Verdict;
  preview: Preview | null;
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

/** Finds out what a call would do, and what the policy says to that. Changes nothing but `overlay`. */
export async function examine(
  { toolbox, redactor }: Engine,
  scope: Scope,
  name: string,
  given: Arguments,
  overlay: Overlay = new Map(),
): Promise<Examined | Faulty> {
  let tool: Tool | undefined;
  let invalid = true;
  try {
    tool = await toolbox.find(name, scope);
    if (!tool) return { fault: `Unknown tool: there is none named ${JSON.stringify(oneLine(name, 100))}.`, invalid };
    const args = tool.parse(given);
    invalid = false;
    const intent = await enrichIntent(await tool.intent(args, scope), scope);
    const verdict = decide(name, intent, scope);
    const preview = verdict.kind !== "refuse" && tool.preview ? await tool.preview(args, intent, overlay, scope) : null;
    return { tool, args, intent, verdict, preview };
  } catch (error) {
    const fault = redactor.redact(messageOf(error));
    return { tool, fault: fault.startsWith("arguments") ? `Invalid ${fault}` : fault, invalid };
  }
}

/** The verdict under the mode and grants of the commit in hand, which may have changed since `examine`. */
export function currentVerdict({ tool, intent, verdict }: Examined, scope: Scope): Verdict {
  return verdict.kind === "refuse" ? verdict : decide(tool.name, intent, scope);
}
