import type { Arguments } from "../../contract/mod.ts";

/**
 * The settings that decide what a session may do. A title, instructions and a script go with the session. A long entry
 * is cut at its end, so the short ones come first.
 */
const SETTINGS = [
  "on_behalf_of",
  "approval_mode",
  "unattended",
  "budget",
  "model",
  "builtin_tools",
  "workspace",
  "mcp_servers",
  "tools",
  "allowed_sites",
  "rules",
];

/** What the audit log keeps of a session's settings. An MCP server's own may hold secrets, so it keeps the name. */
export function auditedSettings(settings: Arguments): Arguments {
  const kept = Object.fromEntries(SETTINGS.filter((name) => name in settings).map((name) => [name, settings[name]]));
  if (kept.on_behalf_of === null) delete kept.on_behalf_of;
  if (settings.mcp_servers) kept.mcp_servers = Object.keys(settings.mcp_servers);
  if (Array.isArray(settings.tools)) kept.tools = settings.tools.map(({ name }) => name);
  return kept;
}
