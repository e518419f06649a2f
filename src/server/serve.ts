import { join } from "node:path";
import { SettingsError } from "../config/file.ts";
import { databaseUrl, findAdminToken, homeFolder, makeAdminToken, makeHome } from "../config/home.ts";
import type { Environment } from "../config/providers.ts";
import { readScript } from "../config/script.ts";
import { loadSettings } from "../config/settings.ts";
import { LIMITS } from "../contract/mod.ts";
import type { Engine } from "../engine/engine.ts";
import { capacityFor, descriptorLimit } from "../http/capacity.ts";
import { Listener } from "../http/listener.ts";
import type { Services } from "../http/route.ts";
import { byRule } from "../inbox/close.ts";
import { findServeFunction } from "../http/serve-connection.ts";
import { HOW_TO_SET_A_MODEL } from "../models/catalogue.ts";
import { configuredChannels, whyUnusable } from "../notify/chat/channels.ts";
import { readWebhooks } from "../notify/webhooks.ts";
import { queuedLog } from "./log-queue.ts";
import { waitAtMost } from "../support/clock.ts";
import { type Log, messageOf } from "../support/log.ts";
import { announce, dialable } from "../config/address.ts";
import { stopSignal } from "../support/signals.ts";
import { whenOutdated } from "./outdated.ts";
import { openRuntime, type Runtime } from "./runtime.ts";
import { trimMemory } from "./trim-memory.ts";

export interface ServeOptions {
  host: string;
  port: number;
  workspace?: string;
  db?: string;
  model?: string;
  scripted?: string;
}

/** With the engine's own, these keep a shutdown under five seconds. */
const REQUESTS_MS = 700;
const CLOSE_MS = 700;
const IDLE_AFTER_MS = 2000;

function listen({ host, port }: ServeOptions, connections: number, runtime: Runtime): Listener {
  try {
    return new Listener({ hostname: host, port }, connections, runtime.fetch, runtime.services.log);
  } catch (error) {
    const why = error instanceof Deno.errors.AddrInUse ? "it is in use. Pass another --port" : messageOf(error);
    throw new SettingsError(`cannot listen on ${host}:${port}: ${why}.`);
  }
}

function advise({ defaults, models, toolbox, config, log }: Engine, home: string): void {
  const unset = `No model is set, which only Holdpoint's own agent needs. ${HOW_TO_SET_A_MODEL}`;
  const advice = defaults.model ? models.whyUnavailable(defaults.model) : unset;
  if (advice && !defaults.script) log(defaults.model ? "warn" : "info", advice, { config: join(home, "config.toml") });
  const { active, reason } = toolbox.sandbox();
  const without = {
    required: "Commands are refused, since the sandbox is required",
    auto: "Commands run with no sandbox, so each will ask a person, except in bypass-approvals mode",
    off: "Commands run with no sandbox",
  }[config.sandbox];
  log(active ? "info" : "warn", active ? "Commands run in the sandbox." : `${without}: ${reason}.`);
}

/** It takes a tenth of a second, so it is left out once the server has work, when V8 collects by itself. */
function trimIfIdle({ store, log }: Engine): void {
  let isIdle = true;
  store.afterCommit(() => isIdle = false);
  const trim = (): Promise<void> =>
    trimMemory().catch((error) => log("warn", "memory not trimmed", { error: messageOf(error) }));
  setTimeout(() => isIdle && trim(), IDLE_AFTER_MS);
}

/** A server that listens, until it is disposed of. */
export interface Serving extends AsyncDisposable {
  runtime: Runtime;
  url: string;
  /** What to tell the person who started it. */
  greeting: string;
}

export async function startServing(options: ServeOptions, env: Environment, log: Log): Promise<Serving> {
  // Before the database is migrated, and before anyone is told that the server listens.
  findServeFunction();
  const home = homeFolder(env);
  const settings = await loadSettings(home, env);
  for (const { fault } of readWebhooks(settings)) if (fault) throw new SettingsError(fault);
  for (const name of configuredChannels(settings)) {
    const fault = whyUnusable(settings, name);
    if (fault) throw new SettingsError(fault);
  }
  const script = options.scripted === undefined ? undefined : readScript(options.scripted);
  makeHome(home);
  const capacity = capacityFor(descriptorLimit());
  const runtime = await openRuntime({
    settings,
    databaseUrl: databaseUrl(home, env, options.db),
    adminToken: findAdminToken(home, env) ?? makeAdminToken(home),
    log,
    workspace: options.workspace ?? ".",
    model: options.model,
    script,
    heldConnections: capacity.held,
  });
  await using resources = new AsyncDisposableStack();
  resources.defer(() => waitAtMost(CLOSE_MS, runtime.close()));
  const server = listen(options, capacity.connections, runtime);
  runtime.start();
  // Only here, since an editor's process may end at any moment, and the calls that it ran would be lost.
  runtime.services.gateway.runner.start();
  const url = `http://${options.host.includes(":") ? `[${options.host}]` : options.host}:${server.port}`;
  resources.use(announce(home, url));
  resources.defer(async () => void await Promise.all([runtime.drain(), waitAtMost(REQUESTS_MS, server.shutdown())]));
  const link = `${dialable(url)}/#token=${runtime.services.access.newLoginCode()}`;
  const greeting = `listening on ${url}\nopen ${link} (logs in once, within ${LIMITS.loginLinkMinutes} minutes)`;
  advise(runtime.services.engine, home);
  return Object.assign(resources.move(), { runtime, url, greeting });
}

function reloadOnHangUp({ reloadPolicy, log }: Services): void {
  if (Deno.build.os === "windows") return;
  const failed = (error: unknown): void => log("error", "The policy was not reloaded.", { error: messageOf(error) });
  Deno.addSignalListener("SIGHUP", () => void reloadPolicy(byRule("SIGHUP").by).catch(failed));
}

/** Serves until SIGTERM or SIGINT, or until a newer version migrates the database. */
export async function serve(options: ServeOptions): Promise<void> {
  const signalled = stopSignal();
  await using logging = queuedLog(Deno.stderr);
  await using serving = await startServing(options, Deno.env.toObject(), logging.log);
  reloadOnHangUp(serving.runtime.services);
  // One write, because whoever waits for the first line may close the pipe after it.
  console.log(serving.greeting);
  trimIfIdle(serving.runtime.services.engine);
  const outdated = await Promise.race([signalled.then(() => null), whenOutdated(serving.runtime.services.store)]);
  if (outdated) throw outdated;
}
