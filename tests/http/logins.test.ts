import assert from "node:assert/strict";
import { Client } from "../../src/client/mod.ts";
import { ALLOW } from "../support/script.ts";
import { holdpoint, startServer, TOKEN } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { addPerson } from "../support/team.ts";
import { until } from "../support/wait.ts";

const config = `[[approvals]]\nmatch = ["refund"]\nwhen = "caller.token != 'nightly'"\nto = ["finance"]\n`;
const setup = shared(() => startServer({ config }));

/** Calls the API as the browser that was given `token`, or gives null if that is refused. */
async function browserWith({ url }, token: string) {
  let cookie = "";
  const send = async (method: string, path: string, body?: object) => {
    const headers = { cookie, origin: url, "content-type": "application/json" };
    const response = await fetch(`${url}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    cookie ||= response.headers.getSetCookie()[0]?.split(";")[0];
    return { code: response.status, ...JSON.parse(await response.text() || "{}") };
  };
  return (await send("POST", "login", { token })).code === 204 ? send : null;
}

const invited = async (server, name: string) => browserWith(server, (await server.client.invitePerson(name)).code);
const clientOf = ({ url }, { token }) => new Client({ url, token });

Deno.test("an invite logs one browser in, is no token, and replaces the one before", async () => {
  const server = await setup();
  await server.client.createPerson({ name: "ana" });
  const [old, { code }] = [await server.client.invitePerson("ana"), await server.client.invitePerson("ana")];
  assert.equal(await browserWith(server, old.code), null);
  await assert.rejects(clientOf(server, { token: code }).me(), /An invite is no token/);
  const browsers = (await Promise.all([1, 2, 3].map(() => browserWith(server, code)))).filter(Boolean);
  assert.equal(browsers.length, 1);
  assert.equal((await browsers[0]("GET", "me")).person.name, "ana");
  assert.deepEqual((await browsers[0]("GET", "tokens")).items, []);
});

Deno.test("a member ends their own logins alone, and what they asked for goes on", async () => {
  const server = await setup();
  const [{ name }, stranger] = [await addPerson(server), await addPerson(server)];
  const [lost, desk] = [await invited(server, name), await invited(server, name)];
  const request = await lost("POST", "inbox", { kind: "approval", title: "Ship" });
  const { id } = (await desk("GET", "logins")).items.find(({ current }) => !current);
  assert.deepEqual((await stranger.client.logins()).items, []);
  await assert.rejects(stranger.client.endLogin(id), { status: 404 });
  assert.equal((await desk("DELETE", `logins/${id}`)).code, 204);
  assert.equal((await lost("GET", "me")).status, 401);
  assert.equal((await desk("GET", `inbox/${request.id}`)).status, "pending");
});

Deno.test("a member makes tokens that reach no further than they do", async () => {
  const server = await setup();
  const { name, client } = await addPerson(server);
  assert.equal((await client.createToken({ name: "agent", scope: "service" })).person, name);
  const refused = [{ tools: ["refund"] }, { name: "nightly" }, { scope: "audit" }, { scope: "member" }];
  for (const more of refused) {
    await assert.rejects(client.createToken({ name: "x", scope: "service", ...more }), { status: 403 });
  }
  const worker = await server.client.createToken({ name: "worker", scope: "service", person: name, tools: ["refund"] });
  await assert.rejects(client.rotateToken(worker.id), { status: 403 });
  const browser = await invited(server, name);
  assert.equal((await browser("POST", "tokens", { name: "laptop", scope: "member" })).person, name);
});

Deno.test("a rotated token keeps its requests, and its old secret and logins end", async () => {
  const server = await setup();
  const old = await server.client.createToken({ name: "deploy", scope: "service" });
  const browser = await browserWith(server, old.token);
  const { id } = await browser("POST", "inbox", { kind: "approval", title: "Ship" });
  const { stdout } = await holdpoint(["token", "rotate", "deploy"], {
    HOLDPOINT_URL: server.url,
    HOLDPOINT_TOKEN: TOKEN,
  });
  await assert.rejects(clientOf(server, old).me(), { status: 401 });
  assert.equal((await browser("GET", "me")).status, 401);
  await server.client.resolve(id, ALLOW);
  assert.equal((await (await browserWith(server, stdout))("POST", `inbox/${id}/claim`, { claimant: "job" })).code, 200);
});

Deno.test("a token that expires takes its logins, and the tokens that it made, with it", async () => {
  const server = await setup();
  const { name } = await addPerson(server);
  const expires_at = new Date(Date.now() + 1000).toISOString();
  const made = await server.client.createToken({ name, scope: "member", person: name, expires_at });
  const browser = await browserWith(server, made.token);
  const child = await browser("POST", "tokens", { name: "agent", scope: "service" });
  await until("the login ends", async () => (await browser("GET", "me")).status === 401);
  for (const it of [made, child]) await assert.rejects(clientOf(server, it).me(), /expired at/);
  await assert.rejects(server.client.createToken({ name, scope: "inbox", expires_at }), /in the past/);
});

Deno.test("an email is one address, of one person, and people edit changes it", async () => {
  const server = await setup();
  await server.client.createPerson({ name: "bea", email: "bea@example.com", groups: ["sales"] });
  await assert.rejects(server.client.createPerson({ name: "cal", email: "BEA@example.com" }), { status: 409 });
  await assert.rejects(
    server.client.createPerson({ name: "cal", email: "a@example.com\r\nBcc: b@example.com" }),
    /email/,
  );
  const env = { HOLDPOINT_URL: server.url, HOLDPOINT_TOKEN: TOKEN };
  const { stdout } = await holdpoint(["people", "edit", "bea", "--email", "", "--json"], env);
  assert.partialDeepStrictEqual(JSON.parse(stdout), { email: null, groups: ["sales"] });
});
