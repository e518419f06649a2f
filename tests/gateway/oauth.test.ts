import assert from "node:assert/strict";
import { join } from "node:path";
import { writeFiles } from "../support/files.ts";
import { startOidcProvider } from "../support/oidc-provider.ts";
import { ran } from "../support/outside.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { call, calls, say } from "../support/script.ts";
import { cleanEnv, holdpoint, holdpointArgs, startServer } from "../support/server.ts";
import { openStore } from "../support/store.ts";
import { until } from "../support/wait.ts";
import { mcpClient, textOf } from "./client.ts";
import { upstream } from "./upstream.ts";

const redirect_uri = "http://127.0.0.1:8976/callback";
const COMMAND = /holdpoint mcp login shop/;
const POLICY = '[rules]\nallow = ["mcp__shop__*", "mcp__open__*"]\n';

/** `shop` takes only the access tokens that `oidc` has made for it. `open` takes anybody. */
async function world({ entry = "", clients = [], ...options } = {}) {
  const resources = new AsyncDisposableStack();
  const oidc = resources.use(await startOidcProvider({ clients }));
  const [shop, open] = [resources.use(upstream()), resources.use(upstream())];
  const url = /"(.*)"/.exec(shop.config())[1];
  const challenge = { "www-authenticate": `Bearer resource_metadata="${new URL("/about", url)}"` };
  const hooks = {
    onCall: (_message) => undefined,
    refuse: () => new Response("", { status: 401, headers: challenge }),
  };
  shop.intercept = async (request) => {
    if (request.url.endsWith("/about")) {
      return Response.json({ resource: url, authorization_servers: [oidc.issuer], scopes_supported: ["tools"] });
    }
    const token = await oidc.provider.AccessToken.find(request.headers.get("authorization")?.slice(7));
    if (token?.aud !== url) return hooks.refuse();
    const message = await request.json().catch(() => ({}));
    if (message.method === "tools/call") return hooks.onCall(message);
  };
  const config = POLICY + shop.config("shop", entry) + open.config("open");
  const server = resources.use(await startServer({ config, ...options }));
  const callback = async (account = undefined) =>
    await oidc.signIn((await server.client.startMcpLogin("shop", { redirect_uri })).authorization_url, account);
  return Object.assign(hooks, {
    oidc,
    shop,
    open,
    url,
    config,
    server,
    callback,
    logIn: async (at = server) => await at.client.finishMcpLogin("shop", { callback_url: await callback() }),
    state: async () => (await server.client.mcpLogins()).items[0].state,
    async dropAccessTokens() {
      for (const value of oidc.issued) await (await oidc.provider.AccessToken.find(value))?.destroy();
    },
    /** Makes the stored token due for a refresh, as the passing of time would. */
    async makeDue(more = {}, db = `file:${join(server.home, "holdpoint.db")}`) {
      await using store = await openStore(db);
      await store.write(async (db) => {
        const { credentials } = await db.selectFrom("mcp_logins").selectAll().executeTakeFirstOrThrow();
        await db.updateTable("mcp_logins").set({
          credentials: JSON.stringify({ ...credentials, refresh_at: 1 }),
          ...more,
        })
          .execute();
      });
    },
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  });
}

const pay = (mcp, amount = 1) => mcp.call("shop__pay", { amount }).then(textOf, ({ message }) => message);

Deno.test("a server that needs a login costs only its own tools, until a login and after a logout", async () => {
  await using w = await world();
  await using mcp = await mcpClient(w.server);
  assert.match(await pay(mcp), COMMAND);
  assert.equal(textOf(await mcp.call("open__pay", { amount: 2 })), "paid 2");
  assert.match((await holdpoint(["doctor"], w.server.env)).stdout, COMMAND);

  await w.logIn();
  assert.equal(await pay(mcp), "paid 1");
  assert.match((await holdpoint(["doctor"], w.server.env)).stdout, /mcp shop.*offers 6 tools/);
  assert.match((await holdpoint(["mcp", "status"], w.server.env)).stdout, /shop .* logged in/);

  assert.equal((await holdpoint(["mcp", "logout", "shop"], w.server.env)).code, 0);
  assert.match(await pay(mcp), COMMAND);
  assert.equal(await w.oidc.provider.RefreshToken.find(w.oidc.issued[1]), undefined);
  const audit = (await w.server.http("GET", "/v1/audit")).json.items.filter(({ type }) => type.startsWith("mcp_"));
  assert.deepEqual(audit.map((it) => [it.type, it.arguments.server, it.actor.name]).sort(), [
    ["mcp_logged_in", "shop", "admin"],
    ["mcp_logged_out", "shop", "admin"],
  ]);
});

for (const how of ["comes back to the terminal", "has its address pasted"]) {
  Deno.test(`the login command finishes when the browser ${how}`, async () => {
    await using w = await world();
    await using command = new Deno.Command(Deno.execPath(), {
      args: holdpointArgs(["mcp", "login", "shop", "--port", "0", "--server", w.server.url]),
      env: cleanEnv(w.server.env),
      clearEnv: true,
      stdin: "piped",
      stdout: "piped",
      stderr: "null",
    }).spawn();
    const { value } = await command.stdout.pipeThrough(new TextDecoderStream()).getReader().read();
    const address = await w.oidc.signIn(value.trim());
    if (how.includes("pasted")) await command.stdin.getWriter().write(new TextEncoder().encode(`oops\n${address}\n`));
    else assert.match(await (await fetch(address)).text(), /close this page/);
    assert.equal((await command.status).code, 0);
    assert.equal(await w.state(), "logged_in");
  });
}

Deno.test("a callback works once, and not if it was refused, replaced or is from another issuer", async () => {
  await using w = await world();
  const finish = (callback_url) => w.server.client.finishMcpLogin("shop", { callback_url });
  await assert.rejects(finish(await w.callback(null)), /access_denied/);
  await assert.rejects(finish((await w.callback()).replace(/iss=[^&]*/, "iss=other")), /issuer/i);
  const [replaced, latest] = [await w.callback(), await w.callback()];
  await assert.rejects(finish(replaced), /been replaced/);
  assert.equal(await w.state(), "logged_out");
  await finish(latest);
  await assert.rejects(finish(latest), /been used/);
  await assert.rejects(w.server.client.startMcpLogin("shpo", { redirect_uri }), /can have a login: shop, open/);
});

async function race(db = undefined) {
  const args = db ? ["--db", db] : [];
  await using w = await world({ args });
  await using second = await startServer({ beside: w.server, args });
  await w.logIn(second);
  await using one = await mcpClient(w.server);
  await using two = await mcpClient(second);
  const expiries = [() => w.makeDue({}, db), w.dropAccessTokens, () => w.server.reopen().then(w.dropAccessTokens)];
  for (const [round, expire] of expiries.entries()) {
    await expire();
    const amounts = [1, 2, 3, 4, 5, 6];
    const results = await Promise.all(amounts.map((amount) => pay(amount % 2 ? one : two, amount)));
    assert.deepEqual(results, amounts.map((amount) => `paid ${amount}`));
    assert.deepEqual([w.oidc.refreshes, w.shop.ran.length], [round + 1, 6 * (round + 1)]);
  }
}

Deno.test("calls that race at a token's expiry, on two servers and after a restart, share one refresh", () => race());

testOnPostgres("on PostgreSQL too, calls that race at a token's expiry share one refresh [long]", async () => {
  await using postgres = await startPostgres();
  await race(postgres.url());
});

Deno.test("a call that is answered with 401 is not sent again, and the next has a new token", async () => {
  await using w = await world();
  await w.logIn();
  await using mcp = await mcpClient(w.server);
  let sent = 0;
  w.onCall = () => (sent++, w.refuse());
  assert.match(await pay(mcp), /401/);
  assert.deepEqual([sent, w.oidc.refreshes], [1, 1]);
});

Deno.test("the lock of a process that died in mid-refresh runs out", async () => {
  await using w = await world();
  await w.logIn();
  await using mcp = await mcpClient(w.server);
  await w.dropAccessTokens();
  const locked_until = Date.now() + 400;
  await w.makeDue({ locked_until });
  let refreshedAt;
  w.oidc.aroundToken = (_, next) => (refreshedAt = Date.now(), next());
  assert.equal(await pay(mcp), "paid 1");
  assert.ok(refreshedAt >= locked_until);
});

Deno.test("a login outlasts an authorization server that is down, and ends if a rotated token was lost", async () => {
  await using w = await world();
  await w.logIn();
  await using mcp = await mcpClient(w.server);
  w.oidc.aroundToken = (context) => void (context.status = 503);
  await w.makeDue();
  assert.equal(await pay(mcp), "paid 1");
  assert.equal(await w.state(), "logged_in");
  w.oidc.aroundToken = async (context, next) => {
    await next();
    if (context.status === 200) Object.assign(context, { status: 502, body: "lost" });
  };
  await w.dropAccessTokens();
  assert.doesNotMatch(await pay(mcp), /paid/);
  await until("the call names the command", async () => COMMAND.test(await pay(mcp)));
  assert.equal(await w.state(), "ended");
});

Deno.test("tokens and a configured client's secret are redacted, also after a rotation and a restart", async () => {
  const client_secret = "client-secret-0123456789";
  const grant_types = ["authorization_code", "refresh_token"];
  await using w = await world({
    clients: [{ client_id: "holdpoint", client_secret, redirect_uris: [redirect_uri], grant_types }],
    entry: 'oauth = { client_id = "holdpoint", client_secret = "${SHOP_CLIENT}" }',
    env: { SHOP_CLIENT: client_secret },
  });
  await w.logIn();
  await using mcp = await mcpClient(w.server);
  await w.dropAccessTokens();
  assert.equal(await pay(mcp), "paid 1");
  await w.server.reopen();
  const text = [client_secret, ...w.oidc.issued].join(" ");
  w.onCall = ({ id }) => Response.json({ jsonrpc: "2.0", id, result: { content: [{ type: "text", text }] } });
  assert.equal(await pay(mcp), Array(5).fill("[redacted]").join(" "));
});

Deno.test("our own agent has the login, but a session's server of the same name and URL does not", async () => {
  await using w = await world();
  await w.logIn();
  await ran(w.server, [call("mcp__shop__pay", { amount: 1 })]);
  await ran(w.server, [call("mcp__shop__pay", { amount: 2 })], { mcp_servers: { shop: { url: w.url } } });
  await w.dropAccessTokens();
  writeFiles(w.server.workspace, {
    "script.json": JSON.stringify([calls(call("mcp__shop__pay", { amount: 3 })), say("ok")]),
  });
  await holdpoint(["run", "--scripted", "script.json", "go"], w.server.env, w.server.workspace);
  await ran(w.server, [call("mcp__shop__pay", { amount: 4 })]);
  assert.deepEqual(w.shop.ran.map(({ amount }) => amount), [1, 3, 4]);
});

Deno.test("a login is not sent to a server's new URL", async () => {
  await using w = await world();
  await w.logIn();
  writeFiles(w.server.home, { "config.toml": POLICY + w.open.config("shop") });
  await w.server.reopen();
  const seen = new Set();
  w.open.intercept = ({ headers }) => void seen.add(headers.get("authorization"));
  await using mcp = await mcpClient(w.server);
  assert.equal(await pay(mcp), "paid 1");
  assert.deepEqual([[...seen], await w.state()], [[null], "ended"]);
});
