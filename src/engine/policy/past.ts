/** The calls that the audit log tells of, as acts that can be judged again. */
import { BUILT_IN_TOOLS } from "../../config/tool-names.ts";
import type { Arguments, AuditCall, CallerOrigin, Policy, PolicyAnswer, PolicyQuestion } from "../../contract/mod.ts";
import type { Act } from "../../policy/intent.ts";
import { meaningOf } from "../../policy/readings.ts";
import { entryList, ruleList } from "../../policy/rule-list.ts";
import { Matcher } from "../../policy/rules.ts";
import type { Situation } from "../../policy/scope.ts";
import { pageDecisions } from "../../store/audit-search.ts";
import { findPerson } from "../../store/people.ts";
import type { BriefDecision, DecidedCall } from "../../store/policy-usage.ts";
import type { AuditRow } from "../../store/rows.ts";
import type { Store } from "../../store/store.ts";
import { letOthersRun, paced } from "../../support/pace.ts";
import { actOf } from "./check.ts";

export interface PastCall<Entry extends DecidedCall = DecidedCall> {
  entry: Entry;
  /** Whether it ran unasked, was asked about or was refused. */
  outcome: PolicyAnswer["decision"];
  /** What a person said, if one did. */
  answer: "allow" | "edit" | "deny" | null;
  act: Act;
  situation: Omit<Situation, "policy">;
  /** By the name that a condition has for it, what the entry lacks and why. */
  lacks: Partial<Record<"args" | "caller" | "metadata" | "annotations", string>>;
  /** Set if it lacks what the patterns of these tools are matched against. */
  lacksTarget?: { tools: string[]; reason: string };
}

export const TOO_OLD = "the entry is from a version that kept too little";
const ARGUMENTS_CUT = "the arguments were too long to keep";

/** Before entries had a `call`, only the tool told an approval from another kind of request. */
export function isCall({ call, policy, type, decision, tool }: DecidedCall): boolean {
  if (call) return true;
  if (policy !== null || /^(ask_user|budget|request_(directory|network_access|tool_install))$/.test(tool ?? "")) {
    return false;
  }
  return type !== "request_closed" || decision === "allow" || decision === "deny";
}

export function outcomeOf({ type, actor, decision, call }: BriefDecision): PastCall["outcome"] {
  if (type === "call_allowed" || call?.unasked) return "allow";
  if (type === "call_refused") return "deny";
  const isByPolicy = actor?.kind === "rule" && /^(allow |deny |approvals$)/.test(actor.name);
  return isByPolicy && (decision === "allow" || decision === "deny") ? decision : "ask";
}

export function answerIn({ type, actor, decision, call }: DecidedCall): PastCall["answer"] {
  if (type !== "request_closed" || actor?.kind !== "user") return null;
  return call?.edited ? "edit" : decision === "allow" || decision === "deny" ? decision : null;
}

/** Null if they were cut. */
function argumentsIn({ arguments: kept, call }: DecidedCall): Arguments | null {
  if (call?.cut?.includes("asked_arguments")) return null;
  const isCut = kept && Object.keys(kept).length === 2 && "truncated" in kept && "sha256" in kept;
  return call?.asked_arguments ?? (isCut ? null : kept ?? {});
}

/** An old entry of a request with no tool and no arguments has its card in their place. */
function oldDetail(entry: DecidedCall, args: Arguments): PolicyQuestion["detail"] {
  const shown = ["command", "cwd", "path", "diff"].filter((name) => !entry.tool && typeof args[name] === "string");
  return Object.fromEntries(shown.map((name) => [name, args[name]]));
}

function questionOf(entry: DecidedCall, args: Arguments): PolicyQuestion {
  const { call } = entry;
  const tool = entry.tool ?? "";
  if (!call) return { tool, arguments: args, detail: oldDetail(entry, args) };
  const { origin, command, folder: cwd, paths } = call;
  if (origin === "agent") {
    const isOurs = BUILT_IN_TOOLS.includes(tool);
    return {
      tool,
      arguments: { ...args, ...isOurs && command && { command }, ...isOurs && paths && { path: paths[0] } },
      detail: { cwd },
    };
  }
  const diff = paths?.map((path) => `*** Update File: ${path}\n`).join("");
  return { tool, arguments: args, detail: { command, cwd, diff } };
}

function lacksTargetOf({ call, tool }: DecidedCall, hasArguments: boolean): PastCall["lacksTarget"] {
  const cut = call?.cut ?? [];
  const tools = [
    ...cut.includes("command") ? ["run_shell"] : [],
    ...cut.includes("paths") ? ["write_file", "edit_file"] : [],
  ];
  if (tools.length > 0) return { tools, reason: "the command or the paths were too long to keep" };
  if (hasArguments || call?.command !== undefined || call?.paths) return undefined;
  const meaning = tool ? meaningOf(tool) : call ? undefined : "*";
  if (!meaning) return undefined;
  const like = meaning === "*"
    ? ["run_shell", "write_file"]
    : /^(write|edit)_/.test(meaning)
    ? ["write_file", "edit_file"]
    : [meaning];
  return { tools: like, reason: ARGUMENTS_CUT };
}

async function pastCall<Entry extends DecidedCall>(
  entry: Entry,
  groupsOf: (person: string) => Promise<string[]>,
): Promise<PastCall<Entry>> {
  const isOurs = entry.type !== "request_closed" || BUILT_IN_TOOLS.includes(entry.tool ?? "");
  const call: AuditCall = entry.call ?? { origin: isOurs ? "agent" : "outside" };
  const { origin, token = null, person = null, on_behalf_of = null, metadata = {}, asked_at } = call;
  const args = argumentsIn(entry);
  const question = questionOf(entry, args ?? {});
  return {
    entry,
    outcome: outcomeOf(entry),
    answer: answerIn(entry),
    act: await actOf(question, origin),
    situation: {
      caller: { origin, token, person, on_behalf_of, groups: person === null ? [] : await groupsOf(person) },
      metadata,
      now: asked_at ? Date.parse(asked_at) : entry.at,
      workspace: question.detail?.cwd ?? "",
      askedQuorum: call.asked_quorum,
    },
    lacks: {
      ...!args && { args: ARGUMENTS_CUT },
      ...call.cut?.includes("metadata") && { metadata: "the metadata was too long to keep" },
      ...entry.tool?.startsWith("mcp__") && { annotations: "the log does not keep a tool's annotations" },
      ...!entry.call && { caller: TOO_OLD, metadata: TOO_OLD },
    },
    lacksTarget: lacksTargetOf(entry, args !== null),
  };
}

export function situationUnder({ situation }: PastCall, policy: Policy, origin?: CallerOrigin): Situation {
  return { ...situation, policy, ...origin && { caller: { ...situation.caller, origin } } };
}

/** Why a rule of `policy` that may hold for the call cannot be tried on what the log has of it; or null. */
export function whyUnjudged(past: PastCall, policy: Policy): string | null {
  const { lacks, lacksTarget, act } = past;
  const lacking = Object.entries(lacks);
  if (lacking.length === 0 && !lacksTarget) return null;
  const lists = [...Object.values(policy.rules).map((rules) => ruleList(rules)), entryList(policy.approvals)];
  if (lacksTarget && lists.some((list) => list.namingWidely(lacksTarget.tools).length > 0)) return lacksTarget.reason;
  const situation = situationUnder(past, policy);
  for (const { tools, intent } of new Matcher(act, situation).readings) {
    const rules = lists.flatMap((list) =>
      list.namingWidely(tools, intent?.effect === "write" ? ["write_file", "edit_file"] : [])
    );
    for (const { when, fitsWidely } of rules) {
      const lack = when && lacking.find(([name]) => new RegExp(`(?<![\\w.])${name}\\b`).test(when));
      if (lack && (!intent || fitsWidely(intent, situation.workspace))) return lack[1];
    }
  }
  return null;
}

export interface Walk {
  since?: string;
  cursor?: string;
  onlyDenials?: boolean;
  signal?: AbortSignal;
  /** Asked after each batch. */
  isEnough?(): boolean;
}

export type ReadCall = <Entry extends DecidedCall>(entry: Entry) => Promise<PastCall<Entry>>;

/** For one reading of the log, in which each person's groups are looked up once. */
export function callReader(store: Store): ReadCall {
  const groups = new Map<string, string[]>();
  const groupsOf = async (person: string): Promise<string[]> => {
    if (!groups.has(person)) groups.set(person, (await store.read((db) => findPerson(db, person)))?.groups ?? []);
    return groups.get(person)!;
  };
  return (entry) => pastCall(entry, groupsOf);
}

/** Visits each past call once, oldest first, while others are served. Gives the cursor to go on from, if it stopped. */
export async function walkPastCalls(
  store: Store,
  walk: Walk,
  visit: (past: PastCall<AuditRow>) => void,
): Promise<string | null> {
  const read = callReader(store);
  let { cursor } = walk;
  while (true) {
    const page = await store.read((db) => pageDecisions(db, { since: walk.since, cursor }, walk.onlyDenials));
    await paced(page.items.filter(isCall), async (entry) => visit(await read(entry)));
    if (page.next_cursor === null || walk.isEnough?.()) return page.next_cursor;
    cursor = page.next_cursor;
    await letOthersRun();
    walk.signal?.throwIfAborted();
  }
}
