import assert from "node:assert/strict";
import { startOidcProvider } from "../support/oidc-provider.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { holdpoint, startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { until } from "../support/wait.ts";

const PUBLIC = "https://holdpoint.example.com";
const CLIENT = {
  client_id: "holdpoint",
  client_secret: "a-secret-for-tests",
  redirect_uris: [`${PUBLIC}/auth/callback`],
};
const accounts = {};
const provider = shared(() => startOidcProvider({ accounts, clients: [CLIENT] }));

const optionsFor = (issuer: string, more = "") => ({
  env: { OIDC_SECRET: CLIENT.client_secret },
  config: `public_url = "${PUBLIC}"\napprovers = ["cfo"]\n[oidc]\nissuer = "${issuer}"\nclient_id = "holdpoint"
client_secret_env = "OIDC_SECRET"\ngroups_claim = "groups"\nallow_groups = ["staff"]\nadmin_groups = ["platform"]\n${more}`,
});
const setup = shared(async () => startServer(optionsFor((await provider()).issuer)));

const cookieOf = (response: Response) => response.headers.getSetCookie()[0]?.split(";")[0];
const same = (url: URL) => void url;

/** Logs `id` in, with these claims. The two hooks may change the address that the browser goes to. */
async function logIn(server, id: string, claims = {}, { going = same, coming = same, query = "" } = {}) {
  accounts[id] = { email: `${id}@example.com`, email_verified: true, groups: ["staff"], ...claims };
  const begun = await fetch(`${server.url}/auth/login${query}`, { redirect: "manual" });
  await begun.text();
  const there = new URL(begun.headers.get("location"));
  going(there);
  const back = new URL(await (await provider()).signIn(there.href, id));
  coming(back);
  const headers = { cookie: cookieOf(begun) };
  const done = await fetch(server.url + back.pathname + back.search, { headers, redirect: "manual" });
  const me = async () => (await fetch(`${server.url}/v1/me`, { headers: { cookie: cookieOf(done) } })).json();
  return { status: done.status, text: await done.text(), location: done.headers.get("location"), me };
}

const statusWith = async (server, token: string) => {
  const response = await fetch(`${server.url}/v1/me`, { headers: { authorization: `Bearer ${token}` } });
  await response.text();
  return response.status;
};

Deno.test("somebody in an allowed group joins, and their groups follow each login", async () => {
  const server = await setup();
  await server.client.createPerson({ name: "boss" });
  const first = await (await logIn(server, "fay", { groups: ["staff", "finance", "All Hands", "Boss"] })).me();
  assert.partialDeepStrictEqual(first, {
    token: { scope: "member" },
    person: { name: "fay", email: "fay@example.com" },
  });
  assert.deepEqual(first.person.groups, ["staff", "finance"]);
  const second = await (await logIn(server, "fay", { email: "other@example.com" })).me();
  assert.deepEqual([second.person.id, second.person.groups], [first.person.id, ["staff"]]);
});

Deno.test("a login that is not right is refused, says why, and makes no person", async () => {
  const server = await setup();
  const before = await server.client.people();
  const set = (name: string) => (url: URL) => url.searchParams.set(name, "wrong");
  const cases = [
    [/state/, {}, { coming: set("state") }],
    [/nonce/, {}, { going: set("nonce") }],
    [/iss/, {}, { coming: set("iss") }],
    [/not verified/, { email_verified: false }],
    [/no group or domain/, { groups: ["guests"] }],
  ];
  for (const [why, claims, hooks] of cases) {
    const { status, text, me } = await logIn(server, "eve", claims, hooks);
    assert.ok(status === 400 || status === 403, text);
    assert.match(text, why);
    assert.equal((await me()).status, 401);
  }
  assert.deepEqual(await server.client.people(), before);
});

Deno.test("an ID token for another audience or from another issuer is refused", async () => {
  const [server, issuer] = [await setup(), await provider()];
  const { aroundToken } = issuer;
  using _ = { [Symbol.dispose]: () => issuer.aroundToken = aroundToken };
  for (const claim of ["aud", "iss"]) {
    issuer.aroundToken = async (context, next) => {
      await next();
      const [head, body, signature] = context.body.id_token.split(".");
      const claims = { ...JSON.parse(Buffer.from(body, "base64url")), [claim]: "https://other.example.com" };
      context.body.id_token = [head, Buffer.from(JSON.stringify(claims)).toString("base64url"), signature].join(".");
    };
    assert.match((await logIn(server, "eve")).text, new RegExp(`&quot;${claim}&quot;`));
  }
});

Deno.test("an added person is matched by a verified email alone, and by one account", async () => {
  const server = await setup();
  const { id } = await server.client.createPerson({ name: "harriet", email: "Hal@example.com" });
  assert.equal((await logIn(server, "hal", { email_verified: undefined })).status, 403);
  assert.equal((await (await logIn(server, "hal", { groups: [] })).me()).person.id, id);
  assert.match((await logIn(server, "next", { email: "hal@example.com" })).text, /another account/);
});

Deno.test("a claim gives nobody a name that the policy mentions", async () => {
  assert.equal((await (await logIn(await setup(), "cfo")).me()).person.name, "cfo-2");
});

Deno.test("a removed person stays out until they are added again", async () => {
  const server = await setup();
  await logIn(server, "gil");
  await server.client.deletePerson("gil");
  assert.match((await logIn(server, "gil")).text, /were removed/);
  const { id } = await server.client.createPerson({ name: "gil", email: "gil@example.com" });
  assert.equal((await (await logIn(server, "gil")).me()).person.id, id);
});

Deno.test("leaving the admin group ends every admin right of the person, and leaving all groups the rest", async () => {
  const server = await setup();
  const earlier = await logIn(server, "ida", { groups: ["staff", "platform"] });
  assert.equal((await earlier.me()).token.scope, "admin");
  const { token } = await server.client.createToken({ name: "own", scope: "admin", person: "ida" });
  await logIn(server, "ida");
  assert.deepEqual([(await earlier.me()).token.scope, await statusWith(server, token)], ["member", 401]);
  assert.equal((await logIn(server, "ida", { groups: [] })).status, 403);
  assert.equal((await earlier.me()).status, 401);
});

Deno.test("a login returns to a view of the page, and to nowhere else", async () => {
  const returnTo = async (to: string) =>
    (await logIn(await setup(), "joe", {}, { query: `?return=${encodeURIComponent(to)}` })).location;
  assert.equal(await returnTo("#/inbox/req_1"), `${PUBLIC}/#/inbox/req_1`);
  for (const to of ["//other.example.com", "#token=hp_1"]) assert.equal(await returnTo(to), `${PUBLIC}/`);
});

Deno.test("a token stops after recheck_days with no login, and counts again after one", async () => {
  await using server = await startServer(optionsFor((await provider()).issuer, "recheck_days = 0.00001"));
  await logIn(server, "kim");
  const { token } = await server.client.createToken({ name: "laptop", scope: "member", person: "kim" });
  await until("the token stops", async () => await statusWith(server, token) === 401);
  await logIn(server, "kim");
  assert.equal(await statusWith(server, token), 200);
});

Deno.test("an issuer that is down stops only new logins, and doctor says so", async () => {
  const gone = await startOidcProvider();
  await gone[Symbol.asyncDispose]();
  const options = optionsFor(gone.issuer);
  await using server = await startServer(options);
  const response = await fetch(`${server.url}/auth/login`, { redirect: "manual" });
  assert.deepEqual([response.status, /cannot be used/.test(await response.text())], [502, true]);
  assert.equal((await server.client.me()).token.scope, "admin");
  const { stdout } = await holdpoint(["doctor"], { HOLDPOINT_HOME: server.home, ...options.env });
  assert.match(stdout, /oidc.*cannot be used/);
});

testOnPostgres("a shorter recheck_days holds from the next start, for those who logged in before", async () => {
  await using postgres = await startPostgres();
  const [{ issuer }, args] = [await provider(), ["--db", postgres.url()]];
  await using server = await startServer({ ...optionsFor(issuer), args });
  const { me } = await logIn(server, "lee");
  assert.deepEqual((await server.client.logins()).items.map(({ person }) => person), ["lee"]);
  await using _stricter = await startServer({ ...optionsFor(issuer, "recheck_days = 0.00000001"), args });
  assert.equal((await me()).status, 401);
});

Deno.test("a server that starts without [oidc] has no admins by group", async () => {
  await using server = await startServer({ ...optionsFor((await provider()).issuer), kills: 1 });
  const { me } = await logIn(server, "max", { groups: ["staff", "platform"] });
  Deno.writeTextFileSync(`${server.home}/config.toml`, "");
  await server.restart();
  assert.equal((await me()).token.scope, "member");
});
