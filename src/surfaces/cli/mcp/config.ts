import { fileURLToPath } from "node:url";
import type { Client } from "../../../client/mod.ts";
import { type Launcher, type McpClient, mcpConfigFor } from "../../../contract/mcp-clients.ts";
import { connect, type ServerOptions } from "../connect.ts";
import { usage } from "../failure.ts";
import { print, tell } from "../terminal/output.ts";
import { inline } from "../terminal/text.ts";
import { Link } from "./link.ts";

const PING_MS = 10_000;

type Options = ServerOptions & { stdio?: boolean; person?: string };

/** With full paths, since a client that is started from the desktop has another PATH. */
function launcher(): Launcher {
  const own = (name: string): string => fileURLToPath(new URL(`../../../../${name}`, import.meta.url));
  const flags = "-A --quiet --no-check --frozen --unstable-npm-lazy-caching --unstable-lazy-dynamic-imports";
  const DENO_DIR = Deno.env.get("DENO_DIR");
  return {
    command: [Deno.execPath(), "run", ...flags.split(" "), `--config=${own("deno.json")}`, own("main.ts")],
    env: { DENO_NO_PACKAGE_JSON: "1", DENO_NO_UPDATE_CHECK: "1", ...DENO_DIR && { DENO_DIR } },
  };
}

/** Such a token is refused everywhere but at /mcp. */
async function hasGatewayToken(api: Client): Promise<boolean> {
  if (await api.me().then(() => true, ({ status }) => status !== 403)) return false;
  const link = new Link(() => `${api.options.url}/mcp`, api.options.token!);
  return await link.request({ method: "ping" }, AbortSignal.timeout(PING_MS)).then(() => true, () => false);
}

/** A token that can do more than call tools is never printed: its agent could answer its own requests. */
async function gatewayToken(api: Client, name: string, server?: string, person?: string): Promise<string> {
  if (await hasGatewayToken(api)) {
    if (person) throw usage("--person is for a new token, and HOLDPOINT_TOKEN is already one of scope gateway.");
    return api.options.token!;
  }
  const made = await api.createToken({ name, scope: "gateway", person, servers: server ? [server] : undefined });
  tell(`Made ${inline(made.id)} (${name}, scope gateway). The token is shown only this once.`);
  if ((await api.server()).mcp_servers.length === 0) {
    tell("The gateway has no MCP server for it yet. Name one under [mcp] in config.toml, and restart Holdpoint.");
  }
  return made.token;
}

/** stdout is the settings alone. */
export async function printConfig(client: McpClient, server: string | undefined, options: Options): Promise<void> {
  const api = connect(options);
  const token = await gatewayToken(api, client, server, options.person);
  const { url } = api.options;
  const { where, text } = mcpConfigFor(client, { url, token, server, stdio: options.stdio, launcher: launcher() });
  tell(where);
  print(text);
}
