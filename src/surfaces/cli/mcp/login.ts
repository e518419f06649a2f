import type { Command } from "commander";
import { JSON_OUT, SERVER } from "../options.ts";

const load = () => import("./login-actions.ts");

/** Adds `login`, `logout` and `status`. */
export function addLoginCommands(mcp: Command): void {
  mcp.command("login").description("Log in to an MCP server of config.toml that uses OAuth").argument("<name>")
    .option("--port <port>", "the port of this machine that the browser comes back to; 0 takes any", "8976")
    .option(...SERVER).action(async (name, _, self) => await (await load()).login(name, self.optsWithGlobals()));
  mcp.command("logout").description("Delete the login to an MCP server").argument("<name>").option(...SERVER)
    .action(async (name, _, self) => await (await load()).logout(name, self.optsWithGlobals()));
  mcp.command("status").description("List the logins to MCP servers").option(...JSON_OUT).option(...SERVER)
    .action(async (_, self) => await (await load()).status(self.optsWithGlobals()));
}
