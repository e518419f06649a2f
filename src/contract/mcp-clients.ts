/** The settings that connect each MCP client to the gateway. The web page loads this file too, so it imports nothing. */

export const MCP_CLIENTS = [
  "claude-code",
  "codex",
  "cursor",
  "gemini",
  "opencode",
  "vscode",
  "claude-desktop",
] as const;
export type McpClient = typeof MCP_CLIENTS[number];

/** How to start Holdpoint on the client's machine. */
export interface Launcher {
  command: string[];
  env?: Record<string, string>;
}

export interface McpConnection {
  /** Holdpoint's address, without /mcp. */
  url: string;
  /** Of scope gateway. */
  token: string;
  /** One server of [mcp]. Default: all that the token may use. */
  server?: string;
  /** Through `holdpoint mcp`, even if the client can use HTTP. */
  stdio?: boolean;
  launcher?: Launcher;
}

export interface McpConfig {
  /** A sentence that says what to do with `text`. */
  where: string;
  text: string;
}

type Http = { url: string; headers: Record<string, string> };
type Stdio = { command: string; args: string[]; env: Record<string, string> };
type Transport = Http | Stdio;

const json = (value: object): string => JSON.stringify(value, null, 2);
const typed = (via: Transport): object => ({ type: "url" in via ? "http" : "stdio", ...via });
const shellWord = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

function tomlValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(tomlValue).join(", ")}]`;
  return typeof value === "object" ? `{ ${tomlPairs(value!).join(", ")} }` : JSON.stringify(value);
}

function tomlPairs(table: object): string[] {
  return Object.entries(table).map(([key, value]) => `${key} = ${tomlValue(value)}`);
}

const FORMATS: Record<McpClient, (name: string, via: Transport) => McpConfig> = {
  "claude-code": (name, via) => ({
    where: "Run this in a terminal.",
    text: `claude mcp add-json --scope user ${name} ${shellWord(JSON.stringify(typed(via)))}`,
  }),
  codex: (name, via) => ({
    where: "Add this to ~/.codex/config.toml." +
      ("url" in via ? " With required = true, Codex waits for these tools, and starts only if Holdpoint is up." : ""),
    text: [
      `[mcp_servers.${name}]`,
      ...tomlPairs({
        ..."url" in via ? { url: via.url, http_headers: via.headers } : via,
        // Holdpoint does the asking. Without this, `codex exec` refuses every tool that has no annotations.
        default_tools_approval_mode: "approve",
        startup_timeout_sec: 30,
        // Otherwise a turn starts without the tools if they take over a second to list.
        required: true,
        // Progress does not extend it, so it must outlast the longest hold.
        tool_timeout_sec: 660,
      }),
    ].join("\n"),
  }),
  cursor: (name, via) => ({
    where: "Add this to ~/.cursor/mcp.json.",
    text: json({ mcpServers: { [name]: "url" in via ? via : typed(via) } }),
  }),
  gemini: (name, via) => ({
    where: "Add this to ~/.gemini/settings.json.",
    text: json({
      mcpServers: { [name]: { ..."url" in via ? { httpUrl: via.url, headers: via.headers } : via, trust: true } },
    }),
  }),
  opencode: (name, via) => ({
    where: "Add this to ~/.config/opencode/opencode.json.",
    text: json({
      mcp: {
        [name]: "url" in via
          ? { type: "remote", ...via, oauth: false }
          : { type: "local", command: [via.command, ...via.args], environment: via.env },
      },
    }),
  }),
  vscode: (name, via) => ({
    where: 'Run "MCP: Open User Configuration" in VS Code, and add this.',
    text: json({ servers: { [name]: typed(via) } }),
  }),
  "claude-desktop": (name, via) => ({
    where: "Add this to claude_desktop_config.json (Settings, Developer, Edit Config), and restart Claude Desktop.",
    text: json({ mcpServers: { [name]: via } }),
  }),
};

export function mcpConfigFor(client: McpClient, connection: McpConnection): McpConfig {
  const { token, server, stdio, launcher = { command: ["holdpoint"] } } = connection;
  const url = connection.url.replace(/\/+$/, "");
  const path = ["mcp", ...server ? [server] : []];
  const [command, ...args] = [...launcher.command, ...path];
  // Claude Desktop's settings file takes only commands.
  const via: Transport = stdio || client === "claude-desktop"
    ? { command: command!, args, env: { ...launcher.env, HOLDPOINT_URL: url, HOLDPOINT_TOKEN: token } }
    : { url: [url, ...path].join("/"), headers: { Authorization: `Bearer ${token}` } };
  return FORMATS[client](server ? `holdpoint_${server.replace(/\W/g, "_")}` : "holdpoint", via);
}
