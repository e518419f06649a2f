import assert from "node:assert/strict";
import { layoutFaults } from "../../.ci/layers.ts";
import { ROOT, tempFolder, textOf, writeFiles } from "../support/files.ts";

/** A small project with the real table of layers, which keeps every rule until `files` are added to it. */
function project(files) {
  const folder = tempFolder();
  writeFiles(folder.path, {
    "docs/architecture.md": textOf(ROOT, "docs/architecture.md"),
    "routes/mod.ts": 'import "../src/store/store.ts";',
    "migrations/mod.ts": 'import "kysely";',
    "src/store/store.ts": 'import "kysely"; import "../../migrations/mod.ts"; db.selectFrom("sessions");',
    "src/server/serve.ts": 'import "../../routes/mod.ts";',
    "src/client/mod.ts": "",
    "src/surfaces/cli/program.ts": 'import "../../client/mod.ts"; await import("../../server/serve.ts");',
    ...files,
  });
  return folder;
}

async function faultsWith(files) {
  using folder = project(files);
  return await layoutFaults(folder.path);
}

Deno.test("a project that keeps the rules has no faults", async () => {
  assert.deepEqual(await faultsWith({}), []);
});

Deno.test("src may have sixteen folders, and not seventeen", async () => {
  const withFolders = (count) =>
    faultsWith(Object.fromEntries(Array.from({ length: count - 4 }, (_, at) => [`src/more${at}/notes.txt`, ""])));
  assert.deepEqual(await withFolders(16), []);
  assert.deepEqual(await withFolders(17), ["src has 17 folders, and may have 16"]);
});

Deno.test("source must be in a folder of the table, and import from no other", async () => {
  assert.deepEqual(await faultsWith({ "src/extra/a.ts": "", "src/http/a.ts": 'import "../../tests/a.ts";' }), [
    "src/extra/a.ts: its folder is not in the table of layers",
    "src/http/a.ts imports tests/a.ts: tests is not in the table of layers",
  ]);
});

Deno.test("a folder may not import from a row above it", async () => {
  assert.deepEqual(await faultsWith({ "src/http/a.ts": 'export * from "../../routes/mod.ts";' }), [
    "src/http/a.ts imports routes/mod.ts: routes is not below http",
  ]);
});

Deno.test("folders on one row may not import each other", async () => {
  const files = {
    "src/config/a.ts": 'import "../client/mod.ts";',
    "migrations/a.ts": 'import "../src/store/store.ts";',
  };
  assert.deepEqual(await faultsWith(files), [
    "migrations/a.ts imports src/store/store.ts: store is not below migrations",
    "src/config/a.ts imports src/client/mod.ts: client is not below config",
  ]);
});

Deno.test("a surface may import nothing of the server but its entry points", async () => {
  const files = {
    "src/server/retention.ts": "",
    "src/surfaces/acp/a.ts": 'import type { Store } from "../../store/store.ts"; import("../../server/retention.ts");',
  };
  assert.deepEqual(await faultsWith(files), [
    "src/surfaces/acp/a.ts imports src/store/store.ts: surfaces must reach store through the API",
    "src/surfaces/acp/a.ts imports src/server/retention.ts: surfaces must reach server through the API",
  ]);
});

Deno.test("SQL outside the store is found by its imports and by its queries", async () => {
  const files = {
    "routes/a.ts": 'db.deleteFrom("sessions");',
    "src/inbox/a.ts": 'import "@libsql/client/node"; import "picomatch";',
  };
  assert.deepEqual(await faultsWith(files), [
    "routes/a.ts builds a query: SQL belongs in store",
    "src/inbox/a.ts imports @libsql/client/node: SQL belongs in store",
  ]);
});

const WAYS_TO_IMPORT = {
  "a plain import": ["c.ts", 'import "./a.ts";'],
  "a type-only import": ["c.ts", 'import type { A } from "./a.ts";'],
  "an import inside a type": ["c.ts", 'export type C = import("./a.ts").A;'],
  "a dynamic import": ["c.ts", "export const load = () => import(\n'./a.ts');"],
  "a JSDoc import": ["c.js", '/** @import { A } from "./a.ts" */\nexport {};'],
};

for (const [way, [name, text]] of Object.entries(WAYS_TO_IMPORT)) {
  Deno.test(`a loop that is closed by ${way} is given once, as a path`, async () => {
    const files = {
      "src/tools/a.ts": 'import "./b.ts";',
      "src/tools/b.ts": `import "./${name}";`,
      [`src/tools/${name}`]: text,
    };
    assert.deepEqual(await faultsWith(files), [
      `import loop: src/tools/a.ts -> src/tools/b.ts -> src/tools/${name} -> src/tools/a.ts`,
    ]);
  });
}

Deno.test("an import in a comment or a string is not one", async () => {
  const text = `// import "./a.ts";\nexport const example = 'import "../server/serve.ts"';`;
  assert.deepEqual(await faultsWith({ "src/tools/a.ts": text }), []);
});

Deno.test("a file that cannot be parsed fails the check", async () => {
  await assert.rejects(faultsWith({ "src/tools/a.ts": "import {{" }), /tools\/a\.ts/);
});

Deno.test("the command prints each fault and fails", async () => {
  using folder = project({ "src/tools/a.ts": 'import "./a.ts";' });
  const args = ["run", "-A", "--no-config", `${ROOT}.ci/layers.ts`];
  const { code, stderr } = await new Deno.Command(Deno.execPath(), { args, cwd: folder.path }).output();
  assert.equal(code, 1);
  assert.equal(new TextDecoder().decode(stderr), "import loop: src/tools/a.ts -> src/tools/a.ts\n");
});
