import { nearest, oneLine } from "../support/text.ts";

const NAMES_LISTED = 40;

/** A name without case, punctuation, or what some models' chat formats put before and after it. */
function bare(name: string): string {
  const [own] = name.slice(0, 200).trim().split("<|");
  return own!.replace(/^(functions?|tools?|default_api)[.:/]/i, "").replace(/[^a-z0-9]/gi, "").toLowerCase();
}

/** The one name of `offered` that `given` is another spelling of. A name with other letters could mean anything. */
export function intendedName(given: string, offered: string[]): string | undefined {
  const matches = offered.filter((name) => bare(name) === bare(given));
  return matches.length === 1 ? matches[0] : undefined;
}

/** The error result for a call of a tool that does not exist. */
export function unknownTool(given: string, offered: string[]): string {
  const fault = `Unknown tool: there is none named ${JSON.stringify(oneLine(given, 100))}.`;
  const others = offered.filter((name) => name !== given);
  if (others.length === 0) return fault;
  const more = others.length > NAMES_LISTED ? `, and ${others.length - NAMES_LISTED} more` : "";
  const list = others.slice(0, NAMES_LISTED).join(", ") + more;
  return `${fault} The nearest is ${nearest(given, others)}. Call one of these by its exact name: ${list}.`;
}
