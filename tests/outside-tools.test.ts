import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { LIMITS } from "../src/contract/mod.ts";
import { checkedAddresses, isPublic } from "../src/support/net/addresses.ts";
import { fetchPage } from "../src/tools/web/fetch-page.ts";
import { NEVER, sse } from "./support/fake-model.ts";
import { writeFiles } from "./support/files.ts";
import { BYPASS, mockSite, ran } from "./support/outside.ts";
import { ALLOW, call, calls, DENY, say } from "./support/script.ts";
import { startServer, TestServer } from "./support/server.ts";
import { until } from "./support/wait.ts";

Deno.test("only addresses of the public internet pass the guard", async () => {
  const refused = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.1.1 172.16.0.1 192.168.1.1 198.18.0.1 224.0.0.1 " +
    "255.255.255.255 :: ::1 fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::a00:1 rubbish";
  assert.deepEqual(refused.split(" ").filter(isPublic), []);
  assert.ok(["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"].every(isPublic));

  const leadingTo = (...addresses: string[]) => () => Promise.resolve(addresses);
  assert.deepEqual(await checkedAddresses("a.example:443", [], leadingTo("8.8.8.8")), ["8.8.8.8"]);
  await assert.rejects(checkedAddresses("a.example:443", [], leadingTo("8.8.8.8", "10.0.0.1")), /private/);
  await assert.rejects(checkedAddresses("a.example:80", ["a.example:443"], leadingTo("10.0.0.1")), /private/);
  assert.deepEqual(await checkedAddresses("a.example:80", ["a.example:80"], leadingTo("10.0.0.1")), ["10.0.0.1"]);
  await assert.rejects(checkedAddresses("a.example:80", [], leadingTo()), /could not be resolved/);
});

Deno.test("web_fetch", async (t) => {
  using unlisted = mockSite();
  using other = mockSite(() => new Response("elsewhere"));
  const typed = (body: BodyInit, type: string, more = {}) =>
    new Response(body, { headers: { "Content-Type": type, ...more } });
  using site = mockSite((request) => {
    const { pathname, searchParams } = new URL(request.url);
    const to = (Location: string) => new Response(null, { status: 302, headers: { Location } });
    return {
      "/page": () => typed('<script>x()</script><h1>Title</h1><p>A &amp; <a href="/b">B</a>', "text/html"),
      "/latin": () => typed(new Uint8Array([99, 97, 102, 233]), "text/plain; charset=iso-8859-1"),
      "/bomb": () => typed(gzipSync("x".repeat(20 * LIMITS.fetchBytes)), "text/plain", { "Content-Encoding": "gzip" }),
      "/binary": () => typed(new Uint8Array([0, 1]), "application/zip"),
      "/stall": () => sse("a", NEVER),
      "/to": () => to(searchParams.get("url")!),
      "/loop": () => to("/loop"),
    }[pathname]?.() ?? new Response("nothing here", { status: 404 });
  });
  const config = `private_sites = ["${site.site}", "${other.url}"]\n[rules]\ndeny = ["web_fetch(localhost/admin*)"]`;
  await using server = await startServer({ config });
  const get = (path: string) =>
    call("web_fetch", { url: path.includes("://") && path[0] !== "/" ? path : site.url + path });
  const fetched = async (...paths: string[]) => (await ran(server, paths.map(get))).map(({ result }) => result!);

  await t.step("gives a page's text, within the size limit", async () => {
    const [page, latin, bomb, binary, missing] = await fetched("/page", "/latin", "/bomb", "/binary", "/missing");
    assert.equal(page, `Title\n\nA & B [${site.url}/b]`);
    assert.equal(latin, "café");
    assert.match(bomb, /cut at the limit/);
    assert.ok(bomb.length < LIMITS.resultChars + 200);
    assert.match(binary, /is not text \(application\/zip\)/);
    assert.equal(missing, "The server answered 404.\nnothing here");
  });

  await t.step("gives up on a page that never ends", async () => {
    const context = { host: { config: { private_sites: [site.site] } }, signal: new AbortController().signal };
    const intent = { effect: "fetch", url: `${site.url}/stall`, site: site.site } as const;
    await assert.rejects(fetchPage(intent, context as never, 0.2), /timed out after 0.2 s/);
  });

  await t.step("refuses loopback however it is spelt, and other schemes, with no request", async () => {
    const hosts = ["localhost", "LOCALHOST.", "127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"];
    const urls = [...hosts.map((host) => `http://${host}:${unlisted.port}`), `file://${server.home}/config.toml`];
    const results = (await ran(server, urls.map(get), { approval_mode: "ask" })).map(({ result }) => result!);
    assert.match(results.pop()!, /must begin with https/);
    for (const result of results) assert.match(result, /private or loopback/);
    assert.equal(unlisted.requests.length, 0);
  });

  await t.step("checks every hop of a redirect", async () => {
    const hops = ["/latin", unlisted.url, "/admin", other.url].map((url) => `/to?url=${url}`);
    const [same, guarded, denied, elsewhere, loop] = await fetched(...hops, "/loop");
    assert.equal(same, `[Redirected to ${site.url}/latin]\ncafé`);
    assert.match(guarded, /not followed.*private or loopback/);
    assert.match(denied, /not followed: the deny rule/);
    assert.match(elsewhere, /elsewhere$/);
    assert.match(loop, /redirects more than 5 times/);
    assert.equal(unlisted.requests.length + site.requests.filter(({ path }) => path === "/admin").length, 0);
  });

  await t.step("a grant is for one site, and a redirect does not carry it to another", async () => {
    const before = other.requests.length;
    const session = await server.session([calls(get("/page")), calls(get(`/to?url=${other.url}`), get(other.url))]);
    await session.send();
    const { open_requests } = await session.answer({ ...ALLOW, scope: "session" });
    assert.deepEqual(open_requests.map(({ detail }) => detail), [{ grant: `Fetch any page of ${other.site}` }]);
    assert.match((await session.calls())[1].result!, /needs its own approval/);
    assert.equal(other.requests.length, before);
  });
});

Deno.test("github_create_issue", async (t) => {
  const token = "ghp_a-token-for-the-mock";
  const answers: (Response | Promise<Response>)[] = [];
  using github = mockSite(() => answers.shift()!);
  await using server = new TestServer({ config: `[github]\nbase_url = "${github.url}/api/v3/"` });
  const connect = (enabled: boolean) =>
    writeFiles(server.home, { "secrets.json": JSON.stringify({ "github:default": { token, enabled } }) });
  const issue = call("github_create_issue", { owner: "o", repo: "r", title: "T", body: "B" });
  const created = () => Response.json({ number: 7, html_url: "https://github.example/o/r/issues/7" }, { status: 201 });
  const refusal = (status: number, message: string, headers = {}) => Response.json({ message }, { status, headers });

  await t.step("is there only when it is connected", async () => {
    connect(false);
    assert.match((await ran(await server.start(), [issue]))[0].result!, /Unknown tool/);
    connect(true);
    await server.restart();
  });

  await t.step("sends one request, once it is allowed", async () => {
    answers.push(created());
    const session = await server.session([calls(issue), say("done")]);
    const [{ title, detail }] = (await session.prompt()).open_requests;
    assert.deepEqual([title, detail, github.requests], ["Create an issue in o/r: T", { grant: null }, []]);
    await session.answer(ALLOW);
    assert.equal((await session.calls())[0].result, '{"number":7,"url":"https://github.example/o/r/issues/7"}');
    assert.deepEqual(github.requests.map(({ path, headers, body }) => [path, headers.get("authorization"), body]), [
      ["/api/v3/repos/o/r/issues", `Bearer ${token}`, '{"title":"T","body":"B"}'],
    ]);
  });

  await t.step("explains a refusal, and does not try again", async () => {
    const reset = String(Math.floor(Date.now() / 1000) + 3600);
    const cases: [Response, RegExp][] = [
      [refusal(401, `Bad credentials ${token}`), /rejected the token.*Bad credentials \[redacted\]/],
      [refusal(403, "Resource not accessible"), /needs write permission/],
      [refusal(403, "x", { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset }), /rate limit.* 3\d{3} seconds/],
      [refusal(429, "x", { "retry-after": "17" }), /rate limit.* 17 seconds/],
      [refusal(404, "Not Found"), /o\/r was not found/],
      [refusal(410, "x"), /turned off/],
      [refusal(307, "x", { Location: "/elsewhere" }), /has moved/],
      [Response.json({ message: "Validation Failed", errors: [{ field: "title" }] }, { status: 422 }), /Failed.*title/],
    ];
    answers.push(...cases.map(([response]) => response));
    const results = await ran(server, [
      ...cases.map(() => issue),
      call(issue.name, { owner: "..", repo: "r", title: "T" }),
    ]);
    assert.match(results.pop()!.result!, /Invalid arguments.owner/);
    results.forEach(({ result }, at) => assert.match(result!, cases[at][1]));
    assert.equal(github.requests.splice(0).length, 1 + cases.length);
  });

  await t.step("asks a person when the issue may exist", async () => {
    answers.push(refusal(502, "Bad Gateway"), NEVER as never);
    const session = await server.session([calls(issue), say("done")], BYPASS);
    const [request] = (await session.prompt()).open_requests;
    assert.deepEqual([request.kind, github.requests.length], ["recovery", 1]);
    await server.client.resolve(request.id, ALLOW);
    await until("it is sent again", () => github.requests.length === 2);
    await server.restart();
    await session.answer(DENY);
    assert.deepEqual([(await session.calls())[0].status, github.requests.length], ["unknown", 2]);
  });

  await t.step("knows that nothing happened if it could not connect", async () => {
    github[Symbol.dispose]();
    await until(
      "the mock has gone",
      () => Deno.connect({ hostname: "127.0.0.1", port: github.port }).then((it) => it.close(), () => true),
    );
    assert.match((await ran(server, [issue]))[0].result!, /could not be reached.*No issue was created/);
  });
});
