/**
 * Installs Holdpoint in each of the documented ways, outside the checkout, and uses the command. It downloads from the
 * npm registry, so it is not among the tests that run by default. CI names it, as you can:
 *
 *     deno test -A --no-check tests/install/install.ts
 */
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { Client } from "../../src/client/mod.ts";
import { VERSION } from "../../src/contract/mod.ts";
import { CHROMIUM, sharedBrowser } from "../support/browser.ts";
import { exists, ROOT, tempFolder, textOf, writeFiles } from "../support/files.ts";
import { findProgram, testNeeding } from "../support/needs.ts";
import { ALLOW, call, calls, say, shell } from "../support/script.ts";
import { cleanEnv, TOKEN } from "../support/server.ts";
import { until } from "../support/wait.ts";
import { checkTypes, useChat, useClient } from "./client.ts";
import { run } from "./run.ts";

const TEST_ONLY = ["@openai/agents", "ai", "axe-core", "fast-check", "playwright-core", "react"];

/** A project of the user's own, with settings that would break Holdpoint if they were read. */
const PROJECT = {
  "deno.json": '{"imports": {"hono": "./absent.ts", "zod": "npm:zod@0.0.0"}, "nodeModulesDir": "manual"}',
  "deno.lock": "not a lock",
  "package.json": '{"type": "commonjs", "dependencies": {"kysely": "0.0.0"}, "workspaces": ["absent/*"]}',
  "node_modules/kysely/package.json": '{"name": "kysely", "version": "0.0.0"}',
  "script.json": JSON.stringify([
    calls(call("search_files", { pattern: "not a lock" }), shell('echo "ran$DENO_NO_PACKAGE_JSON" >> ledger')),
    say("done"),
  ]),
};

function start(command, args, options) {
  const process = new Deno.Command(command, { args, stdin: "piped", stdout: "piped", stderr: "null", ...options })
    .spawn();
  const input = process.stdin.getWriter();
  const started = {
    process,
    stdout: "",
    send: (message) => input.write(new TextEncoder().encode(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)),
    async [Symbol.asyncDispose]() {
      await input.close().catch(() => {});
      await Promise.try(() => process.kill("SIGKILL")).catch(() => {});
      await process.status;
    },
  };
  (async () => {
    for await (const text of process.stdout.pipeThrough(new TextDecoderStream())) started.stdout += text;
  })();
  return started;
}

async function serves(command, options) {
  await using server = start(command, ["serve", "--port", "0", "--scripted", "script.json"], options);
  const [, url] = await until("it listens", () => /listening on (\S+)\n/.exec(server.stdout));
  const page = await (await fetch(url)).text();
  const assets = [...page.matchAll(/"(\.?\/[^"]+\.(?:js|css))"/g)].map(([, path]) => path);
  assert.ok(assets.length > 0, page);
  for (const path of assets) {
    const response = await fetch(new URL(path, url));
    assert.ok((await response.text()) && response.ok, path);
  }
  const client = new Client({ url, token: TOKEN });
  const { id } = await client.createSession({});
  const turn = await client.prompt(id, { prompt: "go" });
  const { open_requests: [request] } = await client.turn(id, turn.id, { wait: 60 });
  await client.resolve(request.id, ALLOW);
  assert.equal((await client.turn(id, turn.id, { wait: 60, until: "ended" })).reply, "done");
  assert.match((await client.messages(id)).items[1].tool_calls[0].result, /deno\.lock/);
  server.process.kill("SIGTERM");
  assert.equal((await server.process.status).code, 0, "the signal reaches the server itself");
}

async function speaksAcp(command, options) {
  await using agent = start(command, ["acp", "--scripted", "script.json"], options);
  const heard = (what, fits) =>
    until(what, () => agent.stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line)).find(fits));
  const ask = async (method, params) => {
    await agent.send({ id: method, method, params });
    return (await heard(`${method} is answered`, ({ id }) => id === method)).result;
  };
  assert.equal((await ask("initialize", { protocolVersion: 1 })).agentInfo.version, VERSION);
  const { sessionId } = await ask("session/new", { cwd: options.cwd, mcpServers: [] });
  const ended = ask("session/prompt", { sessionId, prompt: [{ type: "text", text: "go" }] });
  const { id } = await heard("it asks", ({ method }) => method === "session/request_permission");
  await agent.send({ id, result: { outcome: { outcome: "selected", optionId: "allow" } } });
  assert.equal((await ended).stopReason, "end_turn");
}

async function use(command, env) {
  using folder = tempFolder();
  const cwd = join(folder.path, "project");
  writeFiles(cwd, PROJECT);
  const own = { HOLDPOINT_HOME: join(folder.path, "home"), HOLDPOINT_TOKEN: TOKEN, DENO_NO_PACKAGE_JSON: undefined };
  const options = { cwd, clearEnv: true, env: cleanEnv({ ...env, ...own }) };
  assert.equal(await run(command, ["--version"], options), `${VERSION}\n`);
  await serves(command, options);
  await speaksAcp(command, options);
  const unasked = ["run", "--scripted", "script.json", "--approval-mode", "bypass-approvals", "go"];
  assert.equal(await run(command, unasked, options), "done\n");
  assert.equal(textOf(cwd, "ledger"), "ran\nran\nran\n");
  for (const [name, text] of Object.entries(PROJECT)) assert.equal(textOf(cwd, name), text);
}

function copySource(folder) {
  const source = join(folder, "source");
  cpSync(ROOT, source, { recursive: true, filter: (path) => !/\/(\.git|node_modules)$/.test(path) });
  return source;
}

/** Gives the tarball's path. */
async function pack(source) {
  const name = await run("npm", ["pack", "--silent", "--pack-destination", dirname(source)], { cwd: source });
  return join(dirname(source), name.trim());
}

async function commitAll(source) {
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "-m", "Test"]]) {
    await run("git", args, { cwd: source });
  }
}

testNeeding("npm and git", findProgram("npm") && findProgram("git"))(
  "an installed command works anywhere",
  async (t) => {
    using folder = tempFolder();
    const source = copySource(folder.path);
    assert.equal(JSON.parse(textOf(source, "package.json")).version, VERSION);

    // An empty cache, so that the command has only what it fetches for itself.
    const DENO_DIR = join(folder.path, "cache");
    const npmInstall = async (name, what, ...flags) => {
      const prefix = join(folder.path, name);
      await run("npm", ["install", "--global", "--prefix", prefix, "--no-audit", ...flags, what], { cwd: folder.path });
      assert.ok(exists(prefix, "lib/node_modules/holdpoint/node_modules/deno"));
      return join(prefix, "bin/holdpoint");
    };

    await t.step("from a tarball, with no install scripts, into a folder with a space in its name", async () => {
      await use(await npmInstall("from tarball", await pack(source), "--ignore-scripts"), { DENO_DIR });
      const [registry] = Deno.readDirSync(join(DENO_DIR, "npm"));
      const fetched = (name) => exists(DENO_DIR, "npm", registry.name, name);
      assert.deepEqual(["hono", ...TEST_ONLY].filter(fetched), ["hono"]);
    });

    await t.step("from a git URL", async () => {
      await commitAll(source);
      await use(await npmInstall("from-git", `git+file://${source}`), { DENO_DIR });
    });

    await t.step("linked to a checkout, on a machine with no Deno", async () => {
      const [prefix, PATH] = [join(folder.path, "linked"), join(folder.path, "programs")];
      await run("npm", ["install", "--global", "--prefix", prefix, "--no-audit", source], { cwd: folder.path });
      Deno.mkdirSync(PATH);
      for (const name of ["node", "npx", "sh", "readlink", "dirname"]) {
        Deno.symlinkSync(findProgram(name), join(PATH, name));
      }
      const options = { cwd: folder.path, env: { PATH, DENO_DIR } };
      assert.equal(await run(join(prefix, "bin/holdpoint"), ["--version"], options), `${VERSION}\n`);
    });

    await t.step("with deno install, from a checkout", async () => {
      const documented = /^deno (install -g .*)/m.exec(textOf(ROOT, "docs/deploy.md"))[1].split(" ");
      const root = join(folder.path, "from-deno");
      const env = { DENO_DIR, DENO_INSTALL_ROOT: root, PATH: `${dirname(Deno.execPath())}:${Deno.env.get("PATH")}` };
      await run(Deno.execPath(), documented, {
        cwd: source,
        clearEnv: true,
        env: cleanEnv({ ...env, DENO_NO_PACKAGE_JSON: undefined }),
      });
      await use(join(root, "bin/holdpoint"), env);
    });
  },
);

const openProfile = sharedBrowser();

testNeeding("npm, git and chromium", findProgram("npm") && findProgram("git") && CHROMIUM)(
  "holdpoint/client works, with its types, in Node, Deno and a browser",
  async (t) => {
    using folder = tempFolder();
    const source = copySource(folder.path);
    await t.step("from a tarball", async () => {
      await useClient(join(folder.path, "from-tarball"), await pack(source), openProfile);
    });
    await t.step("from a git URL", async () => {
      await commitAll(source);
      await useClient(join(folder.path, "from-git"), `git+file://${source}`, openProfile);
    });
    await t.step("with types", () => checkTypes(join(folder.path, "from-git")));
    await t.step("with the AI SDK", () => useChat(join(folder.path, "from-git")));
    await t.step("from a tarball of dist/, which brings no Deno", async () => {
      const project = join(folder.path, "client-only");
      await useClient(project, await pack(join(source, "dist")), openProfile);
      assert.deepEqual(["deno", "@deno", "ai", "zod"].filter((name) => exists(project, "node_modules", name)), ["zod"]);
      await checkTypes(project);
      await useChat(project);
    });
  },
);
