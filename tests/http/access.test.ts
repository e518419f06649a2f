import assert from "node:assert/strict";
import { join } from "node:path";
import { textOf } from "../support/files.ts";
import { ALLOW, calls, say, shell } from "../support/script.ts";
import { startServer, TOKEN } from "../support/server.ts";
import { sharedServer } from "../support/shared-server.ts";

const setup = sharedServer(() => ({ config: 'allowed_origins = ["https://app.example/"]' }));

const NO_TOKEN = { Authorization: "" };

const statusOf = async (server, ...request) => (await server.http(...request)).status;

/** The method and path of every documented route under /v1, except those that log in. */
async function operationsOf(server) {
  const { paths } = (await server.http("GET", "/openapi.json", undefined, NO_TOKEN)).json;
  return Object.entries(paths).filter(([path]) => path.startsWith("/v1/") && !path.startsWith("/v1/login"))
    .flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => [method.toUpperCase(), path.replace(/\{\w+\}/g, "x")])
    );
}

/** Logs in, checks that the cookie is protected, and gives the headers of a request that carries only the cookie. */
async function login(server, token) {
  const { headers } = await server.http("POST", "/v1/login", { token }, NO_TOKEN);
  assert.match(headers.get("set-cookie"), /HttpOnly.*SameSite=Strict/);
  assert.ok(!headers.get("set-cookie").includes(token));
  return { ...NO_TOKEN, Cookie: headers.get("set-cookie").split(";")[0] };
}

Deno.test("every route under /v1 needs a token, and not one in the query", async () => {
  const { server } = await setup();
  const operations = await operationsOf(server);
  assert.ok(operations.length > 20);
  for (const [method, path] of [...operations, ["GET", "/v1/unknown"]]) {
    for (const Authorization of ["", "Bearer wrong"]) {
      assert.equal(await statusOf(server, method, `${path}?token=${TOKEN}`, undefined, { Authorization }), 401, path);
    }
  }
});

Deno.test("/healthz needs no token", async () => {
  const { server } = await setup();
  assert.equal(await statusOf(server, "GET", "/healthz", undefined, NO_TOKEN), 200);
});

Deno.test("a login with a wrong token is refused", async () => {
  const { server } = await setup();
  assert.equal(await statusOf(server, "POST", "/v1/login", { token: "wrong" }), 401);
});

Deno.test("an inbox token reaches only the inbox and its history", async () => {
  const { server } = await setup();
  const operations = await operationsOf(server);
  const { token } = await server.client.createToken({ name: "phone", scope: "inbox" });
  const bearer = { Authorization: `Bearer ${token}` };
  for (
    const [method, path] of operations.filter(([, path]) =>
      !/^\/v1\/(inbox|history|logout|push|me$|tickets)/.test(path)
    )
  ) {
    assert.equal(await statusOf(server, method, path, undefined, bearer), 403, path);
  }
});

Deno.test("an inbox token answers in its own name, and cannot edit a call", async () => {
  const { server } = await setup();
  const { id, token } = await server.client.createToken({ name: "phone", scope: "inbox" });
  const bearer = { Authorization: `Bearer ${token}` };

  const [request] = (await (await server.session([calls(shell("true")), say("")])).prompt()).open_requests;
  const resolve = `/v1/inbox/${request.id}/resolve`;
  assert.equal(await statusOf(server, "POST", resolve, { ...ALLOW, arguments: { command: "false" } }, bearer), 403);
  assert.deepEqual((await server.http("POST", resolve, ALLOW, bearer)).json.resolved_by, {
    kind: "user",
    name: "phone",
    id,
    person: null,
  });
});

Deno.test("a token is neither listed nor stored in the clear", async () => {
  const { server } = await setup();
  const { token } = await server.client.createToken({ name: "phone", scope: "inbox" });
  await server.http("GET", "/v1/inbox", undefined, { Authorization: `Bearer ${token}` });
  assert.ok(!(await server.http("GET", "/v1/tokens")).text.includes(token));
  assert.ok(!["holdpoint.db", "holdpoint.db-wal"].some((file) => textOf(server.home, file).includes(token)));
});

Deno.test("revoking a token ends its logins too", async () => {
  const { server } = await setup();
  const { id, token } = await server.client.createToken({ name: "phone", scope: "inbox" });
  const bearer = { Authorization: `Bearer ${token}` };
  assert.equal(await statusOf(server, "GET", "/v1/inbox", undefined, bearer), 200);
  const cookie = await login(server, token);
  await server.client.revokeToken(id);
  for (const headers of [bearer, cookie]) {
    assert.equal(await statusOf(server, "GET", "/v1/inbox", undefined, headers), 401);
  }
});

Deno.test("a write by cookie must come from our own or an allowed origin", async () => {
  const { server } = await setup();
  const cookie = await login(server, TOKEN);
  assert.equal(await statusOf(server, "GET", "/v1/sessions", undefined, cookie), 200);
  const origins = { [server.url]: 201, "https://app.example": 201, "http://127.0.0.1:1": 403, null: 403 };
  for (const [Origin, expected] of Object.entries(origins)) {
    assert.equal(await statusOf(server, "POST", "/v1/sessions", {}, { ...cookie, Origin }), expected, Origin);
  }
  assert.equal(await statusOf(server, "POST", "/v1/sessions", {}, cookie), 403);
});

Deno.test("logging out ends the login", async () => {
  const { server } = await setup();
  const cookie = await login(server, TOKEN);
  assert.equal(await statusOf(server, "POST", "/v1/logout", undefined, { ...cookie, Origin: server.url }), 204);
  assert.equal(await statusOf(server, "GET", "/v1/sessions", undefined, cookie), 401);
});

Deno.test("CORS is for the allowed origins alone", async () => {
  const { server } = await setup();
  const preflight = (Origin) =>
    server.http("OPTIONS", "/v1/sessions/x", undefined, {
      ...NO_TOKEN,
      Origin,
      "Access-Control-Request-Method": "PATCH",
      "Access-Control-Request-Headers": "authorization",
    });
  const { headers } = await preflight("https://app.example");
  assert.equal(headers.get("access-control-allow-origin"), "https://app.example");
  assert.match(headers.get("access-control-allow-methods"), /PATCH/);
  assert.equal((await preflight("https://other.example")).headers.get("access-control-allow-origin"), null);
  for (const path of ["/v1/inbox", "/v1/nothing"]) {
    const reply = await server.http("GET", path, undefined, { Origin: "https://app.example" });
    assert.equal(reply.headers.get("access-control-allow-origin"), "https://app.example");
  }
});

Deno.test("serve makes a private token once, and SIGTERM ends it cleanly with a stream open [long]", async () => {
  await using server = await startServer({ process: true, env: { HOLDPOINT_TOKEN: undefined } });
  const token = textOf(server.home, "token").trim();
  const mode = (name) => Deno.statSync(join(server.home, name)).mode & 0o777;
  assert.deepEqual({ home: mode("."), token: mode("token"), database: mode("holdpoint.db") }, {
    home: 0o700,
    token: 0o600,
    database: 0o600,
  });
  const headers = { Authorization: `Bearer ${token}` };
  const stream = await fetch(`${server.url}/v1/inbox/events`, { headers });
  assert.equal((await server.stop("SIGTERM")).code, 0);
  assert.match(await stream.text(), /retry: \d+\n\n$/);
  await server.start();
  assert.equal((await server.http("GET", "/v1/sessions", undefined, headers)).status, 200);
  assert.ok(!server.stderr.includes(token));
});
