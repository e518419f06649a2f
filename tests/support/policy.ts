import { Config } from "../../src/config/schema.ts";
import { policyOf } from "../../src/config/policy.ts";
import { ruleList } from "../../src/policy/rule-list.ts";
import { Matcher } from "../../src/policy/rules.ts";

/** What the policy is told of our agent's call. `rules` are taken as they are, and other settings as in config.toml. */
export function situationOf(rules = {}, settings = {}, workspace = "/w") {
  const policy = { ...policyOf(Config.parse(settings)), rules: { allow: [], ask: [], deny: [], ...rules } };
  const caller = { origin: "agent", token: "admin", person: null, groups: [], on_behalf_of: null };
  return { policy, caller, metadata: {}, now: 0, workspace };
}

const matcher = (tool, intent, workspace) => new Matcher({ tool, intent, args: {} }, situationOf({}, {}, workspace));

/** The first of these deny or ask rules that matches. */
export function restricting(rules, tool, intent, workspace) {
  return matcher(tool, intent, workspace).restricting([ruleList(rules)])?.rule.text;
}

/** The allow rules that cover the call, or null. */
export function covering(rules, tool, intent, workspace) {
  return matcher(tool, intent, workspace).covering([ruleList(rules)]);
}
