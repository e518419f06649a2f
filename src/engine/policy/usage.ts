/** How often each rule in force has decided, and how much was left to people on each day. */
import type { Policy, PolicyUsage, PolicyUsageQuery, RequestTotals, Rule } from "../../contract/mod.ts";
import { type CompiledRule, entryList, ruleList } from "../../policy/rule-list.ts";
import { type BriefDecision, briefDecisions, pendingRules, READING_SLICE_MS } from "../../store/policy-usage.ts";
import { paced, WorkPace } from "../../support/pace.ts";
import type { Engine } from "../engine.ts";
import { outcomeOf, type PastCall } from "./past.ts";

interface Day {
  date: string;
  start: number;
  requests: number;
  neededPerson: number;
  waitsMs: number[];
}

/** For each outcome, how often the log names each text as its rule. */
type RuleTally = Record<PastCall["outcome"], Map<string, number>>;

function lastDays(now: number, { days, time_zone }: PolicyUsageQuery): Day[] {
  const today = Temporal.Instant.fromEpochMilliseconds(Math.floor(now)).toZonedDateTimeISO(time_zone).toPlainDate();
  return Array.from({ length: days }, (_, at) => {
    const date = today.subtract({ days: days - 1 - at });
    const start = date.toZonedDateTime(time_zone).epochMilliseconds;
    return { date: date.toString(), start, requests: 0, neededPerson: 0, waitsMs: [] };
  });
}

function totalsOf(days: Day[]): RequestTotals {
  const waits = Float64Array.from(days.flatMap((day) => day.waitsMs)).sort();
  const middle = (waits.length - 1) / 2;
  return {
    requests: days.reduce((sum, day) => sum + day.requests, 0),
    needed_person: days.reduce((sum, day) => sum + day.neededPerson, 0),
    median_answer_seconds: waits.length > 0 ? (waits[Math.floor(middle)]! + waits[Math.ceil(middle)]!) / 2000 : null,
  };
}

/** An entry comes before an ask rule, and of two with the same text only the first ever decides. */
async function countsOf({ rules, approvals }: Policy, tally: RuleTally): Promise<PolicyUsage["counts"]> {
  const take = (counts: Map<string, number>, { text }: CompiledRule): number => {
    const count = counts.get(text) ?? 0;
    counts.delete(text);
    return count;
  };
  const takeEach = (counts: Map<string, number>, list: Rule[]): number[] =>
    ruleList(list).all.map((rule) => take(counts, rule));

  const byEntry = new Map(approvals.map((entry) => [entry, 0]));
  for (const rule of entryList(approvals).all) {
    byEntry.set(rule.entry!, byEntry.get(rule.entry!)! + take(tally.ask, rule));
  }
  const allowRules = ruleList(rules.allow).all;
  const allow = takeEach(tally.allow, rules.allow);
  // A command line may have taken several allow rules, which its entry lists with commas.
  await paced(tally.allow, ([listed, count]) => {
    for (const { text, position } of allowRules) if (`, ${listed}, `.includes(`, ${text}, `)) allow[position]! += count;
  });
  return {
    allow: allowRules.map((rule) => allow[rule.position] || (rule.namesExactly("web_fetch") ? null : 0)),
    ask: takeEach(tally.ask, rules.ask),
    deny: takeEach(tally.deny, rules.deny),
    approvals: [...byEntry.values()],
  };
}

export async function policyUsage(engine: Engine, query: PolicyUsageQuery, signal: AbortSignal): Promise<PolicyUsage> {
  const { store, policy: { current: policy } } = engine;
  const days = lastDays(store.database.now(), query);
  const tally: RuleTally = { allow: new Map(), ask: new Map(), deny: new Map() };
  const countRule = (outcome: keyof RuleTally, rule: string | null): void => {
    if (rule) tally[outcome].set(rule, (tally[outcome].get(rule) ?? 0) + 1);
  };
  const countRequest = (askedAt: number, neededPerson: boolean, waitMs?: number): void => {
    const day = days.findLast(({ start }) => start <= askedAt);
    if (!day) return;
    day.requests++;
    if (neededPerson) day.neededPerson++;
    if (waitMs !== undefined) day.waitsMs.push(waitMs);
  };
  const countDecision = (entry: BriefDecision): void => {
    const { at, actor, decision, rule, call } = entry;
    const outcome = outcomeOf(entry);
    // An entry also refuses a call, if its parts have different approvers.
    countRule(actor?.kind === "rule" && actor.name === "approvals" ? "ask" : outcome, rule);
    const isUnanswered = decision === "expired" || decision === "cancelled";
    const neededPerson = outcome === "ask" && (isUnanswered || actor?.kind === "user");
    const askedAt = call?.asked_at ? Date.parse(call.asked_at) : null;
    const waitMs = neededPerson && !isUnanswered && askedAt !== null ? Math.max(0, at - askedAt) : undefined;
    countRequest(askedAt ?? at, neededPerson, waitMs);
  };

  const pace = new WorkPace(signal, READING_SLICE_MS);
  for (const type of ["request_closed", "call_allowed", "call_refused"] as const) {
    for await (const batch of briefDecisions(store, type, days[0]!.start, pace)) batch.forEach(countDecision);
  }
  for (const { rule, created_at } of await store.read(pendingRules)) {
    countRule("ask", rule);
    countRequest(created_at, true);
  }
  return {
    hash: policy.hash,
    counts: await countsOf(policy, tally),
    total: totalsOf(days),
    days: days.map((day) => ({ date: day.date, ...totalsOf([day]) })),
  };
}
