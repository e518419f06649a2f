import assert from "node:assert/strict";
import { openDatabase } from "../../src/store/open.ts";
import { exists, ROOT, tempFolder, textOf, writeFiles } from "../support/files.ts";
import { freePort } from "../support/postgres.ts";
import { cleanEnv } from "../support/server.ts";

Deno.test("pg is loaded only for a PostgreSQL URL [long]", async () => {
  using folder = tempFolder();
  const config = JSON.parse(textOf(ROOT, "deno.json"));
  config.imports.pg = "./trap.js";
  writeFiles(folder.path, {
    "deno.json": JSON.stringify(config),
    "deno.lock": textOf(ROOT, "deno.lock"),
    "trap.js": "export default Deno.exit(42);",
  });
  // With no editor on stdin, acp opens the whole runtime and then ends.
  const exitCode = async (db) => {
    const args = ["run", "-A", "--no-check", `--config=${folder.path}/deno.json`, `${ROOT}main.ts`, "acp", "--db", db];
    const options = { args, env: cleanEnv({ HOLDPOINT_HOME: `${folder.path}/home` }), clearEnv: true, stdin: "null" };
    return (await new Deno.Command(Deno.execPath(), options).output()).code;
  };
  assert.equal(await exitCode(`file:${folder.path}/test.db`), 0);
  assert.ok(exists(folder.path, "test.db"));
  assert.equal(await exitCode(`postgres://127.0.0.1:${freePort()}/test`), 42);
});

Deno.test("a libSQL server is sent the auth token, and its refusal is explained", async () => {
  const sent = [];
  await using mock = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    sent.push(request.headers.get("authorization"));
    return new Response(null, { status: 401 });
  });
  const opening = openDatabase(`libsql://127.0.0.1:${mock.addr.port}?tls=0&authToken=the-token`);
  await assert.rejects(opening, /refused the auth token/);
  assert.deepEqual([...new Set(sent)], ["Bearer the-token"]);
});
