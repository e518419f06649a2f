/** The one function that judges every act, whoever brings it. */
import type { Arguments } from "../contract/mod.ts";
import type { Ask } from "../inbox/ask.ts";
import type { Verdict } from "../inbox/verdict.ts";
import { isInside } from "../support/files.ts";
import { approvalFor, type Gated, onceOnly } from "./approval.ts";
import { approversOfEntry, entryForAct } from "./approvers.ts";
import { whyConfined } from "./confinement.ts";
import { shownPath } from "./fit.ts";
import { isCredential, isOwn, outOfBounds } from "./folders.ts";
import { sameCoverage } from "./grants.ts";
import type { Act, Intent } from "./intent.ts";
import { grantedRules } from "./patterns.ts";
import { runsLater } from "./protected.ts";
import { whyAsked, whyDenied, whyNotAllowed } from "./reasons.ts";
import { type RuleList, ruleList } from "./rule-list.ts";
import { Matcher } from "./rules.ts";
import type { Scope, Situation } from "./scope.ts";

/** The rule that allows a call of a tool whose definition says that it needs no approval. */
export const APPROVAL_NEVER = "approval never";

const NO_SANDBOX = "No sandbox works here, so a person must allow each command. To change that, install bubblewrap " +
  'or set sandbox = "off" in config.toml.';

export function changesSomething(intent: Intent): boolean {
  if (intent.effect === "ask") return intent.ask.kind === "install";
  return intent.effect === "write" || intent.effect === "command" || intent.effect === "connector";
}

function isSession(situation: Situation): situation is Scope {
  return "mode" in situation;
}

/** Deny beats ask and ask beats allow, whoever wrote them, so a session's rules cannot undo the server's. */
export function rulesIn(situation: Situation, list: "allow" | "ask" | "deny"): RuleList[] {
  return [ruleList(situation.policy.rules[list]), ruleList(isSession(situation) ? situation.rules?.[list] : [])];
}

function denial(matcher: Matcher, situation: Situation): Verdict | null {
  const denied = matcher.restricting(rulesIn(situation, "deny"));
  if (!denied) return null;
  return { kind: "refuse", by: `deny ${denied.rule.text}`, rule: denied.rule.text, reason: whyDenied(denied) };
}

function sessionRefusal(intent: Intent, scope: Scope): Verdict | null {
  const confined = whyConfined(intent, scope);
  if (confined) return { kind: "refuse", by: "member", reason: confined };
  const outside = "path" in intent && outOfBounds(intent.path, intent.effect === "write", scope);
  if (outside) return { kind: "refuse", by: "folders", reason: outside };
  if (scope.mode !== "plan" || !changesSomething(intent)) return null;
  return { kind: "refuse", by: "plan", reason: "the session is in plan mode, which is read-only" };
}

/** The verdict of `[[approvals]]`, or null if no entry matches. It is not given the mode, the rules or the grants. */
function approversVerdict(matcher: Matcher, { policy, workspace, askedQuorum }: Situation): Verdict | null {
  const { tool, intent } = matcher.act;
  const found = intent.effect !== "none" && entryForAct(matcher, policy.approvals);
  if (!found) return null;
  const { text: rule, entry } = found.match.rule;
  if (found.rival) {
    const remedy = found.match.reading.intent?.effect === "command"
      ? "Run them as separate, simple commands"
      : "Ask for each by itself";
    const reason = `${rule} and ${found.rival.rule.text} have different approvers. ${remedy}`;
    return { kind: "refuse", by: "approvals", rule, reason };
  }
  const ask = intent.effect === "ask"
    ? intent.ask
    : onceOnly(approvalFor(tool, intent, workspace), whyAsked(found.match));
  const larger = askedQuorum && { asked_quorum: askedQuorum, quorum: Math.max(askedQuorum, entry!.quorum) };
  return {
    kind: "ask",
    ask: { ...ask, rule, required: { ...approversOfEntry(entry!), ...larger } },
    reviewable: false,
  };
}

function whyProtected(name: string | undefined): string | null {
  return name ? `${name} is protected: what is written there is run or obeyed later, outside this session.` : null;
}

/** Why only a person can allow the call, whatever the mode and the grants; or null. */
function needsPerson(intent: Gated, scope: Scope): string | null {
  if (scope.restored && changesSomething(intent)) return "This turn was unfinished in a backup that has been restored.";
  if (intent.effect === "command" && intent.unconfined && scope.mode !== "bypass-approvals") return NO_SANDBOX;
  if ("path" in intent && isCredential(intent.path, scope)) return "Credentials are usually kept here.";
  if (intent.effect !== "write" || isOwn(intent.path, scope)) return null;
  if (scope.programPaths.some((it) => isInside(intent.path, it))) {
    return "This is part of Holdpoint itself: what is written there runs in the server, outside the sandbox.";
  }
  return whyProtected(runsLater(shownPath(intent.path, scope.workspace)) ?? intent.linkedFrom?.[0]);
}

function asking(ask: Ask, reviewable = false): Verdict {
  return { kind: "ask", ask, reviewable };
}

function allowance(matcher: Matcher, situation: Situation): Verdict | null {
  const rule = matcher.covering(rulesIn(situation, "allow"))?.map(({ text }) => text).join(", ");
  return rule ? { kind: "run", by: `allow ${rule}`, rule } : null;
}

/** What a session's mode and grants say. Anything of a session that can let a call run unasked belongs in here. */
function sessionVerdict(matcher: Matcher, intent: Gated, scope: Scope): Verdict {
  const { mode, grants, workspace } = scope;
  const reason = needsPerson(intent, scope);
  if (!reason && intent.effect === "read") return { kind: "run", by: "read" };
  const ask = approvalFor(matcher.act.tool, intent, workspace);
  if (reason) return asking(onceOnly(ask, reason));

  if (intent.effect === "connector" && intent.ungated) return { kind: "run", by: APPROVAL_NEVER };
  // A write outside the granted folders has been refused by now.
  const staysInFolders = intent.effect === "write" || (intent.effect === "command" && intent.sandboxed === true);
  if (mode === "bypass-approvals" || (mode === "sandboxed" && staysInFolders)) return { kind: "run", by: mode };
  if (grants.some((grant) => ask.offer && sameCoverage(grant, ask.offer.covers))) return { kind: "run", by: "grant" };
  const allowed = allowance(matcher, scope);
  if (allowed) return allowed;
  const granted = grantedRules(grants);
  if (granted.length > 0 && matcher.covering([...rulesIn(scope, "allow"), ruleList(granted)])) {
    return { kind: "run", by: "grant" };
  }
  return asking({ ...ask, reason: whyNotAllowed(matcher.doubtedAllow) }, mode === "auto-approve");
}

/** A caller with no session has no mode and no grants, so only an allow rule keeps its call from a person. */
function sessionlessVerdict(matcher: Matcher, intent: Gated, situation: Situation): Verdict {
  const ask = approvalFor(matcher.act.tool, intent, situation.workspace);
  const allowed = situation.askedQuorum === undefined && allowance(matcher, situation);
  if (!allowed) return asking({ ...ask, reason: whyNotAllowed(matcher.doubtedAllow) });
  const written = matcher.readings.flatMap(({ intent }) => intent?.effect === "write" ? intent.path : []);
  const reason = whyProtected(written.map((path) => runsLater(shownPath(path, situation.workspace))).find(Boolean));
  return reason ? asking(onceOnly(ask, reason)) : allowed;
}

/** Run, refuse or ask. Pure. The first step that applies decides, so only a refusal comes before the approvers. */
export function decide(act: Act, situation: Situation): Verdict {
  const { tool, intent } = act;
  const matcher = new Matcher(act, situation);
  const binding = denial(matcher, situation) ?? (isSession(situation) ? sessionRefusal(intent, situation) : null) ??
    approversVerdict(matcher, situation);
  if (binding) return binding;
  if (intent.effect === "none") return { kind: "run", by: "no effect" };
  if (intent.effect === "ask") return asking(intent.ask);
  const asked = matcher.restricting(rulesIn(situation, "ask"));
  if (asked) {
    return asking({
      ...onceOnly(approvalFor(tool, intent, situation.workspace), whyAsked(asked)),
      rule: asked.rule.text,
    });
  }
  return isSession(situation)
    ? sessionVerdict(matcher, intent, situation)
    : sessionlessVerdict(matcher, intent, situation);
}

/** The verdict on a file that a tool would read on its way, as if the model had asked `tool` for it. */
export function decideRead(tool: string, path: string, scope: Scope): Verdict {
  const args: Arguments = { path };
  return decide({ tool, args, intent: { effect: "read", path } }, scope);
}
