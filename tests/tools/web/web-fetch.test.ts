import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { LIMITS } from "../../../src/contract/mod.ts";
import { fetchPage } from "../../../src/tools/web/fetch-page.ts";
import { NEVER, sse } from "../../support/fake-model.ts";
import { BYPASS, mockSite, ran } from "../../support/outside.ts";
import { ALLOW, call, calls } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";

const typed = (body: BodyInit, type: string, more = {}) =>
  new Response(body, { headers: { "Content-Type": type, ...more } });

function answer(request: Request) {
  const { pathname, searchParams } = new URL(request.url);
  const to = (Location: string) => new Response(null, { status: 302, headers: { Location } });
  return {
    "/page": () => typed('<script>x()</script><h1>Title</h1><p>A &amp; <a href="/b">B</a>', "text/html"),
    "/unclosed": () => typed("<font>".repeat(LIMITS.fetchBytes / 6), "text/html"),
    "/latin": () => typed(new Uint8Array([99, 97, 102, 233]), "text/plain; charset=iso-8859-1"),
    "/bomb": () => typed(gzipSync("x".repeat(20 * LIMITS.fetchBytes)), "text/plain", { "Content-Encoding": "gzip" }),
    "/binary": () => typed(new Uint8Array([0, 1]), "application/zip"),
    "/stall": () => sse("a", NEVER),
    "/to": () => to(searchParams.get("url")!),
    "/loop": () => to("/loop"),
  }[pathname]?.() ?? new Response("nothing here", { status: 404 });
}

const sharedSite = shared(() => mockSite(answer));
const sharedOtherSite = shared(() => mockSite(() => new Response("elsewhere")));
const sharedServer = shared(async () => {
  const site = await sharedSite();
  const other = await sharedOtherSite();
  const config = `private_sites = ["${site.site}", "${other.url}"]\n[rules]\ndeny = ["web_fetch(localhost/admin*)"]`;
  return await startServer({ config });
});

const get = (url: string) => call("web_fetch", { url });

/** What web_fetch gives for a path of the shared site. */
async function fetched(path: string) {
  const [{ result }] = await ran(await sharedServer(), [get((await sharedSite()).url + path)]);
  return result!;
}

Deno.test("web_fetch gives the text and links of an HTML page", async () => {
  const site = await sharedSite();
  assert.equal(await fetched("/page"), `Title\n\nA & B [${site.url}/b]`);
});

Deno.test("a page of unclosed tags holds up nothing, and its conversion can be cancelled", async () => {
  const server = await sharedServer();
  const site = await sharedSite();
  const session = await server.session([calls(get(`${site.url}/unclosed`))], BYPASS);
  await session.send();
  await session.event("tool_started");
  assert.match(await fetched("/page"), /^Title/);
  assert.equal((await session.cancel()).status, "cancelled");
});

Deno.test("web_fetch decodes a page by its charset", async () => {
  assert.equal(await fetched("/latin"), "café");
});

Deno.test("web_fetch cuts a page that decompresses past the size limit", async () => {
  const bomb = await fetched("/bomb");
  assert.match(bomb, /cut at the limit/);
  assert.ok(bomb.length < LIMITS.resultChars + 200);
});

Deno.test("web_fetch names the type of a page that is not text", async () => {
  assert.match(await fetched("/binary"), /is not text \(application\/zip\)/);
});

Deno.test("web_fetch gives the status and body of an error page", async () => {
  assert.equal(await fetched("/missing"), "The server answered 404.\nnothing here");
});

Deno.test("web_fetch gives up on a page that never ends", async () => {
  const site = await sharedSite();
  const context = { signal: new AbortController().signal };
  const intent = { effect: "fetch", url: `${site.url}/stall`, site: site.site } as const;
  await assert.rejects(
    fetchPage(intent, context as never, { privateSites: [site.site], seconds: 0.2 } as never),
    /timed out after 0.2 s/,
  );
});

Deno.test("web_fetch refuses loopback however it is spelt, and asks nobody", async () => {
  using unlisted = mockSite();
  const hosts = ["localhost", "LOCALHOST.", "127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"];
  const made = hosts.map((host) => get(`http://${host}:${unlisted.port}`));
  for (const { result } of await ran(await sharedServer(), made, { approval_mode: "ask" })) {
    assert.match(result!, /private or loopback/);
  }
  assert.equal(unlisted.requests.length, 0);
});

Deno.test("web_fetch refuses a file URL, and asks nobody", async () => {
  const server = await sharedServer();
  const [{ result }] = await ran(server, [get(`file://${server.home}/config.toml`)], { approval_mode: "ask" });
  assert.match(result!, /must begin with https/);
});

Deno.test("web_fetch follows a redirect, and says where it led", async () => {
  const site = await sharedSite();
  const other = await sharedOtherSite();
  assert.equal(await fetched("/to?url=/latin"), `[Redirected to ${site.url}/latin]\ncafé`);
  assert.match(await fetched(`/to?url=${other.url}`), /elsewhere$/);
});

Deno.test("web_fetch does not follow a redirect to a private address", async () => {
  using unlisted = mockSite();
  assert.match(await fetched(`/to?url=${unlisted.url}`), /not followed.*private or loopback/);
  assert.equal(unlisted.requests.length, 0);
});

Deno.test("web_fetch does not follow a redirect that a deny rule covers", async () => {
  const site = await sharedSite();
  assert.match(await fetched("/to?url=/admin"), /not followed: the deny rule/);
  assert.deepEqual(site.requests.filter(({ path }) => path === "/admin"), []);
});

Deno.test("web_fetch gives up on a loop of redirects", async () => {
  assert.match(await fetched("/loop"), /redirects more than 5 times/);
});

Deno.test("a grant is for one site, and a redirect does not carry it to another", async () => {
  const server = await sharedServer();
  const site = await sharedSite();
  const other = await sharedOtherSite();
  const before = other.requests.length;
  const session = await server.session([
    calls(get(`${site.url}/page`)),
    calls(get(`${site.url}/to?url=${other.url}`), get(other.url)),
  ]);
  await session.send();
  const { open_requests } = await session.answer({ ...ALLOW, scope: "session" });
  assert.deepEqual(open_requests.map(({ detail }) => detail), [{ grant: `Fetch any page of ${other.site}` }]);
  assert.match((await session.calls())[1].result!, /needs its own approval/);
  assert.equal(other.requests.length, before);
});
