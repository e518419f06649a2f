import { argumentsOf, callEnded } from "../../calls/call.ts";
import { LIMITS } from "../../contract/mod.ts";
import type { Ask } from "../../inbox/ask.ts";
import type { Verdict } from "../../inbox/verdict.ts";
import { REVIEWER } from "../../policy/reviewer.ts";
import type { Scope } from "../../policy/scope.ts";
import type { BlobRef } from "../../store/blob-format.ts";
import { isLarge, storeAhead } from "../../store/blob-writer.ts";
import type { Change } from "../../store/change.ts";
import type { CallRow } from "../../store/rows.ts";
import type { Overlay } from "../../tools/tool.ts";
import { askAboutCall } from "../answers/ask.ts";
import type { Engine } from "../engine.ts";
import { currentVerdict, examine, type Examined, type Faulty, likelyScope } from "../examine.ts";
import type { Claim } from "../scheduler/claim.ts";
import { countUsage } from "../state/budget.ts";
import { turnCalls } from "../state/calls.ts";
import { review, type Reviewed, reviewerName } from "./review.ts";

/** What judging needs of a call, which may not be stored yet. */
export type Proposal = Pick<
  CallRow,
  "position" | "name" | "arguments" | "edited_arguments" | "status" | "request_id" | "result"
>;

export interface Finding {
  call: Proposal;
  examined: Examined | Faulty;
  /** Its diff, if that is large and has been stored. */
  storedDiff?: BlobRef;
}

function unjudged(call: Proposal): boolean {
  return call.status === "proposed" && call.request_id === null;
}

/**
 * A large diff is stored at once, in a commit of its own. Those of a whole reply would fill the memory, and one commit
 * of them all would keep the database from every other session.
 */
async function findingOf(engine: Engine, claim: Claim, call: Proposal, examined: Examined | Faulty): Promise<Finding> {
  if ("fault" in examined || !examined.diff) return { call, examined };
  const diff = engine.redactor.redact(examined.diff);
  if (!isLarge(diff)) return { call, examined };
  return {
    call,
    examined: { ...examined, diff: null },
    storedDiff: await storeAhead(engine.store.database, claim.sessionId, diff),
  };
}

/** Addressing a request to one more person or group costs about as much as this much text. */
const CHARS_PER_NAME = 500;

function charsOf(ask: Ask): number {
  return JSON.stringify(ask).length + CHARS_PER_NAME * (ask.required?.to.length ?? 0);
}

/**
 * Examines the calls that can be judged together, in order. The unfinished calls before each are examined too, since
 * they may change the file that it edits.
 */
export async function examineCalls(engine: Engine, claim: Claim, calls: readonly Proposal[]): Promise<Finding[]> {
  const { state, signal } = claim;
  const scope = await likelyScope(engine, state.session);
  const unfinished = calls.filter((call) => !callEnded(call));
  const overlay: Overlay = new Map();
  const findings: Finding[] = [];
  let effectsAhead = false;
  let askedChars = 0;
  for (const call of unfinished.slice(0, unfinished.findLastIndex(unjudged) + 1)) {
    // Each call may take seconds to examine, and a cancel or a shutdown must not wait for them all.
    if (signal.aborted && findings.length > 0) break;
    const showsDiff = ({ kind }: Verdict): boolean => kind === "ask" && unjudged(call);
    const examined = await examine(engine, scope, call.name, argumentsOf(call), { overlay, showsDiff });
    // An edit of a file that an earlier command is yet to make is judged once that command has run.
    const tooEarly = "fault" in examined && !examined.invalid && effectsAhead;
    if (unjudged(call) && !tooEarly) findings.push(await findingOf(engine, claim, call, examined));
    // Its answer may change what the later calls are allowed, so they are judged after it.
    if (examined.tool?.widensScope) break;
    if ("fault" in examined) continue;
    // One commit opens all these requests, and one may close them.
    if (examined.verdict.kind === "ask" && unjudged(call)) askedChars += charsOf(examined.verdict.ask);
    if (askedChars > LIMITS.askedChars) break;
    effectsAhead ||= examined.verdict.kind !== "refuse" && examined.intent.effect !== "read";
  }
  return findings;
}

async function applyVerdict(
  engine: Engine,
  change: Change,
  scope: Scope,
  { call: { position }, examined, storedDiff }: Finding,
  reviews: Map<string, Reviewed>,
): Promise<void> {
  const { redactor } = engine;
  const { id, name } = (await change.calls())[position]!;
  if ("fault" in examined) {
    return await turnCalls.endWithoutRunning(change, id, { status: "failed", result: examined.fault });
  }
  // People and their scripts must see the name of the tool that would run, however the model spelt it.
  if (name !== examined.tool.name) change.updateCall(id, { name: examined.tool.name });
  const verdict = currentVerdict(examined, scope);
  const { binding } = examined;
  if (verdict.kind === "refuse") return await turnCalls.refuse(change, id, verdict);
  if (verdict.kind === "run") return await turnCalls.allowByRule(change, id, verdict, binding, examined.intent);

  const opinion = verdict.reviewable ? reviews.get(id) : undefined;
  if (opinion?.verdict === "allow") {
    return await turnCalls.allowByRule(change, id, { by: REVIEWER, reason: opinion.reason }, binding, examined.intent);
  }
  if (opinion?.verdict === "refuse") {
    const reason = `the reviewer refused it. ${opinion.reason.replace(/\.$/, "")}`;
    return await turnCalls.refuse(change, id, { by: REVIEWER, reason });
  }

  const diff = storedDiff ?? (examined.diff && redactor.redact(examined.diff));
  // It was to run unasked when it was examined, so it has no diff or scripts to show. The next step judges it again.
  if (diff === null || (examined.intent.effect === "command" && !binding.scripts)) return;
  change.updateCall(id, { binding });
  const description = examined.intent.effect === "connector" &&
    redactor.excerpt(examined.tool.spec().description.trim(), LIMITS.explanationChars);
  const scripts = binding.scripts?.length && { scripts: binding.scripts };
  const detail = { ...verdict.ask.detail, ...description && { description }, ...diff && { diff }, ...scripts };
  const reason = opinion ? `The reviewer left this to you. ${opinion.reason}` : verdict.ask.reason;
  await askAboutCall(change, id, { ...verdict.ask, detail, reason }, engine);
}

export function needsReview({ examined }: Finding): boolean {
  return !("fault" in examined) && examined.verdict.kind === "ask" && examined.verdict.reviewable;
}

export async function applyFindings(
  engine: Engine,
  change: Change,
  findings: Finding[],
  reviews: Map<string, Reviewed> = new Map(),
): Promise<void> {
  const scope = await engine.toolbox.readScope(change.db, change.session);
  for (const finding of findings) await applyVerdict(engine, change, scope, finding, reviews);
}

/** Decides, for each new call of a reply, whether it runs, is refused or waits for a person, all in one commit. */
export async function judge(engine: Engine, claim: Claim, found?: Promise<Finding[]>): Promise<void> {
  const findings = await (found ?? examineCalls(engine, claim, claim.state.calls));
  const reviewable = findings.filter(needsReview).map(({ call, examined }) => ({
    call: claim.state.calls[call.position]!,
    intent: (examined as Examined).intent,
  }));
  const reviewer = reviewerName(engine, claim);
  const reviews = await review(engine, claim, reviewable);

  await claim.commit(async (change) => {
    for (const { usage } of reviews.values()) await countUsage(change, engine.config.prices, reviewer, usage);
    await applyFindings(engine, change, findings, reviews);
  });
}
