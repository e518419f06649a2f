import assert from "node:assert/strict";
import { join } from "node:path";
import { parseSite } from "../../../src/contract/mod.ts";
import { tempFolder, textOf, writeFiles } from "../../support/files.ts";
import { BYPASS, ran } from "../../support/outside.ts";
import { ALLOW, call, calls, DENY, say } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";

const sharedServer = shared(() => startServer());
const ask = (path?: string) => call("request_directory", { path, writable: true, reason: "for data" });
const sites = (...hosts: string[]) => call("request_network_access", { hosts, reason: "r" });

/** Two folders outside the workspace: the one that the agent asks for, and one that a person may offer instead. */
function outsideFolders() {
  const folder = tempFolder();
  writeFiles(folder.path, { "asked/a.txt": "A", "offered/b.txt": "B" });
  return { ...folder, asked: join(folder.path, "asked"), offered: join(folder.path, "offered") };
}

/** Answers a request for the folder `asked`, and gives what came of it and of the calls that follow it. */
async function afterAnswer({ asked, offered }: { asked: string; offered: string }, answer: object) {
  const server = await sharedServer();
  const uses = [
    call("read_file", { path: join(asked, "a.txt") }),
    call("write_file", { path: join(asked, "new.txt"), content: "new" }),
    call("read_file", { path: join(offered, "b.txt") }),
  ];
  const session = await server.session([calls(ask(asked), ...uses), say("done")], BYPASS);
  const [{ kind, reason, detail }] = (await session.prompt()).open_requests;
  assert.deepEqual({ kind, reason, detail }, {
    kind: "directory",
    reason: "for data",
    detail: { path: asked, writable: true },
  });
  await session.answer(answer);
  const [request, ...rest] = await session.calls();
  assert.equal(rest.length, uses.length);
  const [read, write, readOffered] = rest.map(({ status }) => status);
  return { result: JSON.parse(request.result!), read, write, readOffered, written: textOf(asked, "new.txt") };
}

Deno.test("a denied folder stays closed", async () => {
  using outside = outsideFolders();
  assert.deepEqual(await afterAnswer(outside, DENY), {
    result: { granted: false, reason: "denied by user." },
    read: "denied",
    write: "denied",
    readOffered: "denied",
    written: "",
  });
});

Deno.test("a folder that is granted read-only can be read and not written", async () => {
  using outside = outsideFolders();
  assert.deepEqual(await afterAnswer(outside, { ...ALLOW, writable: false }), {
    result: { granted: true, path: outside.asked, writable: false },
    read: "succeeded",
    write: "denied",
    readOffered: "denied",
    written: "",
  });
});

Deno.test("an answer that names another folder opens only that one", async () => {
  using outside = outsideFolders();
  assert.deepEqual(await afterAnswer(outside, { ...ALLOW, path: outside.offered }), {
    result: { granted: true, path: outside.offered, writable: true },
    read: "denied",
    write: "denied",
    readOffered: "succeeded",
    written: "",
  });
});

Deno.test("a folder that is granted as asked can be read and written", async () => {
  using outside = outsideFolders();
  assert.deepEqual(await afterAnswer(outside, ALLOW), {
    result: { granted: true, path: outside.asked, writable: true },
    read: "succeeded",
    write: "succeeded",
    readOffered: "denied",
    written: "new",
  });
});

Deno.test("an answer that names no usable folder leaves the request pending", async () => {
  const server = await sharedServer();
  using outside = outsideFolders();
  const session = await server.session([calls(ask()), say("done")]);
  const [{ id }] = (await session.prompt()).open_requests;
  for (const path of [undefined, join(outside.path, "none"), join(outside.asked, "a.txt"), server.home, "a\0"]) {
    const { status, json } = await server.http("POST", `/v1/inbox/${id}/resolve`, { ...ALLOW, path });
    assert.deepEqual({ status, field: json.field }, { status: 422, field: "path" }, path);
  }
  assert.equal((await session.answer({ ...ALLOW, path: outside.asked })).status, "completed");
});

Deno.test("a folder swapped for a link after it was shown is not granted", async () => {
  const server = await sharedServer();
  using outside = outsideFolders();
  const session = await server.session([calls(ask(join(outside.path, "later")))]);
  const [{ id }] = (await session.prompt()).open_requests;
  Deno.symlinkSync(outside.offered, join(outside.path, "later"));
  assert.match((await server.http("POST", `/v1/inbox/${id}/resolve`, ALLOW)).json.detail, /has become a link/);
});

Deno.test("nobody is asked for the state folder, for what is granted, or for what is not a site", async () => {
  const server = await sharedServer();
  const made = [ask(server.home), ask("sub"), sites("A.example"), sites("*.example"), sites(), sites(..."abcdef")];
  const results = await ran(server, made, { allowed_sites: ["https://a.example/x"] });
  const expected = [
    /"granted":false.*closed/,
    /"granted":true/,
    /"granted":true/,
    /not a site name/,
    /1 to 5/,
    /1 to 5/,
  ];
  results.forEach(({ result }, at) => assert.match(result!, expected[at]));
});

Deno.test("a session cannot be created with an address among its allowed sites", async () => {
  const server = await sharedServer();
  const { status, json } = await server.http("POST", "/v1/sessions", { allowed_sites: ["a.example", "10.0.0.1"] });
  assert.deepEqual({ status, field: json.field }, { status: 422, field: "allowed_sites[1]" });
});

Deno.test("a site is one exact name and port", () => {
  const sites = {
    " Example.COM ": "example.com:443",
    "example.com.": "example.com:443",
    "example.com:80": "example.com:80",
    "http://example.com/a?b": "example.com:80",
    "HTTPS://example.com:8443/": "example.com:8443",
    "example.com/path": "example.com:443",
    "bücher.example": "xn--bcher-kva.example:443",
  };
  for (const [text, site] of Object.entries(sites)) assert.equal(parseSite(text), site);
  const wrong = ["", "*", "*.a.com", "10.0.0.1", "0x7f.1", "[::1]:80", "::1", "a b", "a..b", "a:0", "a:99999", "u@a"];
  for (const text of [...wrong, "ftp://a.com", "-a.com"]) assert.throws(() => parseSite(text), /not a site name/, text);
});
