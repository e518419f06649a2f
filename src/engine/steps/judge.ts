import { addUsage } from "../../contract/mod.ts";
import { openRequest } from "../../inbox/open.ts";
import type { Verdict } from "../../policy/decide.ts";
import { REVIEWER } from "../../policy/reviewer.ts";
import { allowCall, argumentsOf, byRule, decided, endCall } from "../state/calls.ts";
import { callEnded } from "../state/next-step.ts";
import type { Change } from "../../store/change.ts";
import { updateCall } from "../../store/messages.ts";
import type { CallRow } from "../../store/rows.ts";
import { updateTurn } from "../../store/turns.ts";
import { examine, type Examined, type Faulty, readScope, verdictNow } from "../../tools/examine.ts";
import type { Overlay, Scope } from "../../tools/tool.ts";
import type { Claim } from "../scheduler/claim.ts";
import { review, type Reviewed } from "./review.ts";

export async function refuseCall(
  change: Change,
  call: CallRow,
  { rule, reason }: Verdict & { kind: "refuse" },
): Promise<void> {
  const audit = decided(change, call, "deny", byRule(rule), reason);
  await endCall(change, call, { status: "denied", result: `Not run: ${reason}.` }, audit);
}

async function apply(
  change: Change,
  call: CallRow,
  found: Examined | Faulty,
  scope: Scope,
  reviewed: Reviewed | undefined,
): Promise<void> {
  if ("fault" in found) return await endCall(change, call, { status: "failed", result: found.fault });
  const verdict = verdictNow(found, scope);
  const binding = found.preview?.binding ?? null;
  const allow = (rule: string, reason: string | null): Promise<void> =>
    allowCall(change, call, { binding, ...decided(change, call, "allow", byRule(rule), reason) });
  if (verdict.kind === "refuse") return await refuseCall(change, call, verdict);
  if (verdict.kind === "run") return await allow(verdict.rule, null);

  const opinion = verdict.reviewable ? reviewed : undefined;
  if (opinion?.verdict === "allow") return await allow(REVIEWER, opinion.reason);
  if (opinion?.verdict === "refuse") {
    const reason = `the reviewer refused it. ${opinion.reason.replace(/\.$/, "")}`;
    return await refuseCall(change, call, { kind: "refuse", rule: REVIEWER, reason });
  }
  if (binding) await updateCall(change.db, call, { binding });
  const { held, config } = scope.host;
  const diff = found.preview?.diff();
  const detail = { ...verdict.ask.detail, ...diff && { diff: held.redact(diff) } };
  const reason = opinion ? `The reviewer left this to you. ${opinion.reason}` : verdict.ask.reason;
  await openRequest(change, call, { ...verdict.ask, detail, reason }, config);
}

async function countUsage(change: Change, reviews: Reviewed[]): Promise<void> {
  const spent = reviews.flatMap(({ usage }) => usage ?? []);
  if (spent.length === 0) return;
  const turn = (await change.turn())!;
  await updateTurn(change.db, turn, { usage: spent.reduce((sum, usage) => addUsage(sum, usage), turn.usage) });
}

/** Decides, for each of `calls`, whether it runs, is refused or waits for a person. One commit holds all of that. */
export async function judge(claim: Claim, calls: CallRow[]): Promise<void> {
  const { store, toolbox } = claim.parts;
  const scope = await store.read((db) => readScope(db, toolbox.host, claim.state.session));
  const overlay: Overlay = new Map();
  const findings = new Map<string, Examined | Faulty>();
  let effectsAhead = false;
  for (const call of claim.state.calls.filter((it) => !callEnded(it) && it.position <= calls.at(-1)!.position)) {
    const found = await examine(toolbox, scope, call.name, argumentsOf(call), overlay);
    // An edit of a file that an earlier command is yet to make is judged when its turn comes.
    const tooEarly = "fault" in found && !found.invalid && effectsAhead;
    if (calls.includes(call) && !tooEarly) findings.set(call.id, found);
    if ("fault" in found) continue;
    if (found.verdict.kind === "ask") found.preview?.diff(); // Worked out here, not while the commit is open.
    effectsAhead ||= found.verdict.kind !== "refuse" && found.intent.effect !== "read";
  }
  const reviews = await review(
    claim,
    calls.flatMap((call): [CallRow, Examined][] => {
      const found = findings.get(call.id);
      return found && "verdict" in found && found.verdict.kind === "ask" && found.verdict.reviewable
        ? [[call, found]]
        : [];
    }),
  );
  await claim.commit(async (change) => {
    await countUsage(change, [...reviews.values()]);
    const now = await readScope(change.db, toolbox.host, change.session);
    for (const [id, found] of findings) await apply(change, await change.call(id), found, now, reviews.get(id));
  });
}
