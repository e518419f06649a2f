import { argumentsOf } from "../../calls/call.ts";
import { LIMITS, type Usage } from "../../contract/mod.ts";
import { modelOf, SCRIPTED } from "../../models/catalogue.ts";
import { demoModel } from "../../models/demo.ts";
import { type Model, ModelError } from "../../models/model.ts";
import type { Intent } from "../../policy/intent.ts";
import { type Brief, briefText, readReview, type Review, REVIEWER_PROMPT } from "../../policy/reviewer.ts";
import { userMessages } from "../../store/prompts.ts";
import type { CallRow } from "../../store/rows.ts";
import { getSetup } from "../../store/sessions.ts";
import { textOf } from "../../store/views.ts";
import { messageOf } from "../../support/log.ts";
import { oneLine } from "../../support/text.ts";
import type { Engine } from "../engine.ts";
import type { Claim } from "../scheduler/claim.ts";
import { whyUnpriced } from "../sessions/budget.ts";
import { budgetIsSpent } from "../state/budget.ts";
import { countIfAbandoned } from "./count-cancel.ts";

export type Reviewed = Review & { usage?: Usage };

const AT_ONCE = 4;

export function reviewerName({ config }: Engine, { state }: Claim): string {
  return config.reviewer_model ?? modelOf(state.session);
}

/** A script cannot judge a call, and its entries belong to the turn. */
function reviewerOf(engine: Engine, claim: Claim): Model {
  const { models, config } = engine;
  const { session } = claim.state;
  if (budgetIsSpent(session)) throw new Error("the session's budget is spent.");
  const name = reviewerName(engine, claim);
  const scripted = name === SCRIPTED || name === demoModel.name;
  const fault = scripted
    ? "a script cannot review calls. Set reviewer_model in config.toml."
    : models.whyUnavailable(name) ?? whyUnpriced(config, session);
  if (fault) throw new Error(fault);
  return models.open(name, null);
}

/** One attempt. Whatever goes wrong, the verdict is "unsure", and a person is asked. */
async function reviewOne(engine: Engine, claim: Claim, brief: Brief): Promise<Reviewed> {
  const { redactor, clock } = engine;
  const { session } = claim.state;
  const timeout = new AbortController();
  const cancelTimer = clock.after(LIMITS.reviewSeconds * 1000, () => timeout.abort());
  try {
    const summary = briefText(brief);
    if (summary === null) return { verdict: "unsure", reason: "The call is too large to review." };
    const reviewer = reviewerOf(engine, claim);
    const { parts, usage } = await reviewer.reply({
      onAbandoned: countIfAbandoned(engine, claim, reviewer.name),
      sessionId: session.id,
      position: session.model_calls,
      preamble: { system: REVIEWER_PROMPT, tools: [] },
      summary,
      history: [],
      signal: AbortSignal.any([claim.signal, timeout.signal]),
      onDelta() {},
    });
    return { ...readReview(redactor.redact(textOf(parts.filter((part) => part.type === "text")))), usage };
  } catch (error) {
    const why = timeout.signal.aborted ? `no answer came in ${LIMITS.reviewSeconds} s.` : messageOf(error);
    const reason = `It could not be asked: ${oneLine(redactor.redact(why), LIMITS.titleChars)}`;
    return { verdict: "unsure", reason, usage: error instanceof ModelError ? error.usage : undefined };
  } finally {
    cancelTimer();
  }
}

/** The reviewer's verdicts, by call id. Each call is judged by itself. Not for use inside a commit. */
export async function review(
  engine: Engine,
  claim: Claim,
  calls: { call: CallRow; intent: Intent }[],
): Promise<Map<string, Reviewed>> {
  const reviews = new Map<string, Reviewed>();
  if (calls.length === 0) return reviews;
  const { store, toolbox } = engine;
  const { id, workspace } = claim.state.session;
  const shared = await store.read(async (db) => ({
    instructions: (await getSetup(db, id)).instructions,
    user_messages: await userMessages(db, id),
    workspace,
    commands_are_sandboxed: toolbox.sandbox().active,
  }));
  const queue = calls.values();
  await Promise.all(Array.from({ length: AT_ONCE }, async () => {
    for (const { call: row, intent } of queue) {
      const call = { tool: row.name, arguments: argumentsOf(row), ..."path" in intent && { real_path: intent.path } };
      reviews.set(row.id, await reviewOne(engine, claim, { ...shared, call }));
    }
  }));
  return reviews;
}
