// Built from src/ by `deno task build`. Do not edit.
/** The settings that connect each MCP client to the gateway. The web page loads this file too, so it imports nothing. */
export declare const MCP_CLIENTS: readonly ["claude-code", "codex", "cursor", "gemini", "opencode", "vscode", "claude-desktop"];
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
export declare function mcpConfigFor(client: McpClient, connection: McpConnection): McpConfig;
