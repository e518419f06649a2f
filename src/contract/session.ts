import { z } from "zod";
import { Budget, BudgetPatch } from "./budget.ts";
import { withinChars } from "./json.ts";
import { LIMITS } from "./limits.ts";
import { PageQuery, Time, Truncated } from "./page.ts";
import { Rules } from "./policy.ts";
import { Arguments, InboxRequest, RequestKind } from "./request.ts";
import { Script } from "./script.ts";
import { Site } from "./site.ts";
import { Usage } from "./turn.ts";
import { OwnTools, ToolNames } from "./worker.ts";

export const ApprovalMode = z.enum(["ask", "sandboxed", "auto-approve", "bypass-approvals", "plan"]);
export type ApprovalMode = z.infer<typeof ApprovalMode>;

/** What comes before the first / or : of a model's name. A script's name has neither. */
export function providerOf(model: string | null): string | undefined {
  return /^([^/:]+)[/:]/.exec(model ?? "")?.[1];
}

export const McpServer = z.strictObject({
  type: z.enum(["stdio", "http", "streamable-http", "sse"]).optional()
    .describe("As in .mcp.json. Only sse must be named: command means stdio, and url means http"),
  command: z.string().min(1).optional(),
  args: z.array(z.string()).optional(),
  cwd: z.string().min(1).optional(),
  env: z.record(z.string(), z.string()).optional(),
  url: z.url({ protocol: /^https?$/ }).optional(),
  headers: z.record(z.string(), z.string()).optional(),
  timeout_seconds: z.number().positive().max(86_400).optional(),
}).refine((server) => !server.command !== !server.url, "needs either command or url")
  .refine(({ type, url }) => !type || (type === "stdio") === !url, {
    path: ["type"],
    error: "stdio goes with command, and the other types go with url",
  });
export type McpServer = z.infer<typeof McpServer>;

export const McpServerName = z.string().regex(/^[\w-]{1,40}$/);
export const McpServers = withinChars(z.record(McpServerName, McpServer), LIMITS.mcpSettingsChars).refine(
  (servers) => Object.keys(servers).length <= LIMITS.mcpServers,
  `has more than the limit of ${LIMITS.mcpServers} servers`,
);
export type McpServers = z.infer<typeof McpServers>;

const GivenRules = z.strictObject(Rules.shape).partial().refine(
  (rules) =>
    Object.values(rules).flat().flatMap((rule) => typeof rule === "string" ? rule : Object.values(rule)).join(" ")
      .length <= LIMITS.sessionRulesChars,
  `are over the limit of ${LIMITS.sessionRulesChars} characters in all`,
);

const Title = z.string().max(LIMITS.titleChars);
const Metadata = withinChars(Arguments, LIMITS.sessionMetadataChars);
const UserName = z.string().min(1).max(LIMITS.nameChars);
const ModelName = z.string().min(1).max(LIMITS.nameChars);

export const NewSession = z.strictObject({
  workspace: z.string().min(1).max(LIMITS.pathChars).nullish(),
  model: ModelName.nullish(),
  approval_mode: ApprovalMode.nullish(),
  title: Title.nullish(),
  metadata: Metadata.nullish().describe("Any JSON object, which is given back as it is"),
  on_behalf_of: UserName.nullish().describe("Your name for its user. A person of that name counts as one who asked"),
  instructions: z.string().max(LIMITS.instructionsChars).nullish(),
  mcp_servers: McpServers.nullish(),
  allowed_sites: z.array(Site).max(LIMITS.allowedSites).nullish().describe("Sites that sandboxed commands may reach"),
  tools: OwnTools.nullish().describe("The session's own tools, which workers run"),
  builtin_tools: ToolNames.nullish().describe("The built-in tools to keep. Default: all"),
  rules: GivenRules.nullish().describe("As in config.toml, whose deny and ask rules still win"),
  script: Script.nullish(),
  budget: BudgetPatch.optional().describe("A limit that is left out is that of [budget] in config.toml"),
  unattended: z.array(RequestKind).nullish().describe("Kinds of request that a rule answers"),
});
export type NewSession = z.infer<typeof NewSession>;

export const SessionPatch = z.strictObject({
  title: Title.nullish().describe("Null clears it"),
  metadata: Metadata.nullish().describe("Replaces the whole of it. Null clears it"),
  model: ModelName.optional(),
  approval_mode: ApprovalMode.optional(),
  budget: BudgetPatch.nullish().describe(
    "A limit counts from the session's start. One left out stays, and null lifts it",
  ),
  rules: GivenRules.nullish().describe("Replaces each list that it names. Null empties all three"),
  unattended: z.array(RequestKind).optional().describe("The rule also answers pending requests of these kinds"),
  mcp_servers: McpServers.optional().describe("Replaces the session's own. The next model call has their tools"),
});
export type SessionPatch = z.infer<typeof SessionPatch>;

export const SandboxState = z.object({ active: z.boolean(), reason: z.string().nullable() });
export type SandboxState = z.infer<typeof SandboxState>;

const SessionStatus = z.enum(["idle", "running", "waiting"], 'must be "idle", "running" or "waiting"');

export const Session = z.object({
  id: z.string(),
  title: z.string().nullable(),
  task: z.string().nullable().describe("The opening of its first prompt, to show where there is no title"),
  metadata: Arguments.nullable(),
  on_behalf_of: z.string().nullable(),
  owner: z.string().nullable().describe("The person whose token made it"),
  workspace: z.string(),
  model: z.string().nullable(),
  approval_mode: ApprovalMode,
  rules: Rules.describe("The session's own"),
  unattended: z.array(RequestKind),
  sandbox: SandboxState.describe("Whether commands are confined, and why not"),
  status: SessionStatus,
  active_turn_id: z.string().nullable(),
  last_event_id: z.int(),
  budget: Budget.nullable().describe("As it was set. A yes to a budget request gives this much again"),
  budget_limit: Budget.nullable().describe("The totals of usage and cost_usd at which the session stops and asks"),
  usage: Usage.describe("Of every model call, with summaries, reviews and failed attempts"),
  cost_usd: z.number().describe("Of the calls to models that have an entry under [prices]"),
  open_requests: z.array(InboxRequest),
  truncated: Truncated,
  created_at: Time,
  updated_at: Time,
});
export type Session = z.infer<typeof Session>;

export const SessionQuery = PageQuery.extend({
  status: SessionStatus.optional(),
  on_behalf_of: UserName.optional(),
  q: z.string().max(LIMITS.nameChars, `is over the limit of ${LIMITS.nameChars} characters`).optional()
    .describe("Text that the title or the task contains, in any case"),
  sort: z.enum(["created", "updated"], 'must be "created" or "updated"').optional()
    .describe("With updated, a session that changes while you page moves to the front, so a later page lacks it"),
});
export type SessionQuery = z.infer<typeof SessionQuery>;

export const Grant = z.object({ id: z.string(), description: z.string(), created_at: Time });
export type Grant = z.infer<typeof Grant>;

export const ToolSpec = z.object({
  name: z.string(),
  description: z.string(),
  parameters: z.record(z.string(), z.unknown()),
});
export type ToolSpec = z.infer<typeof ToolSpec>;

/** What comes before the history in every model call of a session. Fixed at its first call. */
export const Preamble = z.object({ system: z.string(), tools: z.array(ToolSpec) });
export type Preamble = z.infer<typeof Preamble>;

export const ServerInfo = z.object({
  version: z.string(),
  workspace: z.string(),
  model: z.string().nullable(),
  approval_mode: ApprovalMode,
  providers: z.array(z.string()).describe("Providers that are ready to be called"),
  sandbox: SandboxState,
  mcp_servers: z.array(z.string()).describe("The servers of [mcp] that the caller may give a token of scope gateway"),
  chats: z.array(z.enum(["slack", "telegram"])).describe("Those in which a person can link their account by a code"),
});
export type ServerInfo = z.infer<typeof ServerInfo>;
