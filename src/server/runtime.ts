import { ROUTES } from "../../routes/mod.ts";
import { Access } from "../http/access.ts";
import { SettingsError } from "../config/file.ts";
import type { Settings } from "../config/settings.ts";
import { Problem, type Script } from "../contract/mod.ts";
import { watchPeers } from "../engine/scheduler/peer-watcher.ts";
import { Scheduler } from "../engine/scheduler/scheduler.ts";
import { Hub } from "../store/subscriptions/hub.ts";
import { Streams } from "../http/streams/streams.ts";
import { createApp } from "../http/app.ts";
import type { Services } from "../http/route.ts";
import { startExpiry } from "../inbox/expiry.ts";
import { Catalogue } from "../models/catalogue.ts";
import { Dispatcher } from "../notify/dispatcher.ts";
import { readWebhooks } from "../notify/webhooks.ts";
import { logActivity } from "./activity-log.ts";
import { Metrics } from "../http/metrics.ts";
import { startRetention } from "./retention.ts";
import { checkWorkspace } from "../engine/sessions/create.ts";
import { databaseFile, openDatabase } from "../store/open.ts";
import { Store } from "../store/store.ts";
import { systemClock } from "../support/clock.ts";
import { newId } from "../support/ids.ts";
import type { Log } from "../support/log.ts";
import { realPath } from "../tools/paths.ts";
import { openToolbox } from "../tools/toolbox.ts";
import { describeHost, openPresence, ownersFolder } from "./host.ts";

export interface RuntimeOptions {
  settings: Settings;
  databaseUrl: string;
  adminToken: string;
  log: Log;
  /** The defaults of new sessions. */
  workspace: string;
  model?: string;
  script?: Script;
  /** For a process with one session: the folder that holds its scratch, tool-output and spool. */
  recordFolder?: string;
}

/** A whole Holdpoint, less the socket. */
export interface Runtime {
  services: Services;
  fetch(request: Request): Response | Promise<Response>;
  /** Starts to run turns. */
  start(): void;
  /** Ends streams and long polls, and hands back running turns. Requests are still served. */
  drain(): Promise<void>;
  close(): Promise<void>;
}

/** Throws a SettingsError or a DatabaseUnavailable, whose message is for the user. */
export async function openRuntime(options: RuntimeOptions): Promise<Runtime> {
  const { settings, databaseUrl, adminToken, script = null } = options;
  const file = databaseFile(databaseUrl);
  const databasePath = file && realPath("/", file);
  const host = describeHost({ ...options, databasePath });
  const log: Log = (level, message, fields) =>
    options.log(level, message, fields?.error ? { ...fields, error: host.held.redact(String(fields.error)) } : fields);

  const models = new Catalogue(settings);
  const model = options.model ?? settings.config.model ?? null;
  const misnamed = model && !script && models.misnamed(model);
  if (misnamed) throw new SettingsError(`model: ${misnamed}`);
  let workspace: string;
  try {
    workspace = checkWorkspace(Deno.cwd(), options.workspace, []);
  } catch (error) {
    throw error instanceof Problem ? new SettingsError(error.message) : error;
  }

  // Closed in reverse order, also if a later part fails to open.
  await using parts = new AsyncDisposableStack();
  const database = parts.adopt(await openDatabase(databaseUrl), (it) => it.close());
  const presence = parts.use(openPresence(host, databasePath));
  const peers = databasePath ? parts.use(watchPeers(ownersFolder(databasePath), presence)) : undefined;
  const store = new Store(database, newId, peers);
  const toolbox = parts.adopt(await openToolbox(host, store, log), (it) => it.close());
  // No later process will send what one with a record folder leaves in its outbox, so it waits longer.
  const graceMs = options.recordFolder ? 3000 : 400;
  const dispatcher = new Dispatcher(store, readWebhooks(settings), settings.config.push, adminToken, log);
  parts.defer(() => dispatcher.stop(graceMs));
  const hub = new Hub(store);
  const streams = parts.adopt(new Streams(hub), (it) => it.close());
  const access = new Access(store, adminToken);
  const metrics = new Metrics(store, streams);
  logActivity(store, log);
  const services: Services = {
    store,
    hub,
    streams,
    metrics,
    toolbox,
    models,
    access,
    log,
    defaults: { workspace, model, script },
  };
  const scheduler = new Scheduler({
    store,
    clock: systemClock,
    random: Math.random,
    log,
    models: metrics.timed(models),
    toolbox,
    presence,
  });
  const app = createApp(ROUTES, services);

  const opened = parts.move();
  let draining: Promise<void> | undefined;
  const drain = (): Promise<void> => {
    hub.close();
    return draining ??= scheduler.stop();
  };
  return {
    services,
    fetch: (request) => app.fetch(request),
    start() {
      scheduler.start();
      dispatcher.start();
      opened.defer(startRetention(services, settings.config.retention_days));
      opened.defer(startExpiry(store, systemClock, Object.values(settings.config.timeouts).some(Boolean)));
    },
    drain,
    async close() {
      await drain();
      await opened.disposeAsync();
    },
  };
}
