/** @import { InboxRequest } from "../../../../contract/mod.ts" */
/** @import { Outcome } from "holdpoint/cards" */
import { describeOutcome } from "holdpoint/cards";
import { inbox } from "../state/inbox.js";
import { byWhom } from "../text/format.js";

/** @type {Record<Outcome["result"], "check" | "close" | "dash">} */
const MARKS = {
  allowed: "check",
  answered: "check",
  denied: "close",
  expired: "dash",
  cancelled: "dash",
  withdrawn: "dash",
};

const UNANSWERED = {
  expired: "Expired: nobody answered in time",
  cancelled: "Cancelled: its turn has ended",
  withdrawn: "Withdrawn: its asker no longer waits",
};

/** @param {string} text */
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {Outcome} outcome */
function sentenceFor(outcome) {
  const { result, voided } = outcome;
  if (!("by" in outcome)) return voided ? `${capital(result)}: ${voided}` : UNANSWERED[outcome.result];
  const { phrase, by, surface, said } = outcome;
  return `${capital(phrase)} ${byWhom(by, surface)}${voided ? ` (${voided})` : ""}${said ? `: ${said}` : ""}`;
}

/** The icon and the words for a closed request, or null for one that is pending. @param {InboxRequest} request */
export function outcomeOf(request) {
  const outcome = describeOutcome(request);
  if (!outcome) return null;
  const late = inbox.late.has(request.id) ? "Your answer came too late. " : "";
  const mark = request.outcome?.status === "failed" ? "close" : MARKS[outcome.result];
  return { mark, words: late + sentenceFor(outcome) };
}
