/** What differs between the agents that can be hooked, apart from where they keep their settings. */

export const AGENT_IDS = ["claude-code", "codex"] as const;
export type AgentId = (typeof AGENT_IDS)[number];

/** The events at which a hook decides whether a call runs. */
export const ASKING_EVENTS = ["PreToolUse", "PermissionRequest"] as const;
export type AskingEvent = (typeof ASKING_EVENTS)[number];

export interface Agent {
  id: AgentId;
  name: string;
  program: string;
  /** The oldest version that is known to block a call when the hook cannot start. */
  oldestVersion: string;
  /** Whether it can type into a command that is running, for which it fires no hook. */
  typesUnasked: boolean;
  /** Tools that `--every-call` lets by, unless the policy names them. A tool that is not known is taken to change something. */
  harmlessTools: string[];
  /** Tools that are a dialog with the person, which an approval cannot stand in for. */
  dialogTools: string[];
  /** The events at which it obeys a changed input. */
  takesEdits: AskingEvent[];
  /** Events that show that its own dialog has been answered. Codex opens none until the hook has ended. */
  laterEvents: string[];
}

export const AGENTS: Record<AgentId, Agent> = {
  "claude-code": {
    id: "claude-code",
    name: "Claude Code",
    program: "claude",
    oldestVersion: "2.1.295",
    typesUnasked: false,
    harmlessTools: [
      ...["Read", "Glob", "Grep", "LSP", "WebSearch", "ToolSearch", "ListMcpResourcesTool", "ReadMcpResourceTool"],
      ...["TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "EnterPlanMode"],
    ],
    dialogTools: ["AskUserQuestion", "ExitPlanMode"],
    takesEdits: ["PreToolUse", "PermissionRequest"],
    laterEvents: ["PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "Stop", "SubagentStop", "SessionEnd"],
  },
  codex: {
    id: "codex",
    name: "Codex",
    program: "codex",
    oldestVersion: "0.177.0",
    typesUnasked: true,
    harmlessTools: ["update_plan", "view_image", "list_mcp_resources", "read_mcp_resource", "tool_search"],
    dialogTools: ["request_user_input"],
    takesEdits: ["PreToolUse"],
    laterEvents: [],
  },
};

export function isAsking(event: string): event is AskingEvent {
  return (ASKING_EVENTS as readonly string[]).includes(event);
}
