/** What a card or a refusal says of the rule behind it. */
import { fitsByOpenEnd, isTooComplex } from "./fit.ts";
import type { Match } from "./rules.ts";

function withoutFullStop(text: string): string {
  return text.replace(/\.$/, "");
}

/** Completes "Not run: ", and has no full stop. */
export function whyDenied({ rule: { text, pattern, reason, fitsWidely }, reading: { intent }, doubt }: Match): string {
  const given = reason ? `. ${withoutFullStop(reason)}` : "";
  if (doubt) return `the deny rule ${text} cannot be worked out, so it holds: ${doubt}${given}`;
  if (pattern && isTooComplex(intent)) {
    return `it is too complex to be checked against the deny rule ${text}. Write it as simpler commands`;
  }
  if (fitsByOpenEnd(fitsWidely, intent)) {
    return `its text leaves open what it runs, so the deny rule ${text} holds. Write out each program, variable and glob`;
  }
  return `the deny rule ${text} forbids it${given}`;
}

/** For an ask rule or an entry. */
export function whyAsked(
  { rule: { text, pattern, reason, entry, fitsWidely }, reading: { intent }, doubt }: Match,
): string {
  const rule = entry ? `${text}, which has approvers` : `the rule ${text}`;
  let why = entry ? `It matches ${rule}.` : `The rule ${text} always asks.`;
  if (fitsByOpenEnd(fitsWidely, intent)) why = `Its text leaves open what the command runs, so it may match ${rule}.`;
  if (pattern && isTooComplex(intent)) why = `The command is too complex to be checked against ${rule}.`;
  if (doubt) why = `It is taken to match ${rule}. A condition cannot be worked out: ${doubt}.`;
  return reason ? `${why} ${reason}` : why;
}

export function whyNotAllowed(doubted: Match | undefined): string | null {
  return doubted ? `The allow rule ${doubted.rule.text} cannot be worked out: ${doubted.doubt}.` : null;
}
