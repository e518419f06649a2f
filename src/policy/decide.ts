import type { Config } from "../config/schema.ts";
import type { ApprovalMode } from "../contract/mod.ts";
import type { Ask } from "../engine/state/requests.ts";
import { isInside } from "../support/files.ts";
import { approvalFor, type Gated, onceOnly } from "./approval.ts";
import { type Bounds, isCredential, isOwn, outOfBounds } from "./folders.ts";
import { sameCoverage } from "./grants.ts";
import type { Intent } from "./intent.ts";
import { runsLater } from "./protected.ts";
import { covering, restricting, shownPath } from "./rules.ts";

/** All that a decision may depend on, besides the call. */
export interface Situation extends Bounds {
  mode: ApprovalMode;
  rules: Config["rules"];
}

/** `rule` names what decided, for the audit trail. `reviewable` means that the reviewer may answer for the person. */
export type Verdict =
  | { kind: "run"; rule: string }
  | { kind: "refuse"; rule: string; reason: string }
  | { kind: "ask"; ask: Ask; reviewable: boolean };

function changesSomething(intent: Intent): boolean {
  if (intent.effect === "ask") return intent.ask.kind === "install";
  return intent.effect === "write" || intent.effect === "command" || intent.effect === "connector";
}

function refusal(tool: string, intent: Intent, situation: Situation): Verdict | null {
  const denied = restricting(situation.rules.deny, tool, intent, situation.workspace);
  if (denied) return { kind: "refuse", rule: `deny ${denied}`, reason: `the deny rule ${denied} forbids it` };
  const outside = "path" in intent && outOfBounds(intent.path, intent.effect === "write", situation);
  if (outside) return { kind: "refuse", rule: "folders", reason: outside };
  if (situation.mode !== "plan" || !changesSomething(intent)) return null;
  return { kind: "refuse", rule: "plan", reason: "the session is in plan mode, which is read-only" };
}

/** Why only a person can allow the call, whatever the mode and the grants; or null. */
function needsPerson(tool: string, intent: Gated, situation: Situation): string | null {
  const { rules, workspace } = situation;
  const asked = restricting(rules.ask, tool, intent, workspace);
  if (asked) return `The rule ${asked} always asks.`;
  if ("path" in intent && isCredential(intent.path, situation)) return "Credentials are usually kept here.";
  if (intent.effect !== "write" || isOwn(intent.path, situation)) return null;
  if (situation.programPaths.some((it) => isInside(intent.path, it))) {
    return "This is part of Holdpoint itself: what is written there runs in the server, outside the sandbox.";
  }
  const name = runsLater(shownPath(intent.path, workspace)) ?? intent.linkedFrom?.[0];
  return name ? `${name} is protected: what is written there is run or obeyed later, outside this session.` : null;
}

/** Run, refuse or ask. Pure. The first step that applies decides. */
export function decide(tool: string, intent: Intent, situation: Situation): Verdict {
  const { mode, rules, grants, workspace } = situation;
  const refused = refusal(tool, intent, situation);
  if (refused) return refused;
  if (intent.effect === "none") return { kind: "run", rule: "no effect" };
  if (intent.effect === "ask") return { kind: "ask", ask: intent.ask, reviewable: false };

  const reason = needsPerson(tool, intent, situation);
  if (!reason && intent.effect === "read") return { kind: "run", rule: "read" };
  const ask = approvalFor(tool, intent, workspace);
  if (reason) return { kind: "ask", ask: onceOnly(ask, reason), reviewable: false };

  if (mode === "bypass-approvals") return { kind: "run", rule: mode };
  if (grants.some((grant) => ask.offer && sameCoverage(grant, ask.offer.covers))) return { kind: "run", rule: "grant" };
  const allowed = covering(rules.allow, tool, intent, workspace);
  if (allowed) return { kind: "run", rule: `allow ${allowed.join(", ")}` };
  return { kind: "ask", ask, reviewable: mode === "auto-approve" };
}
