import { databaseUrl } from "../config/home.ts";
import type { Settings } from "../config/settings.ts";
import { Catalogue } from "../models/catalogue.ts";
import { findSandbox } from "../tools/sandbox/probe.ts";
import { githubToken } from "../tools/web/github-create-issue.ts";
import type { Check } from "./check.ts";

function checkSandbox(settings: Settings): Check {
  const found = findSandbox(settings);
  const { sandbox } = settings.config;
  const effect = {
    required: "Commands are refused",
    auto: "Commands run unconfined, so each will ask a person, except in bypass-approvals mode",
    off: "Commands run unconfined",
  }[sandbox];
  const detail = "reason" in found ? `${effect}: ${found.reason}.` : `Commands are confined by ${found.bwrap}.`;
  return { name: "sandbox", ok: !("reason" in found) || sandbox === "off", detail };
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
export async function checkTools(
  settings: Settings,
  model = settings.config.model,
  database = databaseUrl(settings.home, settings.env),
): Promise<Check[]> {
  const hasServers = Object.keys(settings.config.mcp).length > 0;
  const servers = hasServers ? await (await import("./check-mcp.ts")).checkMcpServers(settings, database, model) : [];
  return [checkSandbox(settings), ...checkSettings(settings), ...servers];
}
