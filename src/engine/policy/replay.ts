/** What a policy would have changed among past calls. */
import { z } from "zod";
import { conditionFaults, POLICY_KEYS } from "../../config/policy.ts";
import { invalid, type NewReplay, type Policy, type PolicyAnswer, type ReplayPage } from "../../contract/mod.ts";
import { decide } from "../../policy/decide.ts";
import { REVIEWER } from "../../policy/reviewer.ts";
import type { Store } from "../../store/store.ts";
import { timestamp } from "../../support/clock.ts";
import { answerOf } from "./check.ts";
import { type PastCall, situationUnder, TOO_OLD, walkPastCalls, whyUnjudged } from "./past.ts";

/** A page ends with the batch that passes one of these. */
const PAGE_MS = 1000;
const PAGE_LISTED = 100;

async function checked(given: Policy): Promise<Policy> {
  const { data, error } = z.object(POLICY_KEYS).safeParse(given);
  const [fault] = error
    ? error.issues.map(({ path, message }) => [path, message] as const)
    : await conditionFaults(data);
  if (fault) throw invalid(["policy", ...fault[0]].join("."), fault[1], "invalid_policy");
  return data!;
}

/** `by` is the rule, or else the mode. */
interface Outcome {
  decision: PolicyAnswer["decision"];
  by: string | null;
}

/** What a session does with a call that no rule names. */
function byMode({ entry, act: { intent } }: PastCall): Outcome {
  const mode = entry.call?.mode;
  if (intent.effect === "read") return { decision: "allow", by: "a read needs no approval" };
  const isChange = intent.effect === "write" || intent.effect === "command";
  const runs = mode === "bypass-approvals" || (mode === "sandboxed" && isChange);
  return runs ? { decision: "allow", by: `mode ${mode}` } : { decision: "ask", by: null };
}

function outcomeUnder(policy: Policy, past: PastCall, situation = situationUnder(past, policy)): Outcome {
  const { decision, rule } = answerOf(decide(past.act, situation));
  const { entry, outcome } = past;
  const [judged, asBefore] = [{ decision, by: rule }, { decision: outcome, by: entry.rule }];
  if (situation.caller.origin !== "agent" || decision === "deny") return judged;
  const isSessions = entry.call?.by_session || (outcome === "deny" && !entry.rule && entry.actor?.name !== REVIEWER);
  if (isSessions && (outcome === "deny" || (outcome === "ask" && decision === "allow"))) return asBefore;
  if (rule) return judged;
  const wasRuled = entry.rule || /^(allow|deny) /.test(entry.actor?.kind === "rule" ? entry.actor.name : "");
  return wasRuled && !isSessions ? byMode(past) : asBefore;
}

/** An old entry of a request does not say whether it came from outside. */
function dependsOnOrigin(policy: Policy, past: PastCall): boolean {
  if (past.entry.call || past.entry.type !== "request_closed" || !past.entry.tool) return false;
  const [ours, outside] = (["agent", "outside"] as const).map((origin) =>
    outcomeUnder(policy, past, situationUnder(past, policy, origin)).decision
  );
  return ours !== outside;
}

export async function replayPolicy(store: Store, { policy: given, since, cursor }: NewReplay): Promise<ReplayPage> {
  const policy = await checked(given);
  const page: ReplayPage = { calls: 0, unchanged: 0, changed: [], unjudged: [], let_through: [], next_cursor: null };
  const endsAt = performance.now() + PAGE_MS;
  const isEnough = (): boolean =>
    performance.now() > endsAt || page.let_through.length + page.unjudged.length > PAGE_LISTED;
  page.next_cursor = await walkPastCalls(store, { since, cursor, isEnough }, (past) => {
    const { entry, outcome: from, answer, act: { tool } } = past;
    page.calls++;
    const reason = whyUnjudged(past, policy) ?? (dependsOnOrigin(policy, past) ? TOO_OLD : null);
    if (reason) {
      let tally = page.unjudged.find((it) => it.reason === reason && it.tool === tool);
      if (!tally) page.unjudged.push(tally = { reason, tool, count: 0, denied: 0 });
      tally.count++;
      if (answer === "deny") tally.denied++;
      return;
    }
    const { decision: to, by } = outcomeUnder(policy, past);
    if (to === "allow" && answer === "deny") {
      page.let_through.push({ entry: { ...entry, at: timestamp(entry.at) }, by: by ?? "" });
    }
    if (to === from && (to !== "ask" || by === entry.rule || !entry.call)) return void page.unchanged++;
    const tally = page.changed.find((it) => it.from === from && it.to === to);
    if (tally) tally.count++;
    else page.changed.push({ from, to, count: 1 });
  });
  return page;
}
