/** Logging in and out, as an admin does through the API. */
import { type Actor, invalid, LIMITS, type McpLogin, Problem, type StartedMcpLogin } from "../../../contract/mod.ts";
import { appendAudit } from "../../../store/audit.ts";
import type { McpLoginRow } from "../../../store/mcp-login-rows.ts";
import {
  allMcpLogins,
  deleteMcpLogin,
  findMcpLogin,
  saveMcpLogin,
  saveMcpLoginAttempt,
  takeMcpLoginAttempt,
} from "../../../store/mcp-logins.ts";
import { timestamp } from "../../../support/clock.ts";
import { newId, newSecret, sha256 } from "../../../support/ids.ts";
import type { Login } from "./login.ts";
import type { McpLogins } from "./logins.ts";
import { authorize, exchange, revoke } from "./protocol.ts";

async function loginOf(logins: McpLogins, name: string): Promise<Login> {
  const login = await logins.of(name)?.();
  if (!login) {
    const detail = `${JSON.stringify(name.slice(0, 100))} is not a server under [mcp] in config.toml that has a url ` +
      `and no Authorization header. Those that can have a login: ${logins.names.join(", ") || "none"}.`;
    throw new Problem(404, "not_found", detail);
  }
  if (login.server.fault) throw failed(login, login.server.fault);
  return login;
}

function failed(login: Login, cause: unknown, advice = ""): Problem {
  return new Problem(422, "login_failed", `The login to ${login.name} failed: ${login.explain(cause)}.${advice}`);
}

/** `urlHash` is that of the server in config.toml, if it is still there. */
function viewOf(server: string, urlHash: string | undefined, row: McpLoginRow | undefined, now: number): McpLogin {
  if (!row) return { server, state: "logged_out", reason: null, logged_in_at: null };
  const { refresh_token, expires_at } = row.credentials;
  let reason = row.ended;
  if (row.url_hash !== urlHash) reason = "config.toml no longer has the URL that it was made for";
  else if (!refresh_token && now >= (expires_at ?? Infinity)) reason = "it has expired";
  return { server, state: reason === null ? "logged_in" : "ended", reason, logged_in_at: timestamp(row.created_at) };
}

export async function listLogins(logins: McpLogins): Promise<McpLogin[]> {
  const database = (await logins.database())!;
  const rows = new Map((await database.peek(allMcpLogins)).map((row) => [row.server, row]));
  return await Promise.all(
    [...new Set([...logins.names, ...rows.keys()])].map(async (name) =>
      viewOf(name, (await logins.of(name)?.())?.urlHash, rows.get(name), database.now())
    ),
  );
}

/** The login that the server has goes on working until this one is finished. */
export async function startLogin(logins: McpLogins, name: string, redirectUri: string): Promise<StartedMcpLogin> {
  const login = await loginOf(logins, name);
  const state = newSecret("state");
  const { url, attempt } = await authorize(login.server, redirectUri, state).catch((error) => {
    const advice = ` Check its url. If it does not let clients register, set oauth.client_id under [mcp.${name}].`;
    throw failed(login, error, login.server.oauth?.client_id ? "" : advice);
  });
  login.keepSecret(attempt);
  if (!/^https?:$/.test(url.protocol)) throw failed(login, "its authorization endpoint is not an http(s) URL");
  const database = (await logins.database())!;
  const expires_at = database.now() + LIMITS.mcpLoginMinutes * 60_000;
  const row = { server: name, url_hash: login.urlHash, state_hash: sha256(state), attempt, expires_at };
  await database.write((db) => saveMcpLoginAttempt(db, row));
  return { authorization_url: url.href, expires_at: timestamp(expires_at) };
}

export async function finishLogin(logins: McpLogins, name: string, callback: string, actor: Actor): Promise<McpLogin> {
  const login = await loginOf(logins, name);
  const query = new URL(callback).searchParams;
  if (!query.get("state") || !(query.get("code") || query.get("error"))) {
    throw invalid("callback_url", "has no code and state. Give the whole address that the browser was sent to");
  }
  const database = (await logins.database())!;
  const started = await database.write((db) => takeMcpLoginAttempt(db, name, sha256(query.get("state")!)));
  if (!started || started.expires_at <= database.now() || started.url_hash !== login.urlHash) {
    throw failed(login, "that address is of a login that has expired, been used or been replaced", " Start again.");
  }
  if (query.get("error")) throw failed(login, `${query.get("error")} (${query.get("error_description") ?? "refused"})`);
  login.keepSecret(started.attempt);
  const before = await database.peek((db) => findMcpLogin(db, name));
  const credentials = await exchange(login.server, started.attempt, query, database.now(), before?.credentials)
    .catch((error) => Promise.reject(failed(login, error)));
  login.keepSecret(credentials);
  const view = await database.write(async (db, now) => {
    const made = { version: newId("ver"), credentials, ended: null, locked_until: 0, created_at: now };
    const row = { server: name, url_hash: login.urlHash, ...made };
    await saveMcpLogin(db, row);
    await appendAudit(db, now, [{ type: "mcp_logged_in", actor, arguments: { server: name } }]);
    return viewOf(name, login.urlHash, row, now);
  });
  login.exists = true;
  return view;
}

/** It also deletes the login of a server that has left config.toml. */
export async function logOut(logins: McpLogins, name: string, actor: Actor): Promise<void> {
  const database = (await logins.database())!;
  const row = await database.write(async (db, now) => {
    const row = (await allMcpLogins(db)).find(({ server }) => server === name);
    if (!row) throw new Problem(404, "not_found", `There is no login to ${JSON.stringify(name.slice(0, 100))}.`);
    await deleteMcpLogin(db, name);
    await appendAudit(db, now, [{ type: "mcp_logged_out", actor, arguments: { server: name } }]);
    return row;
  });
  const login = await logins.of(name)?.();
  // The client secret in config.toml may by now be that of another authorization server.
  const server = login?.urlHash === row.url_hash ? login.server : {};
  // Nobody has the tokens any more, whether or not the authorization server hears of it.
  await revoke(server, row.credentials).catch(() => {});
}
