import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as nextTick } from "node:timers/promises";
import { readRequest } from "../../../src/tools/sandbox/proxy.ts";
import { listenIn, SOCKET } from "../../../src/tools/sandbox/socket.ts";
import { exists, tempFolder, textOf, writeFiles } from "../../support/files.ts";
import { findProgram, testNeeding } from "../../support/needs.ts";
import { BYPASS, commands, mockSite, ran } from "../../support/outside.ts";
import { ALLOW, call, calls, DENY, say, shell } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";

const test = testNeeding("bubblewrap and curl", findProgram("bwrap") && findProgram("curl"));
/** The mocks are on localhost, for which curl would otherwise leave the proxy out. */
const CURL = "curl -sS --noproxy ''";
const REQUIRED = 'sandbox = "required"';
const sharedServer = shared(() => startServer({ config: REQUIRED }));
const echoSite = () =>
  mockSite(async (request) => new Response(request.method === "POST" ? await request.bytes() : "hello"));
/** Shell that waits for `file` to appear. */
const after = (file: string) => `echo ready; until [ -e ${file} ]; do sleep 0.02; done; touch ${file}-seen`;

test("a command reaches an allowed site by plain HTTP, through a tunnel, and on its port of localhost [long]", async () => {
  const server = await sharedServer();
  using open = echoSite();
  const allowed = { allowed_sites: [open.site] };
  const lines = [`${CURL} -H 'Host: other' '${open.url}/a?b'`, `${CURL} -p ${open.url}`, `curl -sS ${open.url}`];
  assert.deepEqual((await commands(server, lines, allowed)).map(({ output }) => output), ["hello", "hello", "hello"]);
  assert.equal(open.requests[0].path, "/a?b");
  assert.equal(open.requests[0].headers.get("host"), open.site);
});

test("a large body arrives whole in both directions [long]", async () => {
  const server = await sharedServer();
  using open = echoSite();
  const allowed = { allowed_sites: [open.site] };
  const echo = (flag: string) => `${CURL} ${flag} --data-binary @big ${open.url} | cmp - big`;
  const results = await commands(server, ["head -c 8000000 /dev/urandom > big", echo(""), echo("-p")], allowed);
  assert.deepEqual(
    results.map(({ exit_code, output }) => ({ exit_code, output })),
    Array(3).fill({ exit_code: 0, output: "" }),
  );
});

const testWithPerl = testNeeding(
  "bubblewrap, curl and Perl",
  findProgram("bwrap") && findProgram("curl") && exists("/usr/bin/perl"),
);
/** Shell that prints how many processes of the sandbox are Deno. */
const COUNT_RELAYS = "readlink /proc/[0-9]*/exe | grep -c /deno$";

testWithPerl("the relay starts at the first connection, and loses none that come meanwhile", async () => {
  await using server = await startServer({ config: REQUIRED, env: { PERL5OPT: "-Mabsent", LC_ALL: "C.UTF-8" } });
  using open = echoSite();
  const burst = `for _ in 1 2 3 4; do ${CURL} ${open.url} & curl -sS ${open.url} & done; wait`;
  const line = `${COUNT_RELAYS}; ${burst}; ${COUNT_RELAYS}; echo $PERL5OPT $LC_ALL`;
  const [{ output, left_running }] = await commands(server, [line], { allowed_sites: [open.site] });
  assert.equal(output, `0\n${"hello".repeat(8)}1\n-Mabsent C.UTF-8\n`);
  assert.equal(left_running, undefined);
});

testWithPerl("on a system with no Perl, the relay starts with the command", async () => {
  using bin = tempFolder();
  const real = findProgram("bwrap");
  const withoutPerl = `#!/bin/sh\nexec ${real} --dev-bind / / --ro-bind /dev/null /usr/bin/perl -- ${real} "$@"`;
  Deno.writeTextFileSync(join(bin.path, "bwrap"), withoutPerl, { mode: 0o755 });
  await using server = await startServer({ config: REQUIRED, env: { PATH: `${bin.path}:${Deno.env.get("PATH")}` } });
  using open = echoSite();
  const [result] = await commands(server, [`${COUNT_RELAYS}; ${CURL} ${open.url}`], { allowed_sites: [open.site] });
  assert.equal(result.output, "1\nhello");
  assert.equal(result.left_running, undefined);
});

test("a revoked site closes to a command that is already running", async () => {
  const server = await sharedServer();
  using open = echoSite();
  const allowed = { allowed_sites: [open.site] };
  const script = [calls(shell(`${after("revoked")}; ${CURL} ${open.url}`)), say("done")];
  const session = await server.session(script, { ...BYPASS, ...allowed });
  await session.send();
  await session.event("tool_output");
  const [grant] = (await server.http("GET", `${session.path}/grants`)).json.items;
  await server.http("DELETE", `${session.path}/grants/${grant.id}`);
  writeFiles(server.workspace, { revoked: "" });
  await session.ended();
  assert.match((await session.calls())[0].result!, /is blocked/);
});

test("another site is blocked by every route, and the result names it", async () => {
  const server = await sharedServer();
  using open = echoSite();
  const allowed = { allowed_sites: [open.site] };
  using closed = mockSite();
  const lines = [`${CURL} ${open.url} ${closed.url}`, `${CURL} -p ${closed.url}`, `curl -sS ${closed.url}`];
  const [plain, tunnel, direct] = await commands(server, lines, allowed);
  assert.match(plain.output, /^hello.*is blocked/);
  assert.deepEqual(plain.blocked_sites, [closed.site]);
  assert.match(plain.note, /request_network_access/);
  assert.match(tunnel.output, /403/);
  assert.equal(direct.exit_code, 7);
  assert.equal(closed.requests.length, 0);
});

test("a request for sites shows which were blocked, even after a restart, and its grant stays in the session [long]", async () => {
  await using server = await startServer({ kills: 1, config: REQUIRED });
  using open = mockSite();
  using closed = mockSite();
  const get = shell(`${CURL} ${closed.url}`);
  const ask = call("request_network_access", { hosts: [closed.site, open.url], reason: "to fetch" });
  const session = await server.session([calls(get), say("a"), calls(ask, ask, get, ask), say("b")], BYPASS);
  await session.prompt();
  await server.restart();
  const [{ kind, reason, detail }] = (await session.prompt()).open_requests;
  assert.deepEqual({ kind, reason }, { kind: "network", reason: "to fetch" });
  const [tried, untried] = (detail as { hosts: { host: string; blocked_seconds_ago: number }[] }).hosts;
  assert.equal(tried.host, closed.site);
  assert.equal(typeof tried.blocked_seconds_ago, "number");
  assert.deepEqual(untried, { host: open.site, blocked_seconds_ago: null });
  await session.answer(DENY);
  assert.equal((await session.answer(ALLOW)).status, "completed");
  const [, refused, granted, fetched, again] = (await session.calls()).map(({ result }) => JSON.parse(result!));
  assert.equal(refused.granted, false);
  assert.deepEqual([granted, again], Array(2).fill({ granted: true, hosts: [closed.site, open.site] }));
  assert.equal(fetched.output, "hello");
  assert.match((await commands(server, [`${CURL} ${closed.url}`]))[0].output, /is blocked/);
});

for (const signal of ["SIGKILL", "SIGTERM"] as const) {
  test(`a connection made after ${signal} waits for the next server`, async () => {
    await using server = await startServer({ kills: 1, config: REQUIRED });
    using open = mockSite();
    const script = [calls(shell(`${after(signal)}; ${CURL} ${open.url}`)), say("done")];
    const session = await server.session(script, { ...BYPASS, allowed_sites: [open.site] });
    await session.send();
    await session.event("tool_output");
    await server.stop(signal);
    writeFiles(server.workspace, { [signal]: "" });
    await until("the command goes on", () => exists(server.workspace, `${signal}-seen`));
    await server.start();
    await session.ended();
    assert.equal(JSON.parse((await session.calls())[0].result!).output, "ready\nhello");
  });
}

test("a granted name that leads to a private address is refused", async () => {
  const server = await sharedServer();
  using closed = mockSite();
  const site = `app.localhost:${closed.port}`;
  const before = closed.requests.length;
  const [{ output }] = await commands(server, [`${CURL} http://${site}`], { allowed_sites: [site] });
  assert.match(output, /private or loopback address/);
  assert.equal(closed.requests.length, before);
});

Deno.test("the proxy takes the site from the request line alone", () => {
  assert.deepEqual(readRequest("CONNECT Example.com.:443 HTTP/1.1\r\nHost: b"), {
    site: "example.com:443",
    forward: null,
  });
  assert.equal(readRequest("CONNECT example.com:80 HTTP/1.1")?.site, "example.com:80");
  assert.deepEqual(readRequest("GET http://a.example@b.example/x HTTP/1.1\r\nHost: a\r\nProxy-Connection: x\r\nA: 1"), {
    site: "b.example:80",
    forward: "GET /x HTTP/1.1\r\nHost: b.example\r\nConnection: close\r\nA: 1\r\n\r\n",
  });
  for (const head of ["", "GET / HTTP/1.1", "GET ftp://a/ HTTP/1.1", "CONNECT  HTTP/1.1", "\x16\x03\x01"]) {
    assert.equal(readRequest(head), null, head);
  }
});

test("closing one command's socket leaves the next command's in place", async () => {
  using first = tempFolder();
  using second = tempFolder();
  listenIn(first.path, () => {})[Symbol.dispose]();
  using _ = listenIn(second.path, () => {});
  await nextTick(0);
  assert.ok(exists(second.path, SOCKET));
});

const PROGRAMS = ["bwrap", "openssl", "git", "npm"];
const testHttps = testNeeding(PROGRAMS.join(", "), PROGRAMS.every((it) => findProgram(it)));

/** An HTTPS site with a repository and a package, and a server that trusts its certificate. */
const sharedHttps = shared(async () => {
  await using resources = new AsyncDisposableStack();
  const folder = resources.use(tempFolder());
  const prepare = `
    key="-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    openssl req -x509 $key -subj /CN=authority -keyout ca.key -out ca.pem
    openssl req -x509 $key -subj /CN=localhost -keyout site.key -out site.pem -CA ca.pem -CAkey ca.key \\
      -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE
    mkdir package; echo '{"name": "dep", "version": "1.0.0"}' > package/package.json; tar -czf dep.tgz package
    git init -q; git add package; git -c user.name=t -c user.email=t@example.com commit -qm first; git update-server-info`;
  assert.ok(new Deno.Command("sh", { args: ["-ec", prepare], cwd: folder.path }).outputSync().success);
  const tls = { cert: textOf(folder.path, "site.pem"), key: textOf(folder.path, "site.key") };
  const files = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {}, ...tls },
    async ({ url }) =>
      await Deno.readFile(join(folder.path, new URL(url).pathname))
        .then((bytes) => new Response(bytes), () => new Response(null, { status: 404 })),
  );
  resources.use(files);
  const [site, misnamed] = ["localhost", "127.0.0.1"].map((host) => `${host}:${files.addr.port}`);
  const server = resources.use(
    await startServer({
      config: `sandbox = "required"\nprivate_sites = ["${site}", "${misnamed}"]`,
      env: { NODE_EXTRA_CA_CERTS: join(folder.path, "ca.pem") },
      files: { "ca.pem": textOf(folder.path, "ca.pem"), "package.json": "{}" },
    }),
  );
  return Object.assign(resources.move(), { server, site, misnamed });
});

testHttps("git and npm fetch over HTTPS through the proxy [long]", async () => {
  const { server, site } = await sharedHttps();
  const proxied = "unset no_proxy NO_PROXY NODE_EXTRA_CA_CERTS; export GIT_SSL_CAINFO=$PWD/ca.pem;";
  const lines = [
    `${proxied} git clone -q https://${site}/.git clone && ls clone`,
    `${proxied} npm i -s --no-audit --cafile ca.pem --fetch-retries 0 --registry https://${site} https://${site}/dep.tgz && ls node_modules`,
  ];
  assert.deepEqual((await commands(server, lines)).map((it) => it.blocked_sites), [[site], [site]]);
  const results = await commands(server, lines, { allowed_sites: [site] });
  assert.deepEqual(results.map(({ output }) => output), ["package\n", "dep\n"]);
});

testHttps("web_fetch refuses a site whose certificate is for another name", async () => {
  const { server, site, misnamed } = await sharedHttps();
  const get = (from: string) => call("web_fetch", { url: `https://${from}/package/package.json` });
  const [good, bad] = await ran(server, [get(site), get(misnamed)]);
  assert.match(good.result!, /"name": "dep"/);
  assert.equal(bad.status, "failed");
  assert.match(bad.result!, /cert/i);
});
