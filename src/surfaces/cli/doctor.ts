import { existsSync } from "node:fs";
import { findLocalServer } from "../../config/address.ts";
import { connectionPath } from "../../config/agent-shell.ts";
import { databaseUrl, homeFolder } from "../../config/home.ts";
import { isEmptyPolicy } from "../../config/policy.ts";
import type { Environment } from "../../config/providers.ts";
import { loadSettings, type Settings } from "../../config/settings.ts";
import { Problem, providerOf, type ServerInfo } from "../../contract/mod.ts";
import type { Check } from "../../server/checkup.ts";
import { visible } from "../../support/visible.ts";
import { AGENTS } from "../hooks/agents.ts";
import { checkConnected } from "../hooks/gate.ts";
import { connect, type ServerOptions } from "./connect.ts";
import { explain } from "./explain.ts";
import { Failure } from "./failure.ts";
import { paletteFor, print } from "./terminal/output.ts";
import { Screen } from "./terminal/screen.ts";
import { visibleJson } from "./terminal/text.ts";

interface DoctorOptions extends ServerOptions {
  db?: string;
  model?: string;
  callModel?: boolean;
  json?: boolean;
}

const SERVER_MS = 10_000;
const OWN_ENVIRONMENT = "These checks use this shell's variables. If the running server has others, or a --db, " +
  "give doctor the same.";

function failed(name: string, error: unknown): Check {
  const explained = explain(error);
  if (!explained) throw error;
  return { name, ok: false, detail: explained.message };
}

/** A server that answers. `info` is absent if its scope keeps the token from asking, as a script's or an agent's does. */
interface Reached {
  url: string;
  info?: ServerInfo;
  isAdmin: boolean;
}

async function reach(options: ServerOptions): Promise<Reached> {
  const client = connect(options);
  const signal = AbortSignal.timeout(SERVER_MS);
  await client.call("GET", "/healthz", { signal }).catch((error) => {
    throw signal.aborted ? new Failure("It does not answer.") : error;
  });
  const { url } = client.options;
  try {
    return { url, info: await client.server(), isAdmin: (await client.me()).token.scope === "admin" };
  } catch (error) {
    if (error instanceof Problem && error.status === 403) return { url, isAdmin: false };
    throw error;
  }
}

function serverLine({ url, info }: Reached): Check {
  const detail = info
    ? `Holdpoint ${info.version} at ${url} reaches its database.`
    : `Holdpoint at ${url} reaches its database. Its settings were not checked, which takes a member's or an admin's token.`;
  return { name: "server", ok: true, detail };
}

/** No line if it has no policy, as for this machine's. Only an admin may ask. */
async function checkPolicyThere(options: ServerOptions): Promise<Check[]> {
  const policy = await connect(options).policy();
  const detail = `${policy.hash.slice(0, 12)} has been in force since ${policy.loaded_at}.`;
  return isEmptyPolicy(policy) ? [] : [{ name: "policy", ok: true, detail }];
}

/** The server itself first, then what it tells of its model, sandbox and policy. */
async function checkServer(options: ServerOptions): Promise<Check[]> {
  try {
    const reached = await reach(options);
    if (!reached.info) return [serverLine(reached)];
    const { model, providers, sandbox } = reached.info;
    const provider = providerOf(model);
    const keyed = !provider || providers.includes(provider);
    const named = keyed ? `${model} is its default.` : `${model} needs its API key in the server's environment.`;
    const confined = sandbox.active ? "Commands are confined." : `Commands are not confined: ${sandbox.reason}.`;
    return [
      serverLine(reached),
      { name: "model", ok: keyed, detail: model ? named : "It has no default, so each session must name its own." },
      { name: "sandbox", ok: sandbox.active, detail: confined },
      ...reached.isAdmin ? await checkPolicyThere(options) : [],
    ];
  } catch (error) {
    return [failed("server", error)];
  }
}

/** The lines of `[mcp]` say that they work, which would hide that the server started before they were written. */
function checkStartedWith({ info, isAdmin }: Reached, { config }: Settings): Check | undefined {
  const lacking = Object.keys(config.mcp).filter((name) => isAdmin && !info!.mcp_servers.includes(name));
  if (lacking.length === 0) return undefined;
  const tables = lacking.map((name) => `[mcp.${name}]`).join(", ");
  return { name: "server", ok: false, detail: `It started before config.toml had ${tables}. Restart it.` };
}

/** One check for each agent that is connected. */
async function checkAgents(home: string, env: Environment): Promise<Check[]> {
  const connected = Object.values(AGENTS).filter((agent) => existsSync(connectionPath(home, agent)));
  return await Promise.all(connected.map((agent) =>
    checkConnected(agent, env, Deno.cwd())
      .then((detail) => ({ name: agent.id, ok: true, detail }), (error) => failed(agent.id, error))
  ));
}

async function checkHere({ db, model, callModel }: DoctorOptions): Promise<Check[]> {
  const env = Deno.env.toObject();
  const home = homeFolder(env);
  const localUrl = findLocalServer(home);
  let server: Check = {
    name: "server",
    ok: true,
    detail: 'None is running; "holdpoint serve" starts one. "run" needs none.',
  };
  let local: Reached | undefined;
  if (env.HOLDPOINT_URL || localUrl) {
    try {
      const reached = await reach({});
      server = serverLine(reached);
      if (reached.url === localUrl) local = reached;
    } catch (error) {
      server = failed("server", error);
    }
  }
  const agents = await checkAgents(home, env);
  try {
    const settings = await loadSettings(home, env);
    const { checkup } = await import("../../server/checkup.ts");
    const running = local && (local.info ?? {});
    const checks = await checkup({ settings, databaseUrl: databaseUrl(home, env, db), model, callModel, running });
    const detail = `The state folder is ${home}.${local && checks.some(({ ok }) => !ok) ? `\n${OWN_ENVIRONMENT}` : ""}`;
    server = (local && checkStartedWith(local, settings)) ?? server;
    return [{ name: "settings", ok: true, detail }, ...checks, server, ...agents];
  } catch (error) {
    return [failed("settings", error), server, ...agents];
  }
}

/** Gives the exit code. */
export async function doctor(options: DoctorOptions): Promise<number> {
  const screen = new Screen();
  screen.status("Checking");
  const checks = await (options.server === undefined ? checkHere : checkServer)(options).finally(() =>
    screen.status(null)
  );
  const { green, red } = paletteFor(Deno.stdout);
  const width = Math.max(...checks.map(({ name }) => name.length));
  const lines = checks.map(({ name, ok, detail }) => {
    const text = visible(detail).replaceAll("\n", `\n${" ".repeat(width + 8)}`);
    return `${ok ? green("ok  ") : red("FAIL")}  ${name.padEnd(width)}  ${text}`;
  });
  print(options.json ? visibleJson(checks, 2) : lines.join("\n"));
  return checks.every(({ ok }) => ok) ? 0 : 1;
}
