/** `holdpoint connect`: gives an agent a token and the hook, or takes both away. */
import { existsSync } from "node:fs";
import { allPages, Client, Problem } from "../../client/mod.ts";
import { connectionPath, refuseConnectedAgent } from "../../config/agent-shell.ts";
import { homeFolder, makeHome } from "../../config/home.ts";
import { expandHome, unlessMissing } from "../../support/files.ts";
import { messageOf } from "../../support/log.ts";
import { connect, type ServerOptions } from "../cli/connect.ts";
import { usage } from "../cli/failure.ts";
import { print, tell } from "../cli/terminal/output.ts";
import { inline } from "../cli/terminal/text.ts";
import { type Agent, type AgentId, AGENTS, ASKING_EVENTS } from "./agents.ts";
import { type Connection, readConnection } from "./connection.ts";
import { handlersFor, withHandlers } from "./entries.ts";
import { checkGate, checkVersion, notChecked } from "./gate.ts";
import { hooksPath } from "./locations.ts";
import { planRewrites, rewrite } from "./settings.ts";

interface Options extends ServerOptions {
  project?: string;
  everyCall?: boolean;
  print?: boolean;
  remove?: boolean;
}

function projectFolder(given: string): string {
  const path = unlessMissing(() => Deno.realPathSync(expandHome(given)));
  if (!path || !Deno.statSync(path).isDirectory) throw usage(`--project: there is no folder ${JSON.stringify(given)}`);
  return path;
}

function store(home: string, agent: Agent, connection: Connection | null): void {
  makeHome(home);
  rewrite({ path: connectionPath(home, agent), text: connection ? `${JSON.stringify(connection, null, 2)}\n` : null });
}

/** The stored token if it is still the caller's and still works, and otherwise a new one. */
async function tokenFor(
  agent: Agent,
  client: Client,
  stored: Connection | null,
): Promise<Pick<Connection, "token" | "token_id">> {
  const known = stored ? await allPages((page) => client.tokens(page)) : [];
  if (stored && known.some(({ id }) => id === stored.token_id)) {
    // It may have expired, or been rotated.
    const works = await new Client({ ...client.options, token: stored.token }).me().then(() => true, (error) => {
      if (error instanceof Problem && error.status === 401) return false;
      throw error;
    });
    if (works) return stored;
  }
  const { id, token } = await client.createToken({ name: agent.name, scope: "service" });
  return { token, token_id: id };
}

async function add(agent: Agent, options: Options): Promise<void> {
  const env = Deno.env.toObject();
  const home = homeFolder(env);
  const path = hooksPath(agent, env, options.project);
  const handlers = handlersFor(agent, home, options.everyCall ?? false, options.project);
  if (options.print) return void print(JSON.stringify(withHandlers(path, {}, handlers), null, 2));
  const plan = (): ReturnType<typeof planRewrites> => planRewrites(agent, handlers, env, options.project);
  plan(); // Settings that cannot be used must not cost a token.
  const isInstalled = await checkVersion(agent, env);
  const client = connect(options);
  const stored = readConnection(home, agent);
  const { token, token_id } = await tokenFor(agent, client, stored);
  const url = options.server || env.HOLDPOINT_URL ? client.options.url : null;
  const rewrites = plan();
  const settings = [...new Set([...stored?.settings ?? [], path])];
  const made = [...new Set([...stored?.made ?? [], ...rewrites.map((it) => it.path).filter((it) => !existsSync(it))])];
  store(home, agent, { url, token, token_id, settings, made });
  rewrites.forEach(rewrite);
  print(`The hook is in ${inline(path)}.`);
  if (!isInstalled) return void print(notChecked(agent));
  const folder = options.project ?? Deno.cwd();
  const exceptions = await checkGate(agent, env, folder, (command) => {
    return ASKING_EVENTS.some((event) => handlers[event]!.command === command);
  });
  const when = `before every call that the policy names${
    options.everyCall ? " or that changes something" : ", and whenever it needs permission"
  }`;
  print(`${agent.name} will ask in the inbox of ${inline(client.options.url)} ${when}.`);
  print(`Restart any ${agent.name} that is running.`);
  for (const exception of exceptions) print(inline(exception));
  print(`A folder's own settings can turn hooks off. "holdpoint doctor" checks the folder that it is run in.`);
}

/** It works with the server away, since the agent can do nothing until the hook is out. */
async function remove(agent: Agent, options: Options): Promise<void> {
  const env = Deno.env.toObject();
  const home = homeFolder(env);
  const path = hooksPath(agent, env, options.project);
  const rewrites = planRewrites(agent, {}, env, options.project);
  rewrites.forEach(rewrite);
  print(rewrites.length > 0 ? `Removed the hook from ${inline(path)}.` : `There is no hook in ${inline(path)}.`);
  const stored = readConnection(home, agent);
  if (!stored) return;
  const emptied = rewrites.filter((it) => stored.made?.includes(it.path) && /^(\{\})?\s*$/.test(it.text ?? ""));
  emptied.forEach((it) => rewrite({ ...it, text: null }));
  const settings = stored.settings.filter((other) => other !== path);
  const made = stored.made?.filter((it) => existsSync(it));
  store(home, agent, settings.length > 0 ? { ...stored, settings, made } : null);
  if (settings.length > 0) return void print(`It is still in ${inline(settings.join(", "))}.`);
  try {
    await connect({ server: options.server ?? stored.url ?? undefined }).revokeToken(stored.token_id);
  } catch (error) {
    tell(`Its token is not revoked: ${inline(messageOf(error))}`);
    tell(`To revoke it, run: holdpoint token revoke ${inline(stored.token_id)}`);
  }
}

export async function connectAgent(id: AgentId, given: Options): Promise<void> {
  if (given.remove && (given.print || given.everyCall)) {
    throw usage("--remove goes with neither --print nor --every-call");
  }
  const env = Deno.env.toObject();
  if (!given.print) refuseConnectedAgent(homeFolder(env), env);
  const options = { ...given, project: given.project === undefined ? undefined : projectFolder(given.project) };
  await (options.remove ? remove : add)(AGENTS[id], options);
}
