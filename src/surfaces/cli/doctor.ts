import { existsSync } from "node:fs";
import { findLocalServer } from "../../config/address.ts";
import { connectionPath } from "../../config/agent-shell.ts";
import { databaseUrl, homeFolder } from "../../config/home.ts";
import type { Environment } from "../../config/providers.ts";
import { loadSettings } from "../../config/settings.ts";
import { providerOf } from "../../contract/mod.ts";
import type { Check } from "../../server/checkup.ts";
import { visible } from "../../support/visible.ts";
import { AGENTS } from "../hooks/agents.ts";
import { checkConnected } from "../hooks/gate.ts";
import { connect, type ServerOptions } from "./connect.ts";
import { explain } from "./explain.ts";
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

function failed(name: string, error: unknown): Check {
  const explained = explain(error);
  if (!explained) throw error;
  return { name, ok: false, detail: explained.message };
}

/** The server itself first, then what it tells of its model and sandbox. */
async function checkServer(options: ServerOptions): Promise<Check[]> {
  const signal = AbortSignal.timeout(SERVER_MS);
  try {
    const client = connect(options);
    await client.call("GET", "/healthz", { signal });
    const { version, model, providers, sandbox } = await client.server();
    const provider = providerOf(model);
    const keyed = !provider || providers.includes(provider);
    const named = keyed ? `${model} is its default.` : `${model} needs its API key in the server's environment.`;
    const confined = sandbox.active ? "Commands are confined." : `Commands are not confined: ${sandbox.reason}.`;
    return [
      { name: "server", ok: true, detail: `Holdpoint ${version} at ${client.options.url} reaches its database.` },
      { name: "model", ok: model !== null && keyed, detail: model ? named : "None is set. Start it with --model." },
      { name: "sandbox", ok: sandbox.active, detail: confined },
    ];
  } catch (error) {
    return [signal.aborted ? { name: "server", ok: false, detail: "It does not answer." } : failed("server", error)];
  }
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
  const server = env.HOLDPOINT_URL || findLocalServer(home)
    ? (await checkServer({}))[0]!
    : { name: "server", ok: true, detail: 'None is running; "holdpoint serve" starts one. "run" needs none.' };
  const agents = await checkAgents(home, env);
  try {
    const settings = await loadSettings(home, env);
    const { checkup } = await import("../../server/checkup.ts");
    const checks = await checkup({ settings, databaseUrl: databaseUrl(home, env, db), model, callModel });
    return [{ name: "settings", ok: true, detail: `The state folder is ${home}.` }, ...checks, server, ...agents];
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
