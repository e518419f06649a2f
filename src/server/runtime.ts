import { ROUTES } from "../../routes/mod.ts";
import { createEngine, startTimers } from "../engine/create.ts";
import { Gateway } from "../gateway/gateway.ts";
import { UpstreamPool } from "../gateway/upstream-pool.ts";
import { Access } from "../http/access.ts";
import { openCompanyLogin } from "../http/company/open.ts";
import { SettingsError } from "../config/file.ts";
import { databaseUrl as usualDatabaseUrl } from "../config/home.ts";
import type { Settings } from "../config/settings.ts";
import { Problem, type Script } from "../contract/mod.ts";
import { Hub } from "../store/subscriptions/hub.ts";
import type { Connection } from "../http/listener.ts";
import { Uploads } from "../http/uploads.ts";
import { ConnectionSlots } from "../http/streams/connection-slots.ts";
import { Polls } from "../http/streams/polls.ts";
import { Streams } from "../http/streams/streams.ts";
import { createApp } from "../http/app.ts";
import type { Services } from "../http/route.ts";
import { Catalogue } from "../models/catalogue.ts";
import { openChat, startListening } from "../notify/chat/channels.ts";
import { Dispatcher } from "../notify/dispatcher.ts";
import { readWebhooks } from "../notify/webhooks.ts";
import { logActivity } from "./activity-log.ts";
import { Metrics } from "../http/metrics.ts";
import { loadedPolicy } from "../policy/loaded.ts";
import { PolicyFile } from "./policy-file.ts";
import { PolicyHolding } from "./policy-holders.ts";
import { startRetention } from "./retention.ts";
import { checkFolder } from "../engine/sessions/create.ts";
import { watchClock } from "../store/clock-jumps.ts";
import { findBackupTime } from "../store/backup-mark.ts";
import { databaseFile, openDatabase } from "../store/open.ts";
import { Store } from "../store/store.ts";
import { systemClock } from "../support/clock.ts";
import { newId } from "../support/ids.ts";
import type { Log } from "../support/log.ts";
import { McpLogins } from "../tools/mcp/oauth/logins.ts";
import { realPath } from "../tools/paths.ts";
import { openToolbox } from "../tools/toolbox.ts";
import { describeHost, openPresence, secretsOf } from "./host.ts";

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
  /** How many streams and long polls there are connections for. */
  heldConnections?: number;
}

/** A whole Holdpoint, less the socket. */
export interface Runtime {
  services: Services;
  fetch(request: Request, connection?: Connection): Response | Promise<Response>;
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
  const host = describeHost({ ...options, home: settings.home, databasePath });
  const secrets = secretsOf(settings, adminToken, databaseUrl);
  const log: Log = (level, message, fields) =>
    options.log(level, message, fields?.error ? { ...fields, error: secrets.redact(String(fields.error)) } : fields);

  const models = new Catalogue(settings);
  const model = options.model ?? settings.config.model ?? null;
  const misnamed = model && !script && models.whyMisnamed(model);
  if (misnamed) throw new SettingsError(`model: ${misnamed}`);
  let workspace: string;
  try {
    workspace = checkFolder("workspace", Deno.cwd(), options.workspace, []);
  } catch (error) {
    throw error instanceof Problem ? new SettingsError(error.message) : error;
  }

  // Closed in reverse order, also if a later part fails to open.
  await using resources = new AsyncDisposableStack();
  const watching = { listenUrl: settings.env.HOLDPOINT_DB_LISTEN, log };
  const database = resources.adopt(await openDatabase(databaseUrl, watching), (it) => it.close());
  const presence = resources.use(openPresence(realPath("/", settings.home), databasePath));
  const store = new Store(database, newId);
  const policy = { current: loadedPolicy(settings.config, database.now()) };
  // One with a record folder has no logins in its own database, and uses the server's.
  const loginSource = options.recordFolder ? usualDatabaseUrl(settings.home, settings.env) : database;
  const mcpLogins = resources.adopt(new McpLogins(settings, secrets, loginSource), (it) => it.close());
  const toolbox = resources.adopt(
    openToolbox(settings, policy, secrets, host, store, log, mcpLogins),
    (it) => it.close(),
  );
  // No later process will send what one with a record folder leaves in its outbox, so it waits longer.
  const graceMs = options.recordFolder ? 3000 : 400;
  // One with a record folder has a database of its own, with no people. Listening would take the server's presses.
  const chat = options.recordFolder ? [] : await openChat(settings, store);
  const dispatcher = new Dispatcher(store, readWebhooks(settings), chat, settings.config.push, adminToken, log);
  resources.defer(() => dispatcher.stop(graceMs));
  const hub = new Hub(store);
  const slots = new ConnectionSlots(options.heldConnections);
  const streams = resources.adopt(new Streams(hub, slots), (it) => it.close());
  const access = new Access(store, adminToken);
  const issuer = options.recordFolder ? null : await openCompanyLogin(settings, store);
  const polls = new Polls(hub, slots);
  const uploads = new Uploads();
  access.afterRevocation(() => streams.recheck());
  access.afterRevocation(() => polls.recheck());
  const metrics = new Metrics(store, streams, polls);
  logActivity(store, log);
  const { config, retryDelays } = settings;
  const upstreams = resources.adopt(new UpstreamPool(settings, secrets, workspace, log, mcpLogins), (it) => it.close());
  const gateway = new Gateway({
    store,
    hub,
    config,
    policy,
    upstreams,
    redactor: secrets,
    presence,
    clock: systemClock,
    log,
  });
  const engine = createEngine({
    gateway,
    store,
    hub,
    models: metrics.timed(models),
    toolbox,
    config,
    policy,
    retryDelays,
    defaults: { workspace, model, script },
    redactor: secrets,
    clock: systemClock,
    random: Math.random,
    log,
  }, presence);
  const { scheduler, inbox } = engine;
  const holding = options.recordFolder ? null : resources.use(new PolicyHolding(store, presence, file !== null));
  const policyFile = new PolicyFile(settings, engine, inbox, holding);
  await policyFile.open({ mayBeMissing: Boolean(options.recordFolder) });
  const backupTime = await findBackupTime(store);
  if (backupTime !== null) {
    await gateway.runner.holdRestored();
    await (await import("../engine/restored.ts")).holdRestoredWork(engine, backupTime);
  }
  const reloadPolicy: Services["reloadPolicy"] = (actor) => policyFile.reload(actor);
  const services: Services = {
    engine,
    inbox,
    gateway,
    mcpLogins,
    store,
    hub,
    streams,
    polls,
    uploads,
    access,
    issuer,
    metrics,
    config,
    reloadPolicy,
    log,
  };
  const app = createApp(ROUTES, services);

  const opened = resources.move();
  let draining: Promise<unknown> | undefined;
  const drain = async (): Promise<void> => {
    hub.close();
    await (draining ??= Promise.all([scheduler.stop(), gateway.runner.stop()]));
  };
  return {
    services,
    fetch: (request, connection) => app.fetch(request, connection),
    start() {
      scheduler.start();
      toolbox.snapshots.start();
      toolbox.processes.start();
      // No later process will look after those of a process with a record folder.
      if (options.recordFolder) opened.defer(() => toolbox.processes.stopAll());
      dispatcher.start();
      opened.defer(policyFile.start());
      opened.defer(startListening(chat, inbox, presence, log));
      opened.defer(startRetention(engine));
      const timers = opened.adopt(startTimers(engine), (it) => it.stop());
      opened.defer(watchClock(store, () => {
        timers.check();
        dispatcher.check();
      }));
    },
    drain,
    async close() {
      await drain();
      await opened.disposeAsync();
    },
  };
}
