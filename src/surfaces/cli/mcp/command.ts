import { Argument, type Command, InvalidArgumentError } from "commander";
import { MCP_CLIENTS } from "../../../contract/mcp-clients.ts";
import { examples, SERVER } from "../options.ts";
import { addLoginCommands } from "./login.ts";

function serverName(text: string): string {
  if (/^[\w-]+$/.test(text)) return text;
  throw new InvalidArgumentError("It must be the name of a server under [mcp] in config.toml.");
}

export function addMcpCommands(holdpoint: Command): void {
  const oneServer = (): Argument =>
    new Argument("[server]", "only this server of [mcp], with its tools under their own names").argParser(serverName);
  const mcp = holdpoint.command("mcp").summary("Give an MCP client the gateway's tools")
    .description("Be the gateway on stdin and stdout. HOLDPOINT_TOKEN must be a token of scope gateway.")
    .addArgument(oneServer()).option(...SERVER)
    .addHelpText(...examples("holdpoint mcp config cursor", "holdpoint mcp config codex files --stdio"))
    .action(async (name, options) => await (await import("./bridge.ts")).bridge(name, options));
  mcp.command("config").description("Print a client's settings for the gateway, with a token of its own")
    .addArgument(new Argument("<client>").choices(MCP_CLIENTS)).addArgument(oneServer())
    .option("--stdio", "connect through holdpoint mcp, and not over HTTP")
    .option("--person <name>", "whose agent it is; with no rule, its calls ask them").option(...SERVER)
    .action(async (client, name, _, self) =>
      await (await import("./config.ts")).printConfig(client, name, self.optsWithGlobals())
    );
  addLoginCommands(mcp);
}
