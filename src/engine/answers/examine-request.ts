/** What the policy that this process has now says to a request. It may differ from the one that opened it. */
import type { Arguments, AskedCall, Detail } from "../../contract/mod.ts";
import type { Asked, Edit, Judge } from "../../inbox/inbox.ts";
import { realArguments } from "../../inbox/redact.ts";
import { callerOf, withGroups } from "../../policy/callers.ts";
import { decide } from "../../policy/decide.ts";
import { folderOf, outsideAct } from "../../policy/outside.ts";
import { meaningOf } from "../../policy/readings.ts";
import { entryList, ruleList } from "../../policy/rule-list.ts";
import type { Engine } from "../engine.ts";
import { currentScope, examine } from "../examine.ts";
import { budgetAsk } from "./budget.ts";

const NOTHING: Judge = () => null;

/** The real arguments are judged, since those are what the claimant is given. */
async function examineOutside(engine: Engine, asked: Asked, edit?: Edit): Promise<Judge> {
  const { store, redactor, policy } = engine;
  const { kind, tool, metadata, requested_by, on_behalf_of, routing } = asked;
  const args = realArguments(redactor, asked, edit);
  const detail = kind === "approval" ? asked.detail as Detail<"approval"> : undefined;
  const call: AskedCall = { tool, arguments: args, detail, metadata: metadata ?? undefined };
  const { hasRules, hasConditions } = policy.current;
  const act = await outsideAct(call, hasRules);
  const known = callerOf("outside", requested_by, on_behalf_of);
  const caller = hasConditions ? await store.peek((db) => withGroups(db, known)) : known;
  const fixed = { caller, metadata: metadata ?? {}, workspace: folderOf(call), askedQuorum: routing?.asked_quorum };
  if (hasRules !== policy.current.hasRules) return await examineOutside(engine, asked, edit);
  return () => {
    const verdict = decide(act, { ...fixed, policy: policy.current, now: store.database.now() });
    // No rule can fill in a form, or answer a question.
    return verdict.kind === "run" && kind !== "approval" ? null : verdict;
  };
}

/** The arguments of the call that the answer would allow. A folder request is edited by naming another folder. */
function allowedArguments({ arguments: given }: Asked, edit?: Edit): Arguments {
  const { arguments: edited, path } = edit?.answer ?? {};
  return edited ?? (path === undefined ? given : { ...given, path });
}

/** Examining a call may start its MCP server, which is not worth it for a tool that no rule restricts. */
function mayRestrict({ policy: { current: { rules, approvals } } }: Engine, tool: string): boolean {
  const meaning = meaningOf(tool);
  const tools = meaning ? [tool, meaning, "read_file", "write_file", "edit_file"] : [tool];
  return [entryList(approvals), ruleList(rules.deny), ruleList(rules.ask)].some((it) =>
    it.namingWidely(tools).length > 0
  );
}

/** What a session's own settings refuse is found when the call starts, and a later change of them may still allow it. */
async function examineCall(engine: Engine, asked: Asked, edit?: Edit): Promise<Judge> {
  // A tool's own question in mid-call is for whoever uses the session. The call was allowed before it started.
  if (asked.kind === "form" || !mayRestrict(engine, asked.tool)) return NOTHING;
  const scope = { ...await currentScope(engine, asked.session_id), rules: null, mode: "ask" as const };
  const examined = await examine(engine, scope, asked.tool, allowedArguments(asked, edit), {
    bindsScripts: () => false,
  });
  if ("fault" in examined) return NOTHING;
  const { verdict } = examined;
  return verdict.kind === "refuse" && !verdict.rule ? NOTHING : () => verdict;
}

export async function examineRequest(engine: Engine, asked: Asked, edit?: Edit): Promise<Judge> {
  if (asked.origin === "outside") return await examineOutside(engine, asked, edit);
  if (asked.origin === "gateway") return await engine.gateway.examine(asked, edit);
  if (asked.origin === "call") return await examineCall(engine, asked, edit);
  if (asked.kind !== "budget") return NOTHING;
  const { budget, spent } = asked.detail as Detail<"budget">;
  const ask = budgetAsk(budget, spent, await currentScope(engine, asked.session_id));
  return () => ({ kind: "ask", ask, reviewable: false });
}
