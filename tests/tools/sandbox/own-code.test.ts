import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { DENO_DIR, exists, ROOT, tempFolder, textOf } from "../../support/files.ts";
import { findProgram, testNeeding } from "../../support/needs.ts";
import { BYPASS, commands, ran } from "../../support/outside.ts";
import { call, calls, DENY, say } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";

const test = testNeeding("bubblewrap", Boolean(findProgram("bwrap")));
const JOBS = "code/holdpoint/src/tools/files/walk-jobs.ts";

/** The user's home folder. It is the workspace, and holds Holdpoint, Deno, Deno's cache and bubblewrap. */
const sharedHome = shared(tempFolder);
const sharedServer = shared(async () => {
  const user = await sharedHome();
  const at = (path: string) => join(user.path, path);
  for (const name of ["main.ts", "deno.json", "deno.lock", "src", "routes", "migrations"]) {
    cpSync(join(ROOT, name), at(`code/holdpoint/${name}`), { recursive: true });
  }
  cpSync(Deno.execPath(), at("programs/bin/deno"));
  cpSync(Deno.realPathSync(findProgram("bwrap")!), at("other/bwrap"));
  Deno.mkdirSync(at("cache/deno"), { recursive: true });
  Deno.symlinkSync(join(DENO_DIR, "npm"), at("cache/deno/npm"));
  return await startServer({
    config: 'sandbox = "required"',
    program: [at("programs/bin/deno"), "run", "-A", at("code/holdpoint/main.ts")],
    env: { DENO_DIR: at("cache/deno"), PATH: `${at("other")}:${Deno.env.get("PATH")}` },
  });
});

async function setUp() {
  const user = await sharedHome();
  return {
    server: await sharedServer(),
    at: (path: string) => join(user.path, path),
    inside: { workspace: user.path },
  };
}

test("a file tool needs a person to change Holdpoint's own code, whatever the mode [long]", async () => {
  const { server, inside } = await setUp();
  for (const path of [JOBS, "code/holdpoint/deno.json", "code/holdpoint/node_modules/x", "cache/deno/gen/x.js"]) {
    const script = [calls(call("write_file", { path, content: "x" })), say("done")];
    const session = await server.session(script, { ...BYPASS, ...inside });
    const [request] = (await session.prompt()).open_requests;
    assert.match(request?.reason ?? "nobody was asked", /part of Holdpoint itself/, path);
    await session.answer(DENY);
  }
});

test("a file tool may read Holdpoint's own code, and write beside it", async () => {
  const { server, inside } = await setUp();
  const notes = call("write_file", { path: "code/holdpoint/notes.txt", content: "x" });
  const others = await ran(server, [call("read_file", { path: JOBS }), notes], inside);
  assert.deepEqual(others.map(({ status }) => status), ["succeeded", "succeeded"]);
});

test("a command can neither write Holdpoint's own code nor move it aside [long]", async () => {
  const { server, at, inside } = await setUp();
  const original = textOf(ROOT, "src/tools/files/walk-jobs.ts");
  const lines = [
    `echo x > ${JOBS}`,
    "echo x > code/holdpoint/main.ts",
    "touch cache/deno/x",
    "rm programs/bin/deno",
    "rm other/bwrap",
    ...["code/holdpoint/src", "code/holdpoint", "code", "cache", "programs/bin", "other"].map((it) => `mv ${it} moved`),
  ];
  for (const [place, { output }] of (await commands(server, lines, inside)).entries()) {
    assert.match(output, /Read-only file system|busy/, lines[place]);
  }
  const [within] = await commands(server, ["echo x > walk-jobs.ts"], {
    workspace: at("code/holdpoint/src/tools"),
  });
  assert.match(within.output, /Read-only file system/);
  assert.equal(textOf(at(JOBS)), original);
});

test("a command can write the rest of a workspace that holds Holdpoint's own code", async () => {
  const { server, at, inside } = await setUp();
  await commands(server, ["touch code/holdpoint/made cache/made"], inside);
  assert.ok(exists(at("code/holdpoint/made")) && exists(at("cache/made")));
});
