/** What the policy would say to a call, which nobody has made. */
import { BUILT_IN_TOOLS } from "../../config/tool-names.ts";
import { type CallerOrigin, invalid, type PolicyAnswer, type PolicyQuestion } from "../../contract/mod.ts";
import { ruleOf, type Verdict } from "../../inbox/verdict.ts";
import { decide } from "../../policy/decide.ts";
import { folderOf, outsideAct } from "../../policy/outside.ts";
import type { Act, Intent } from "../../policy/intent.ts";
import { findPerson } from "../../store/people.ts";
import type { Engine } from "../engine.ts";

export function answerOf(verdict: Verdict): PolicyAnswer {
  const { to = [], quorum = 1 } = verdict.kind === "ask" && verdict.ask.required || {};
  const decision = ({ run: "allow", ask: "ask", refuse: "deny" } as const)[verdict.kind];
  const reason = verdict.kind === "ask" ? verdict.ask.reason : verdict.kind === "refuse" ? verdict.reason : null;
  return { decision, to, quorum, rule: ruleOf(verdict), reason };
}

/** Our own agent's call of one of our tools is that very act, and not somebody else's tool that is like it. */
export async function actOf(call: PolicyQuestion, origin: CallerOrigin): Promise<Act> {
  const act = await outsideAct(call);
  const [reading, ...others] = act.intent.effect === "connector" && act.intent.readings || [];
  if (origin !== "agent" || !BUILT_IN_TOOLS.includes(call.tool) || others.length > 0) return act;
  if (reading?.intent) return { ...act, args: reading.args, intent: reading.intent };
  const { owner, repo } = act.args;
  const isIssue = call.tool === "github_create_issue" && act.intent.effect === "connector" && owner && repo;
  return isIssue ? { ...act, intent: { ...act.intent, subject: `${owner}/${repo}` } as Intent } : act;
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
  const verdict = decide(await actOf(call, origin), {
    policy: policy.current,
    caller,
    metadata: call.metadata ?? {},
    now: store.database.now(),
    workspace: folderOf(call),
  });
  const isFreeRead = origin === "agent" && /^(read_file|list_files|search_files)$/.test(call.tool);
  return answerOf(isFreeRead && verdict.kind === "ask" && !verdict.ask.rule ? { kind: "run", by: "read" } : verdict);
}
