/** What the policy would say to a call, which nobody has made. */
import { BUILT_IN_TOOLS } from "../config/tool-names.ts";
import { invalid, type Policy, type PolicyAnswer, type PolicyQuestion } from "../contract/mod.ts";
import { ruleOf, type Verdict } from "../inbox/verdict.ts";
import { decide } from "../policy/decide.ts";
import { folderOf, outsideAct } from "../policy/outside.ts";
import type { Caller } from "../policy/scope.ts";
import { findPerson } from "../store/people.ts";
import type { Engine } from "./engine.ts";

export function answerOf(verdict: Verdict): PolicyAnswer {
  const { to = [], quorum = 1 } = verdict.kind === "ask" && verdict.ask.required || {};
  const decision = ({ run: "allow", ask: "ask", refuse: "deny" } as const)[verdict.kind];
  const reason = verdict.kind === "ask" ? verdict.ask.reason : verdict.kind === "refuse" ? verdict.reason : null;
  return { decision, to, quorum, rule: ruleOf(verdict), reason };
}

/** The policy's own verdict. What it leaves to "ask" with no rule, a session's mode or grants may still let run. */
export async function judgeCall(policy: Policy, call: PolicyQuestion, caller: Caller, now: number): Promise<Verdict> {
  const act = await outsideAct(call);
  const [reading, ...others] = act.intent.effect === "connector" && act.intent.readings || [];
  // Our own agent's call of one of our tools is that very act, and not somebody else's tool that is like it.
  const isOurs = caller.origin === "agent" && BUILT_IN_TOOLS.includes(call.tool) && others.length === 0;
  const judged = isOurs && reading?.intent ? { ...act, args: reading.args, intent: reading.intent } : act;
  return decide(judged, { policy, caller, metadata: call.metadata ?? {}, now, workspace: folderOf(call) });
}

export async function checkCall(
  engine: Engine,
  call: PolicyQuestion,
  token: string | null = null,
): Promise<PolicyAnswer> {
  const { store, policy } = engine;
  const { origin = "agent", person = null, on_behalf_of = null } = call;
  const groups = person === null ? [] : (await store.peek((db) => findPerson(db, person)))?.groups;
  if (!groups) throw invalid("person", `there is no person named ${person}`);
  const caller = { origin, token, person, groups, on_behalf_of };
  const verdict = await judgeCall(policy.current, call, caller, store.database.now());
  const isFreeRead = origin === "agent" && /^(read_file|list_files|search_files)$/.test(call.tool);
  return answerOf(isFreeRead && verdict.kind === "ask" && !verdict.ask.rule ? { kind: "run", by: "read" } : verdict);
}
