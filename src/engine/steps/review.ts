import { LIMITS, type Usage } from "../../contract/mod.ts";
import { modelOf, SCRIPTED } from "../../models/catalogue.ts";
import { demoModel } from "../../models/demo.ts";
import type { Model } from "../../models/model.ts";
import { type Brief, briefText, readReview, type Review, REVIEWER_PROMPT } from "../../policy/reviewer.ts";
import { argumentsOf } from "../state/calls.ts";
import { userMessages } from "../../store/prompts.ts";
import type { CallRow } from "../../store/rows.ts";
import { getSetup } from "../../store/sessions.ts";
import { textOf } from "../../store/views.ts";
import { messageOf } from "../../support/log.ts";
import { oneLine } from "../../support/text.ts";
import type { Examined } from "../../tools/examine.ts";
import type { Claim } from "../scheduler/claim.ts";

export type Reviewed = Review & { usage?: Usage };

const AT_ONCE = 4;

/** A script cannot judge a call, and its entries belong to the turn. */
function reviewerOf({ parts: { models, toolbox }, state }: Claim): Model {
  const name = toolbox.host.config.reviewer_model ?? modelOf(state.session);
  const scripted = name === SCRIPTED || name === demoModel.name;
  const lack = scripted ? "a script cannot review calls. Set reviewer_model in config.toml." : models.lack(name);
  if (lack) throw new Error(lack);
  return models.open(name, null);
}

/** One attempt. Whatever goes wrong, the verdict is "unsure", and a person is asked. */
async function reviewOne(claim: Claim, brief: Brief): Promise<Reviewed> {
  const { toolbox: { host: { held } }, clock } = claim.parts;
  const { session } = claim.state;
  const late = new AbortController();
  const callOff = clock.after(LIMITS.reviewSeconds * 1000, () => late.abort());
  try {
    const summary = briefText(brief);
    if (summary === null) return { verdict: "unsure", reason: "The call is too large to review." };
    const { parts, usage } = await reviewerOf(claim).reply({
      sessionId: session.id,
      position: session.model_calls,
      preamble: { system: REVIEWER_PROMPT, tools: [] },
      summary,
      history: [],
      signal: AbortSignal.any([claim.signal, late.signal]),
      onDelta() {},
    });
    return { ...readReview(held.redact(textOf(parts.filter((part) => part.type === "text")))), usage };
  } catch (error) {
    const why = late.signal.aborted ? `no answer came in ${LIMITS.reviewSeconds} s.` : messageOf(error);
    return { verdict: "unsure", reason: `It could not be asked: ${oneLine(held.redact(why), LIMITS.titleChars)}` };
  } finally {
    callOff();
  }
}

/** The reviewer's verdicts, by call id. Each call is judged by itself. Not for use inside a commit. */
export async function review(claim: Claim, calls: [CallRow, Examined][]): Promise<Map<string, Reviewed>> {
  const reviews = new Map<string, Reviewed>();
  if (calls.length === 0) return reviews;
  const { store, toolbox } = claim.parts;
  const { id, workspace } = claim.state.session;
  const shared = await store.read(async (db) => ({
    instructions: (await getSetup(db, id)).instructions,
    user_messages: await userMessages(db, id),
    workspace,
    commands_are_sandboxed: toolbox.sandbox().active,
  }));
  const queue = calls.values();
  await Promise.all(Array.from({ length: AT_ONCE }, async () => {
    for (const [row, { intent }] of queue) {
      const call = { tool: row.name, arguments: argumentsOf(row), ..."path" in intent && { real_path: intent.path } };
      reviews.set(row.id, await reviewOne(claim, { ...shared, call }));
    }
  }));
  return reviews;
}
