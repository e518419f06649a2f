/** Allow rules for what people are asked often, and have never refused or edited. */
import { suggestionsToml } from "../../config/policy-toml.ts";
import { CheckedRules, conditionFaults } from "../../config/policy.ts";
import { LIMITS, type PastQuery, type Policy, type Suggestion, type Suggestions } from "../../contract/mod.ts";
import { decide } from "../../policy/decide.ts";
import { REVIEWER } from "../../policy/reviewer.ts";
import { ruleList } from "../../policy/rule-list.ts";
import { Matcher } from "../../policy/rules.ts";
import { entriesNumbered, READING_SLICE_MS } from "../../store/policy-usage.ts";
import type { Store } from "../../store/store.ts";
import { WorkPace } from "../../support/pace.ts";
import { readAnswers } from "./answers.ts";
import { type Candidate, candidatesFor, ruleFor } from "./candidates.ts";
import { callReader, type PastCall, situationUnder, walkPastCalls, whyUnjudged } from "./past.ts";

/** How many yeses make "often". */
const OFTEN = 5;

/** `policy` is the one in force with the rule added, and `alone` has nothing but the rule. */
interface Trial extends Suggestion {
  policy: Policy;
  alone: Policy;
}

/** Null if config.toml would not take the rule. */
async function trialOf(candidate: Candidate, policy: Policy): Promise<Trial | null> {
  const rule = ruleFor(candidate);
  const rules = { allow: [rule], ask: [], deny: [] };
  if (!CheckedRules.safeParse(rules).success || (await conditionFaults({ rules })).length > 0) return null;
  const alone = { rules, approvals: [], approvers: [] };
  return { rule, count: 0, alone, policy: { ...policy, rules: { ...policy.rules, allow: [rule] } } };
}

/** Drops each rule that might cover the call, also together with others, and whoever were to bring it. */
function dropCovering(trials: Map<string, Trial>, past: PastCall, policy: Policy): void {
  for (const [key, { alone }] of trials) if (whyUnjudged(past, alone)) trials.delete(key);
  for (const origin of ["agent", "outside"] as const) {
    const situation = situationUnder(past, policy, origin);
    while (true) {
      const lists = [...trials.values().map(({ alone }) => alone), policy].map(({ rules }) => ruleList(rules.allow));
      const used = new Matcher(past.act, situation).covering(lists) ?? [];
      const guilty = [...trials].filter(([, { rule }]) =>
        used.some((it) => it.match === rule.match && it.when === rule.when)
      );
      if (guilty.length === 0) break;
      for (const [key] of guilty) trials.delete(key);
    }
  }
}

/** A denial counts however old it is. */
export async function suggestRules(
  store: Store,
  policy: Policy,
  { since }: PastQuery,
  signal?: AbortSignal,
): Promise<Suggestions> {
  const pace = new WorkPace(signal, READING_SLICE_MS);
  const { candidates, yeses, edits } = await readAnswers(store, policy, since ? Date.parse(since) : 0, pace);
  const trials = new Map<string, Trial>();
  for (const candidate of candidates.slice(0, LIMITS.suggestions).filter(({ count }) => count >= OFTEN)) {
    const trial = await trialOf(candidate, policy);
    if (trial) trials.set(candidate.key, trial);
  }
  const isEnough = (): boolean => trials.size === 0;
  await walkPastCalls(store, { onlyDenials: true, isEnough, signal }, (past) => {
    if (past.answer === "deny" || past.entry.actor?.name === REVIEWER) dropCovering(trials, past, policy);
  });
  const read = callReader(store);
  const revisit = async (seqs: number[], visit: (past: PastCall) => void): Promise<void> => {
    for await (const batch of entriesNumbered(store, seqs, pace)) {
      if (isEnough()) return;
      for (const entry of batch) {
        visit(await read(entry));
        if (pace.isDue) await pace.rest();
      }
    }
  };
  await revisit(edits, (past) => dropCovering(trials, past, policy));
  await revisit([...yeses.keys()], (past) => {
    const narrowest = candidatesFor(past).flatMap(({ key }) => trials.get(key) ?? [])
      .find((trial) => decide(past.act, situationUnder(past, trial.policy)).kind === "run");
    if (narrowest) narrowest.count += yeses.get(past.entry.seq)!;
  });
  const items = [...trials.values()].filter(({ count }) => count >= OFTEN).map(({ rule, count }) => ({ rule, count }));
  items.sort((a, b) => b.count - a.count);
  return { items, toml: suggestionsToml(items) };
}
