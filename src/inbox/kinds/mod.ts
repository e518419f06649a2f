import { type Answer, invalid, type RequestKind } from "../../contract/mod.ts";
import type { RequestRow } from "../../store/rows.ts";
import { approval } from "./approval.ts";
import { form } from "./form.ts";
import { allowOrDeny, type Kind } from "./kind.ts";
import { question } from "./question.ts";

/** A kind that is not listed is answered with a plain allow or deny. */
const KINDS: { [K in RequestKind]?: Kind<K> } = {
  approval,
  question,
  form,
  directory: allowOrDeny("path", "writable"),
  // The sites hold for the session whatever `scope` says, so a client that spells that out is not turned away.
  network: allowOrDeny("scope"),
};

/** Throws a 422 unless `answer` fits `request`. */
export async function checkAnswer(request: RequestRow, answer: Answer): Promise<void> {
  const kind = (KINDS[request.kind] ?? allowOrDeny()) as Kind;
  const fields: string[] = ["decision", "reason", ...kind.fields];
  // "once" is what every kind means anyway.
  if (answer.scope === "once") fields.push("scope");
  const stray = Object.keys(answer).find((field) => !fields.includes(field));
  if (stray) throw invalid(stray, `is not part of an answer to a request of kind ${request.kind}`);
  if (answer.decision !== "deny") await kind.check(request, answer);
  else if (answer.scope === "session") throw invalid("scope", 'cannot be "session" with a denial');
}
