/**
 * What people have answered, in one reading of the log. Judging a call costs several times what reading it does, so a
 * repeat is judged once, and of calls that are alike only one is kept to try rules on.
 */
import { LIMITS, type Policy } from "../../contract/mod.ts";
import { decide } from "../../policy/decide.ts";
import { entryList, ruleList } from "../../policy/rule-list.ts";
import { type DecidedCall, decidedCalls } from "../../store/policy-usage.ts";
import type { Store } from "../../store/store.ts";
import type { WorkPace } from "../../support/pace.ts";
import { type Candidate, candidatesFor, likenessOf, widen } from "./candidates.ts";
import { answerIn, callReader, isCall, type PastCall, situationUnder } from "./past.ts";

/** Each is remembered by its whole text. */
const REMEMBERED_CALLS = 2000;

export type Counted = Candidate & { count: number };

export interface Answers {
  /** The commonest first. */
  candidates: Counted[];
  /** How many routine yeses each entry stands for, by its number. One that has no candidate is left out. */
  yeses: Map<number, number>;
  /** The numbers of their entries. */
  edits: number[];
}

/** The calls with one likeness. `seq` is that of the first. */
interface Alike {
  seq: number;
  candidates: Candidate[];
}

/** Whether the policy in force would ask about the call, and nothing has singled it out for a person. */
function isRoutine(past: PastCall, policy: Policy): boolean {
  const { call } = past.entry;
  if (!call || call.by_session || call.asked_quorum || past.lacksTarget) return false;
  const verdict = decide(past.act, situationUnder(past, policy));
  return verdict.kind === "ask" && !verdict.ask.rule;
}

function mayDependOnTime({ rules, approvals }: Policy): boolean {
  const lists = [...Object.values(rules).map((it) => ruleList(it)), entryList(approvals)];
  return lists.some(({ all }) => all.some(({ when }) => when?.includes("now")));
}

/** All that the judgement of a call is made from. */
function textOf({ tool, arguments: given, call, at }: DecidedCall, withTime: boolean): string {
  const { asked_at = at, salt: _salt, ...rest } = call ?? {};
  return JSON.stringify([tool, given, rest, withTime && asked_at]);
}

function remember<T>(known: Map<string, T>, most: number, key: string, value: T): T {
  if (known.size >= most) known.clear();
  known.set(key, value);
  return value;
}

class Tally {
  readonly #seen = new Map<string, Counted>();

  /** Past the limit, it forgets the rarest half. */
  add(candidates: Candidate[]): void {
    for (const candidate of candidates) {
      let known = this.#seen.get(candidate.key);
      if (!known) this.#seen.set(candidate.key, known = { ...candidate, bounds: { ...candidate.bounds }, count: 0 });
      known.count++;
      widen(known, candidate);
    }
    if (this.#seen.size <= LIMITS.suggestionCandidates) return;
    for (const { key } of this.commonestFirst().slice(LIMITS.suggestionCandidates / 2)) this.#seen.delete(key);
  }

  commonestFirst(): Counted[] {
    return [...this.#seen.values()].sort((a, b) => b.count - a.count);
  }
}

export async function readAnswers(store: Store, policy: Policy, since: number, pace: WorkPace): Promise<Answers> {
  const read = callReader(store);
  const withTime = mayDependOnTime(policy);
  const byText = new Map<string, Alike | null>();
  const byLikeness = new Map<string, Alike>();
  const judge = async (entry: DecidedCall): Promise<Alike | null> => {
    const past = await read(entry);
    if (!isRoutine(past, policy)) return null;
    const likeness = likenessOf(past);
    return byLikeness.get(likeness) ??
      remember(byLikeness, LIMITS.suggestionCandidates, likeness, { seq: entry.seq, candidates: candidatesFor(past) });
  };

  const tally = new Tally();
  const yeses = new Map<number, number>();
  const edits: number[] = [];
  for await (const batch of decidedCalls(store, "request_closed", since, pace)) {
    for (const entry of batch.filter(isCall)) {
      const answer = answerIn(entry);
      if (answer === "edit") edits.push(entry.seq);
      if (answer !== "allow" || entry.rule) continue;
      const text = textOf(entry, withTime);
      let alike = byText.get(text);
      if (alike === undefined) {
        alike = remember(byText, REMEMBERED_CALLS, text, await judge(entry));
        if (pace.isDue) await pace.rest();
      }
      if (!alike?.candidates.length) continue;
      tally.add(alike.candidates);
      yeses.set(alike.seq, (yeses.get(alike.seq) ?? 0) + 1);
    }
  }
  return { candidates: tally.commonestFirst(), yeses, edits };
}
