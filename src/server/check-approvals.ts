import { splitRule } from "../config/rule-text.ts";
import type { ApprovalEntry } from "../contract/mod.ts";
import { BUILT_IN_TOOLS, toolMeantBy } from "../config/tool-names.ts";
import { readIfMigrated } from "../store/open.ts";
import { peopleNamed } from "../store/people.ts";
import { editDistance } from "../support/text.ts";
import { fits } from "../support/wildcards.ts";
import type { Check } from "./check.ts";

/** The people whom each name of a person or a group means. */
type Members = ReadonlyMap<string, string[]>;

/** Any name may be that of somebody's own tool, so a likely slip is only pointed out. */
function slipsIn({ match }: ApprovalEntry): string[] {
  return match.map((rule) => splitRule(rule).name).flatMap((tool) => {
    if (tool.includes("*") || toolMeantBy(tool)) return [];
    const meant = BUILT_IN_TOOLS.find((ours) => editDistance(tool.toLowerCase(), ours) <= 2);
    return meant ? [`Warning: ${tool} is not a built-in tool. Did you mean ${meant}?`] : [];
  });
}

/** Its rules that never decide, since an earlier entry with no condition holds for all that they do. */
function shadowedIn({ match }: ApprovalEntry, earlier: ApprovalEntry[]): string[] {
  const wider = earlier.flatMap((entry) => entry.when === undefined ? entry.match : []);
  return match.flatMap((rule) => {
    const { name, pattern = "*" } = splitRule(rule);
    const first = wider.find((text) => {
      const other = splitRule(text);
      return (rule !== "budget" || text === rule) && fits(other.name, name) && fits(other.pattern ?? "*", pattern);
    });
    return first
      ? [`Warning: ${rule} never decides, since ${first} comes before it. Put the stricter entry first.`]
      : [];
  });
}

export function checkEntry(
  entry: ApprovalEntry,
  position: number,
  members: Members,
  earlier: ApprovalEntry[] = [],
): Check {
  const { match, to, quorum, allow_requester, escalate_to = [] } = entry;
  const { size } = new Set(to.flatMap((name) => members.get(name) ?? []));
  const unknown = [...to, ...escalate_to].filter((name) => !members.get(name)?.length);
  const sentences = [`${match.join(", ")} needs ${quorum} of ${to.join(", ")}, who number ${size}.`];
  if (size < quorum) sentences.push('Too few people could allow this. Add some with "holdpoint people add".');
  if (size === quorum && !allow_requester) {
    sentences.push("Warning: too few are left when one of them is the requester.");
  }
  if (unknown.length > 0) sentences.push(`There is no person or group named ${unknown.join(" or ")}.`);
  const detail = [...sentences, ...slipsIn(entry), ...shadowedIn(entry, earlier)].join(" ");
  return { name: `approvals[${position}]`, ok: size >= quorum && unknown.length === 0, detail };
}

/** A line for each entry of `[[approvals]]`. A database that is yet to be made or migrated has no people. */
export async function checkApprovals(entries: ApprovalEntry[], databaseUrl: string): Promise<Check[]> {
  if (entries.length === 0) return [];
  const members = new Map<string, string[]>();
  const names = new Set(entries.flatMap(({ to, escalate_to = [] }) => [...to, ...escalate_to]));
  await readIfMigrated(databaseUrl, async (db) => {
    for (const name of names) members.set(name, await peopleNamed(db, [name]));
  });
  return entries.map((entry, position) => checkEntry(entry, position, members, entries.slice(0, position)));
}
