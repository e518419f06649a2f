import { Secrets } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import type { McpServer } from "../contract/mod.ts";
import { Catalogue } from "../models/catalogue.ts";
import { findSandbox } from "../tools/sandbox/probe.ts";
import { messageOf } from "../support/log.ts";
import { githubToken } from "../tools/web/github-create-issue.ts";

export interface Check {
  name: string;
  ok: boolean;
  /** What was found, and how to mend it if it does not work. */
  detail: string;
}

function checkSandbox(settings: Settings): Check {
  const found = findSandbox(settings);
  const { sandbox } = settings.config;
  const effect = sandbox === "required" ? "Commands are refused" : "Commands run unconfined";
  const detail = "reason" in found ? `${effect}: ${found.reason}.` : `Commands are confined by ${found.bwrap}.`;
  return { name: "sandbox", ok: !("reason" in found) || sandbox === "off", detail };
}

async function checkServer(name: string, settings: McpServer, secrets: Secrets): Promise<Check> {
  const server = new (await import("../tools/mcp/server.ts")).Server(name, settings, Deno.cwd(), secrets);
  try {
    const { length } = await server.tools();
    return { name: `mcp ${name}`, ok: true, detail: `It offers ${length} ${length === 1 ? "tool" : "tools"}.` };
  } catch (error) {
    const keys = settings.url ? "url and headers" : "command, args and env";
    const detail = `It could not be started: ${messageOf(error)} Check ${keys} under [mcp.${name}] in config.toml.`;
    return { name: `mcp ${name}`, ok: false, detail };
  } finally {
    await server.close();
  }
}

/** Settings that would otherwise do nothing, in silence. Nothing is sent to check them. */
function* checkSettings(settings: Settings): Generator<Check> {
  const { reviewer_model } = settings.config;
  if (reviewer_model) {
    const fault = new Catalogue(settings).whyUnavailable(reviewer_model);
    yield { name: "reviewer", ok: !fault, detail: fault ? `reviewer_model: ${fault}` : reviewer_model };
  }
  const github = settings.secrets["github:default"] as { enabled?: unknown } | null | undefined;
  if (github === undefined || github?.enabled === false) return;
  const ok = githubToken(settings) !== undefined;
  const mend = 'In secrets.json, write "github:default": {"token": "…", "enabled": true}.';
  yield { name: "github", ok, detail: ok ? "A token is set; it was not tried." : mend };
}

/** Tries the sandbox, and starts and stops each MCP server of config.toml. */
export async function checkTools(settings: Settings): Promise<Check[]> {
  const secrets = new Secrets(settings, []);
  const servers = Object.entries(settings.config.mcp).map(([name, server]) => checkServer(name, server, secrets));
  return [checkSandbox(settings), ...checkSettings(settings), ...await Promise.all(servers)];
}
