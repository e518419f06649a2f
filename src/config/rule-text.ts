/** `tool` or `tool(pattern)`. One that could never match is refused, since a deny rule would protect nothing. */
import { OWN_TOOL_NAME } from "../contract/mod.ts";
import { editDistance, nearest } from "../support/text.ts";
import { fits } from "../support/wildcards.ts";
import { findUnusualSpace } from "./pasted.ts";
import { BUILT_IN_TOOLS, toolMeantBy, TOOLS_WITH_PATTERNS } from "./tool-names.ts";

const RULE = /^([\w*-]+)(?:\((.*)\))?$/s;

/** For a text that has been checked. */
export function splitRule(text: string): { name: string; pattern: string | undefined } {
  const [, name, pattern] = RULE.exec(text)!;
  return { name: name!, pattern: pattern?.trim() };
}

/** Where a text stands. An allow rule with `outside = true` is "outside". */
export type RulePlace = "allow" | "outside" | "restricting" | "entry";

/** The condition that the writer of a pattern such as `amount>1000` was after. */
function conditionFor(pattern: string): string {
  const [, name = "NAME", operator = "==", value = pattern] =
    /^(?:args\.)?([a-z_][\w.]*)\s*([<>!=]=|[<>=:])\s*["']?(.*?)["']?$/is.exec(pattern) ?? [];
  const quoted = (text: string): string => `'${text.replace(/["'\\]/g, "")}'`;
  if (value.includes("*")) {
    const method = /^[^*]+\*$/.test(value) ? "startsWith" : /^\*[^*]+$/.test(value) ? "endsWith" : "contains";
    return `args.${name}.${method}(${quoted(value.replaceAll("*", ""))})`;
  }
  const literal = /^(-?\d+(\.\d+)?|true|false)$/.test(value) ? value : quoted(value);
  return `args.${name} ${/^[=:]$/.test(operator) ? "==" : operator} ${literal}`;
}

function patternError(name: string, pattern: string, place: RulePlace): string | null {
  const meant = toolMeantBy(name) ?? name.toLowerCase();
  if (TOOLS_WITH_PATTERNS.some((ours) => fits(meant, ours))) return null;
  if (place === "entry" && name === "budget") return "cannot have a pattern: write budget alone";
  if (pattern === "*") return `cannot have a pattern: write ${name} alone for every call`;
  const [match, when] = [`match = "${name}"`, `when = "${conditionFor(pattern)}"`];
  const remedy = place === "entry" ? `${match} and ${when}` : `{ ${match}, ${when} }`;
  const slip = TOOLS_WITH_PATTERNS.find((ours) => ours.includes(meant) || editDistance(meant, ours) <= 2);
  return `cannot have a pattern, which fits only a command, a path or a URL. Write ${remedy}` +
    (slip ? `, or try ${slip} for ${name}` : "");
}

/** Whether a name that is not one of ours is likely to be somebody's own tool, and not a slip. */
function mayBeOwnTool(name: string): boolean {
  const isBorrowed = /^(sh|bash|[Ss]hell|Read|Write|Edit|Grep|Glob)$/.test(name) || /^mcp[_-]/i.test(name);
  if (isBorrowed || !OWN_TOOL_NAME.test(name)) return false;
  return BUILT_IN_TOOLS.every((ours) => editDistance(name.toLowerCase(), ours) > 2);
}

function nameError(name: string, hasPattern: boolean, place: RulePlace): string | null {
  if (name.includes("*") || BUILT_IN_TOOLS.includes(name) || name === "Bash") return null;
  if (name.startsWith("mcp__")) {
    return /^mcp__.+__./.test(name) ? null : `names no tool: write ${name}__* for all the tools of a server`;
  }
  // An outside program may give its tool any name.
  if (place === "entry" || place === "outside") return null;
  const meant = toolMeantBy(name);
  if (meant ? place === "restricting" || (!hasPattern && mayBeOwnTool(name)) : mayBeOwnTool(name)) return null;
  const suggestion = meant ?? (name === "sh" ? "run_shell" : nearest(name, BUILT_IN_TOOLS));
  return `names no tool: for ${name}, try ${suggestion}. A tool of your own with that name can be written ${name}*`;
}

/** What is wrong with the text and what to write, or null. */
export function ruleError(text: string, place: RulePlace): string | null {
  const space = findUnusualSpace(text);
  if (space) return `has ${space}, which is not a plain space: type that part again, or put * in its place`;
  if (!RULE.test(text)) {
    const command = /^[^()]+ [^()]+$/.test(text) ? `For a command, write run_shell(${text}). ` : "";
    return `must be written tool or tool(pattern). ${command}In a tool's name, put * in place of a dot or a space`;
  }
  const { name, pattern } = splitRule(text);
  if (pattern === "") return `has an empty pattern: write ${name} alone for every call`;
  return (pattern ? patternError(name, pattern, place) : null) ?? nameError(name, Boolean(pattern), place);
}
