import { type Answer, type Detail, invalid, type RequestKind } from "../contract/mod.ts";
import type { Outcome } from "../engine/state/calls.ts";
import type { CallRow, Offer, RequestRow } from "../store/rows.ts";
import type { Scope, Toolbox } from "../tools/tool.ts";

export type Pending<K extends RequestKind> = RequestRow & { detail: Detail<K> };

/** What a yes does: lets the call run, or ends it with the answer as its result. Either may bring grants. */
export type Acceptance = ({ allow: Partial<CallRow> } | { outcome: Outcome }) & { grants?: Offer[] };

export interface Kind<K extends RequestKind = RequestKind> {
  /** The fields of an answer that it takes, besides `decision` and `reason`. */
  fields: (keyof Answer)[];
  /** Checks an answer that is not a denial, before the commit. Throws a 422 if it does not fit. */
  accept(request: Pending<K>, answer: Answer, scope: Scope, toolbox: Toolbox): Acceptance | Promise<Acceptance>;
  /** The result after a no, an expiry, or a refusal by rule. `why` says which. */
  refuse(why: string, request: Pending<K>): Outcome;
  /** What a rule answers when nobody is there. Without this, it refuses. */
  unattended?(request: Pending<K>): { answer: Answer; outcome: Outcome };
}

/** For the kinds that are a yes or a no: nothing but the word counts as yes. */
export function requireDecision(answer: Answer): void {
  if (answer.decision === undefined) throw invalid("decision", 'is required: "allow" or "deny"');
}
