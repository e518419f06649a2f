/** A call of the gateway as an act for the policy. */
import type { Actor, Arguments } from "../contract/mod.ts";
import type { Verdict } from "../inbox/verdict.ts";
import { callerOf, withGroups } from "../policy/callers.ts";
import { decide } from "../policy/decide.ts";
import type { Act } from "../policy/intent.ts";
import { readingsOf } from "../policy/readings.ts";
import { ruleList } from "../policy/rule-list.ts";
import { Matcher } from "../policy/rules.ts";
import type { Situation } from "../policy/scope.ts";
import { oneLine } from "../support/text.ts";
import type { ToolDefinition } from "../tools/mcp/client.ts";
import type { Context } from "./context.ts";

export function judgedName(server: string, tool: string): string {
  return `mcp__${server}__${tool}`;
}

/** Gives the situation as it is when the result is called. */
export async function situationOf({ store, policy }: Context, actor: Actor): Promise<() => Situation> {
  const known = callerOf("gateway", actor);
  const needsGroups = policy.current.hasConditions && known.person !== null;
  const caller = needsGroups
    ? await store.peek((db) => withGroups(db, known))
    : { ...known, ...!known.person && { groups: [] } };
  return () => ({ policy: policy.current, caller, metadata: {}, now: store.database.now(), workspace: "" });
}

type Described = Pick<ToolDefinition, "name" | "annotations">;

function actOf(
  server: string,
  { name, annotations }: Described,
  args: Arguments,
): Act & { intent: { effect: "connector" } } {
  const title = `Use ${oneLine(name, 200)} of the MCP server ${server}`;
  return { tool: judgedName(server, name), args, intent: { effect: "connector", service: server, title, annotations } };
}

/** Does the slow part of judging a call. The result gives the verdict of the policy that is in force by then. */
export async function examineCall(
  context: Context,
  caller: Actor,
  server: string,
  tool: Described,
  args: Arguments,
): Promise<() => Verdict> {
  const act = actOf(server, tool, args);
  act.intent.readings = await readingsOf(act.tool, args, {}, "");
  const situation = await situationOf(context, caller);
  return () => decide(act, situation());
}

/** Whether a deny rule holds for every call that this caller could make of the tool. */
export function isAlwaysDenied(situation: Situation, server: string, tool: Described): boolean {
  const matcher = new Matcher(actOf(server, tool, {}), situation);
  return matcher.matches(ruleList(situation.policy.rules.deny), matcher.readings[0])
    .some(({ rule: { pattern, when = "" } }) => pattern === undefined && !/\b(args|now)\b/.test(when));
}
