/** A policy as people write it: one rule to a line, which a TOML library would spread over a table each. */
import type { Policy, Suggestion } from "../contract/mod.ts";
import { visible } from "../support/visible.ts";

/** Whatever would not show as itself on a terminal is escaped. */
function quoted(text: string): string {
  const escaped = (char: string): string => `\\U${char.codePointAt(0)!.toString(16).padStart(8, "0")}`;
  return JSON.stringify(text).replace(
    /[^ -~]/gu,
    (char) => visible(char) === char && /\S/.test(char) ? char : escaped(char),
  );
}

function pairs(table: object): string[] {
  return Object.entries(table).map(([key, value]) => `${key} = ${tomlValue(value)}`);
}

function tomlValue(value: unknown): string {
  if (typeof value === "string") return quoted(value);
  if (Array.isArray(value)) return `[${value.map(tomlValue).join(", ")}]`;
  return value && typeof value === "object" ? `{ ${pairs(value).join(", ")} }` : String(value);
}

export function policyToml({ approvers, rules, approvals }: Policy): string {
  const lists = Object.entries(rules).map(([name, list]) =>
    `${name} = [${list.map((rule) => `\n  ${tomlValue(rule)},`).join("")}${list.length > 0 ? "\n" : ""}]`
  );
  const entries = approvals.map((entry) => ["[[approvals]]", ...pairs(entry)]);
  return [pairs({ approvers }), ["[rules]", ...lists], ...entries].map((lines) => lines.join("\n")).join("\n\n");
}

export function suggestionsToml(suggestions: Suggestion[]): string {
  const lines = suggestions.map(({ rule, count }) =>
    `  ${tomlValue(rule.when || rule.outside ? rule : rule.match)}, # allowed ${count} times`
  );
  return ["# Add these to any allow list that config.toml has.", "[rules]", "allow = [", ...lines, "]"].join("\n");
}
