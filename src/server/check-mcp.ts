import { configuredServer } from "../config/mcp.ts";
import { Secrets } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import { Catalogue } from "../models/catalogue.ts";
import { describeChanges, fitTools, type ToolChange } from "../models/tool-schemas.ts";
import { LoginFailure } from "../tools/mcp/connection.ts";
import { McpLogins } from "../tools/mcp/oauth/logins.ts";
import { Server } from "../tools/mcp/server.ts";
import { foldersFor } from "../tools/mcp/start-folder.ts";
import { builtInSpecs } from "../tools/toolbox.ts";
import type { Check } from "./check.ts";

/** What a model's API does to each server's tools. They are fitted together, since they share its limit on tools. */
function changesByServer(servers: Server[], settings: Settings, secrets: Secrets, model = ""): ToolChange[][] {
  // With no real model to go by, take the API that most providers speak.
  const api = new Catalogue(settings).split(model)?.provider.api ?? "openai-chat";
  const specs = servers.map(({ offer }) => offer?.tools.map((tool) => tool.spec()) ?? []);
  const { changes } = fitTools(api, [...builtInSpecs(settings, secrets), ...specs.flat()]);
  return specs.map((own) => changes.filter(({ tool }) => own.some(({ name }) => name === tool)));
}

function checkOf({ name, offer, failure, folderNote }: Server, changes: ToolChange[], { config }: Settings): Check {
  const where = folderNote ? [folderNote] : [];
  if (!offer) {
    const keys = config.mcp[name]!.url ? "url and headers" : "command, args and env";
    const advice = failure instanceof LoginFailure ? "" : ` Check ${keys} under [mcp.${name}] in config.toml.`;
    const detail = `It could not be started: ${failure!.message}${advice}`;
    return { name: `mcp ${name}`, ok: false, detail: [detail, ...where].join("\n") };
  }
  const { length } = offer.tools;
  const lines = [
    `It offers ${length} ${length === 1 ? "tool" : "tools"}.`,
    ...where,
    ...offer.notes,
    ...describeChanges(changes),
  ];
  return { name: `mcp ${name}`, ok: true, detail: lines.join("\n") };
}

/** Starts and stops each MCP server of config.toml, and names each tool that `model` would get adapted, or not get. */
export async function checkMcpServers(
  settings: Settings,
  databaseUrl: string,
  model: string | undefined,
): Promise<Check[]> {
  const secrets = new Secrets(settings, []);
  const logins = new McpLogins(settings, secrets, databaseUrl);
  const folders = foldersFor(Deno.cwd(), settings.home);
  const servers = Object.entries(settings.config.mcp)
    .map(([name, entry]) => new Server(name, configuredServer(entry, settings.env), folders, secrets, logins.of(name)));
  await Promise.all(servers.map((server) => server.refresh().finally(() => server.close()))).finally(() =>
    logins.close()
  );
  const changes = changesByServer(servers, settings, secrets, model);
  return servers.map((server, index) => checkOf(server, changes[index]!, settings));
}
