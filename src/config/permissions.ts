import { z } from "zod";
import { ApprovalMode, LIMITS, OWN_TOOL_NAME, PersonName, siteOf } from "../contract/mod.ts";
import { ConfiguredServers } from "./mcp.ts";
import { editDistance, nearest } from "../support/text.ts";
import { findUnusualSpace } from "./pasted.ts";
import { BaseUrl, HttpUrl } from "./values.ts";

export const BUILT_IN_TOOLS = [
  "read_file",
  "list_files",
  "search_files",
  "write_file",
  "edit_file",
  "run_shell",
  "read_process",
  "stop_process",
  "ask_user",
  "request_directory",
  "request_network_access",
  "request_tool_install",
  "web_fetch",
  "github_create_issue",
];

export const RULE = /^([\w*-]+)(?:\((.*)\))?$/s;

/** What other agents call their tools, which people bring with them when they copy their rules. */
const OTHER_AGENTS_TOOLS = /^(sh|[Bb]ash|[Ss]hell|Read|Write|Edit|Grep|Glob)$/;

/** Whether a name that is not one of ours is likely to be a session's own tool, and not a slip. */
function mayBeOwnTool(name: string): boolean {
  if (!OWN_TOOL_NAME.test(name) || OTHER_AGENTS_TOOLS.test(name) || /^mcp[_-]/i.test(name)) return false;
  return BUILT_IN_TOOLS.every((ours) => editDistance(name.toLowerCase(), ours) > 2);
}

/** Why `rule` can never match, or null. Such a rule is refused, since a deny rule would silently protect nothing. */
function ruleError(rule: string): string | null {
  const space = findUnusualSpace(rule);
  if (space) return `has ${space}, which is not a plain space: type that part again, or put * in its place`;
  const [, tool, pattern] = RULE.exec(rule) ?? [];
  if (tool === undefined) return "must be written tool or tool(pattern)";
  if (pattern?.trim() === "") return `has an empty pattern: write ${tool} alone for every call`;
  if (tool.startsWith("mcp__")) {
    if (pattern !== undefined) return "cannot have a pattern: an MCP tool is matched by its name alone";
    return /^mcp__.+__.|\*/.test(tool) ? null : `names no tool: write ${tool}__* for all the tools of a server`;
  }
  if (tool.includes("*") || BUILT_IN_TOOLS.includes(tool)) return null;
  if (mayBeOwnTool(tool) && pattern === undefined) return null;
  const suggestion = /^(ba)?sh$/i.test(tool) ? "run_shell" : nearest(tool, BUILT_IN_TOOLS);
  return `names no tool: for ${tool}, try ${suggestion}. A session's own tool takes no pattern, and can be written ${tool}*`;
}

const Rule = z.string().trim().superRefine((rule, context) => {
  const message = ruleError(rule);
  if (message) context.addIssue({ code: "custom", message });
});
const RuleList = z.array(Rule).default([]);

export const CheckedRules = z.strictObject({ allow: RuleList, ask: RuleList, deny: RuleList });

/** Unlike a granted site, this may be an IP address. */
const PrivateSite = z.string().trim().transform((text, context) => {
  const url = URL.parse(text.includes("://") ? text : `https://${text}`);
  if (url && !url.hostname.includes("*")) return siteOf(url);
  context.addIssue({ code: "custom", message: "must be one host and its port, such as localhost:3000" });
  return z.NEVER;
});

const PLATFORMS = ["linux-x86_64", "linux-aarch64", "darwin-x86_64", "darwin-aarch64"] as const;

const Download = z.strictObject({
  url: HttpUrl,
  sha256: z.string().trim().toLowerCase().overwrite((digest) => digest.replace(/^sha256:/, ""))
    .regex(/^[0-9a-f]{64}$/, "must be 64 hexadecimal digits"),
  /** The program's path inside the download, if that is an archive. */
  path: z.string().regex(/^[^-]/, "must be a path inside the archive").optional(),
});
export type Download = z.infer<typeof Download>;

const FileName = z.string().regex(/^\w[\w.+-]{0,99}$/, "may have only letters, digits and . _ + -");
const downloads = Object.fromEntries(PLATFORMS.map((platform) => [platform, Download.optional()]));

const CatalogueEntry = z.strictObject({
  version: FileName,
  summary: z.string().max(LIMITS.titleChars).default(""),
  platforms: z.strictObject(downloads),
});

/** The keys of config.toml that say what the agent may do, and with what. */
export const PERMISSION_KEYS = {
  approval_mode: ApprovalMode.default("ask"),
  approvers: z.array(PersonName).max(LIMITS.approvers).default([]),
  reviewer_model: z.string().trim().min(1).optional(),
  sandbox: z.enum(["auto", "required", "off"]).default("auto"),
  private_sites: z.array(PrivateSite).default([]),
  rules: CheckedRules.prefault({}),
  mcp: ConfiguredServers.default({}),
  github: z.strictObject({ base_url: BaseUrl.default("https://api.github.com") }).prefault({}),
  tools: z.record(FileName, CatalogueEntry).default({}),
};
