import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { LIMITS } from "../src/contract/mod.ts";
import { exists, ROOT, textOf } from "./support/files.ts";
import { findProgram, testNeeding } from "./support/needs.ts";
import { calls, shell } from "./support/script.ts";
import { cleanEnv, startServer } from "./support/server.ts";

const WALKTHROUGH = join(ROOT, "examples/walkthrough.sh");

testNeeding("curl and jq", findProgram("curl") && findProgram("jq"))("the curl walk-through runs", async () => {
  await using server = await startServer({ env: { HOLDPOINT_TOKEN: undefined } });
  const env = cleanEnv({ HOLDPOINT_URL: server.url, HOLDPOINT_HOME: server.home });
  const { stdout } = await new Deno.Command("sh", { args: [WALKTHROUGH], env, clearEnv: true }).output();
  assert.match(
    new TextDecoder().decode(stdout),
    /^Which greeting.*\nresolved\n.*Bonjour from Holdpoint.*\nresolved\nThe command ran, once/,
  );
});

Deno.test("the README shows the walk-through as the script has it", () => {
  const script = textOf(WALKTHROUGH);
  assert.ok(textOf(ROOT, "README.md").includes(script.slice(script.indexOf("api() {"))));
});

Deno.test("the sample request is what the server gives, but for its ids, folder and time", async () => {
  const sample = JSON.parse(/```json\n(.*?)```/s.exec(textOf(ROOT, "docs/concepts.md"))![1]);
  await using server = await startServer();
  const session = await server.session([{ text: sample.context.explanation, ...calls(shell("npm test")) }]);
  const [{ id, created_at }] = (await session.prompt(sample.context.task)).open_requests;
  const given = (await server.http("GET", `/v1/inbox/${id}`)).text.replaceAll(/_[0-9a-f]{16,}"/g, '_…"')
    .replaceAll(server.workspace, sample.workspace).replace(created_at, sample.created_at);
  assert.deepEqual(sample, JSON.parse(given));
});

function listedLimits(): Map<string, number> {
  const lines = textOf(ROOT, "docs/limits.md").matchAll(/^- `(\w+)`: ([\d,]*) ?(KB|MB)?/gm);
  const units = { KB: 1 << 10, MB: 1 << 20 };
  return new Map(
    lines.map(([, name, digits, unit]) => [name, Number(digits.replaceAll(",", "")) * (units[unit] ?? 1)]),
  );
}

Deno.test("each limit in docs/limits.md has its value", () => {
  for (const [name, value] of listedLimits()) assert.equal(value, LIMITS[name], name);
});

Deno.test("every limit is in docs/limits.md or has a comment", () => {
  const commented = textOf(ROOT, "src/contract/limits.ts").matchAll(/\*\/\n {2}(\w+):/g).map(([, name]) => name);
  const explained = new Set([...listedLimits().keys(), ...commented]);
  assert.deepEqual(Object.keys(LIMITS).filter((name) => !explained.has(name)), []);
});

Deno.test("every link in the docs leads to a file, and to a heading in it", () => {
  const pages = [
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "bench/README.md",
    ...[...Deno.readDirSync(join(ROOT, "docs"))].map(({ name }) => `docs/${name}`),
  ];
  const slug = (heading) => heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-");
  for (const page of pages.filter((name) => name.endsWith(".md"))) {
    for (const [link, file, anchor] of textOf(ROOT, page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? join(ROOT, dirname(page), file) : join(ROOT, page);
      assert.ok(exists(target), `${page} ${link}`);
      if (anchor) {
        assert.ok(textOf(target).matchAll(/^#+ (.*)/gm).some(([, it]) => slug(it) === anchor), `${page} ${link}`);
      }
    }
  }
});
