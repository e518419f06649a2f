/** Which entry of `[[approvals]]` applies. Nothing that a session can set is an input here. */
import type { ApprovalEntry } from "../contract/mod.ts";
import type { Ask } from "../inbox/ask.ts";
import { isAsStrict } from "../inbox/quorum.ts";
import type { RequiredApprovers } from "../store/rows.ts";
import type { Reading } from "./intent.ts";
import { entryList, type RuleList } from "./rule-list.ts";
import { type Match, Matcher } from "./rules.ts";
import type { Situation } from "./scope.ts";

export function approversOfEntry({ match: _match, when: _when, ...required }: ApprovalEntry): RequiredApprovers {
  return required;
}

/** The match that decides, and one that would send a part of the same act to other people. */
export interface EntryMatch {
  match: Match;
  rival?: Match;
}

/**
 * The first entry that matches. If its condition cannot be worked out, a later entry may be the one that was meant, so
 * the largest quorum among them holds: leaving an argument out must never take fewer yeses.
 */
function deciding(matches: Iterable<Match>): Match | undefined {
  let strictest: Match | undefined;
  for (const match of matches) {
    if (!strictest || match.rule.entry!.quorum > strictest.rule.entry!.quorum) {
      strictest = { ...match, doubt: match.doubt ?? strictest?.doubt };
    }
    if (!match.doubt) break;
  }
  return strictest;
}

/** Only the word itself names a budget: `*` means every tool. */
export function entryForBudget(matcher: Matcher, entries: ApprovalEntry[]): Match | undefined {
  return deciding(
    matcher.matches(entryList(entries), matcher.readings[0]).filter(({ rule }) => rule.match === "budget"),
  );
}

/**
 * A rule of another entry that would decide one of the line's commands, if that stood alone. Without this check, a
 * command could be slipped past its own approvers by joining it to one that an earlier entry sends elsewhere.
 */
function rivalInLine(matcher: Matcher, list: RuleList, { rule: first, reading }: Match): Match | undefined {
  const { intent } = reading;
  if (intent?.effect !== "command") return undefined;
  const all = [...matcher.matches(list, reading)];
  const rivals = all.filter(({ rule }) => rule.entry !== first.entry && rule.pattern !== undefined);
  const { line } = intent;
  if (rivals.length === 0 || !line?.parts) return rivals[0];

  const firsts = all.filter(({ rule }) => rule.entry === first.entry);
  const fitting = (matches: Match[], parts: string[], starts: string[]): Match | undefined =>
    matches.find(({ rule }) => rule.fitsWidely({ ...intent, line: { ...line, parts, starts } }, ""));
  // A command with an open end is still one command, which the first entry may have. An unknown one may be any.
  const ownStarts = line.starts.filter((start) => start !== "" && fitting(firsts, [], [start]));
  const isFirsts = (part: string): boolean =>
    ownStarts.some((it) => part.startsWith(it)) || !!fitting(firsts, [part], []);
  // The first of several parts is the whole line, which begins with whichever command comes first.
  const others = line.parts.slice(line.parts.length > 1 ? 1 : 0).filter((part) => !isFirsts(part));
  return fitting(rivals, others, line.starts.filter((start) => !ownStarts.includes(start)));
}

/**
 * The entry of each reading. A rule that holds both for the act's name and for what it does, as `*` does, counts only
 * where nothing narrower speaks for the act.
 */
function decidingEach(matcher: Matcher, list: RuleList): Match[] {
  const [own, ...others] = matcher.readings;
  const holdsFor = ({ rule }: Match, reading: Reading): boolean =>
    matcher.matches(list, reading).some((it) => it.rule === rule);
  const byName = deciding(matcher.matches(list, own));
  const byDeed = others.flatMap((reading) => deciding(matcher.matches(list, reading)) ?? []);
  if (!byName || others.some((reading) => holdsFor(byName, reading))) return byDeed;
  return [byName, ...byDeed.filter((match) => !holdsFor(match, own))];
}

export function entryForAct(matcher: Matcher, entries: ApprovalEntry[]): EntryMatch | null {
  const list = entryList(entries);
  const each = decidingEach(matcher, list).sort((a, b) => a.rule.position - b.rule.position);
  const distinct = [...new Map(each.toReversed().map((match) => [match.rule.entry, match])).values()].reverse();
  const isMetBy = (match: Match, other: Match): boolean => isAsStrict(match.rule.entry!, other.rule.entry!);
  const match = distinct.find((it) => distinct.every((other) => isMetBy(it, other))) ?? distinct[0];
  if (!match) return null;
  const rival = distinct.find((other) => !isMetBy(match, other)) ??
    each.values().map((it) => rivalInLine(matcher, list, it)).find(Boolean);
  return { match, rival };
}

/** Whether a request for `site` would go to an entry. A site that a session is given as it is made skips that. */
export function siteHasApprovers(site: string, situation: Situation): boolean {
  const ask: Ask = { kind: "network", title: site, reason: null, detail: { hosts: [] } };
  const intent = { effect: "ask" as const, ask, subjects: [site, site.replace(/:\d+$/, "")] };
  const matcher = new Matcher({ tool: "request_network_access", args: { hosts: [site] }, intent }, situation);
  return entryForAct(matcher, situation.policy.approvals) !== null;
}
