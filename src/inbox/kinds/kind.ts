import { type Answer, invalid, type RequestKind } from "../../contract/mod.ts";
import type { RequestRowOf } from "../../store/rows.ts";

/** Which answers fit a kind of request. What an answer then does is its origin's business. */
export interface Kind<K extends RequestKind = RequestKind> {
  /** The fields of an answer that it takes, besides `decision` and `reason`. */
  fields: (keyof Answer)[];
  /** Throws a 422 if an answer that is not a denial does not fit. Pure. */
  check(request: RequestRowOf<K>, answer: Answer): void | Promise<void>;
}

/** Nothing but the word "allow" counts as a yes. */
export function requireDecision(answer: Answer): void {
  if (answer.decision === undefined) throw invalid("decision", 'is required: "allow" or "deny"');
}

/** A kind that is answered with allow or deny, and perhaps with `fields`. */
export function allowOrDeny(...fields: Kind["fields"]): Kind {
  return { fields, check: (_request, answer) => requireDecision(answer) };
}
