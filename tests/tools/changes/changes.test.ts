import assert from "node:assert/strict";
import { join } from "node:path";
import { LIMITS } from "../../../src/contract/mod.ts";
import { exists, textOf, writeFiles } from "../../support/files.ts";
import { git } from "../../support/git.ts";
import { ALLOW, calls, say, shell } from "../../support/script.ts";
import { TOKEN } from "../../support/server.ts";
import { until } from "../../support/wait.ts";
import { sharedProjects, test, write } from "./project.ts";

const project = sharedProjects({ process: true });

/** Every file under a folder, with its time of change. */
function fingerprint(folder: string) {
  const { stdout } = new Deno.Command("find", { args: [folder, "-printf", "%p %s %C@\n"] }).outputSync();
  return new TextDecoder().decode(stdout);
}

test("what commands and file tools did is listed and put back, and git's own files are not touched", async () => {
  const it = await project({ ".gitignore": "build\n", "a.txt": "one\n", "old/b.txt": "b\n", "run.sh": "x\n" });
  writeFiles(it.root, { "mine.txt": "not committed\n" });
  const gitBefore = fingerprint(it.at(".git"));
  const command = "echo two >a.txt; echo more >>mine.txt; mv old new; chmod +x run.sh; ln -s a.txt link; echo >build";
  await it.turn(shell(command), write("deep/c.txt", "c\n"));
  assert.deepEqual(await it.statuses(), {
    "a.txt": "modified",
    "deep/c.txt": "added",
    "link": "added",
    "mine.txt": "modified",
    "new/b.txt": "added",
    "old/b.txt": "deleted",
    "run.sh": "modified",
  });
  const { items, omitted, ...extent } = await it.changes();
  assert.equal(items[0].diff, "--- a.txt\n+++ a.txt\n@@ -1,1 +1,1 @@\n-one\n+two\n");
  assert.deepEqual(extent, { covers: "commands", note: null, next_cursor: null });
  assert.deepEqual(omitted.map(({ path }) => path), ["build"]);

  assert.equal((await it.revert()).status, 200);
  assert.equal(fingerprint(it.at(".git")), gitBefore);
  assert.equal(git(it.root, "status", "--short"), "?? mine.txt\n");
  assert.equal(it.text("mine.txt"), "not committed\n");
  assert.deepEqual(["new", "deep", "build"].filter((path) => exists(it.at(path))), ["build"]);
  assert.deepEqual(await it.statuses(), {});
});

Deno.test("a repeated revert touches nothing, and the model is told once", async () => {
  const it = await project({ "a.txt": "one\n" }, { repository: false });
  await it.turn(write("a.txt", "two\n"));
  const first = await it.revert();
  writeFiles(it.root, { "a.txt": "two\n" });
  assert.deepEqual((await it.revert()).json, first.json);
  assert.equal(it.text("a.txt"), "two\n");
  assert.equal((await it.session.events("turn_reverted")).length, 1);
  assert.ok((await it.session.settled()).reverted_at);
  await it.turn();
  assert.equal(JSON.stringify(it.model.requests.at(-1)).match(/The user reverted .*?a\.txt/g)?.length, 1);
});

Deno.test("outside a repository only the file tools are covered, and a command copies no file", async () => {
  const it = await project({}, { repository: false });
  await it.turn(shell("echo >by-command"));
  assert.equal(exists(join(it.server.home, "work", it.session.id, "spool", "snapshots", "git")), false);
  assert.equal(exists(it.server.home, "snapshots", "holders", it.session.id), false);
  await it.turn(write("by-tool", `${TOKEN}\n`));
  const page = await it.changes();
  assert.partialDeepStrictEqual(page, { covers: "file_tools", items: [{ path: "by-tool", status: "added" }] });
  assert.equal(page.items.length, 1);
  assert.match(page.items[0].diff, /\+\[redacted\]/);
  assert.match(page.note!, /not in a git repository/);
});

test("a file that has changed since is named, and nothing is touched", async () => {
  const it = await project({ "a.txt": "a\n", "b.txt": "b\n" });
  await it.turn(shell("echo 1 >a.txt; echo 2 >b.txt"));
  writeFiles(it.root, { "b.txt": "mine\n" });
  const before = fingerprint(it.root);
  assert.partialDeepStrictEqual(await it.revert(), { status: 409, json: { code: "changed_since", path: "b.txt" } });
  assert.equal(fingerprint(it.root), before);
});

test("what a person edits while the turn waits is not the turn's change, and is never reverted", async () => {
  const it = await project({ "both.txt": "0\n", "theirs.txt": "0\n" }, { mode: "ask" });
  await it.turn(shell("echo agent1 >>both.txt"), shell("echo agent2 >>both.txt"));
  await it.session.answer(ALLOW);
  assert.equal((await it.revert()).json.code, "turn_active");
  writeFiles(it.root, { "both.txt": "0\nagent1\nperson\n", "theirs.txt": "person\n" });
  await it.session.answer(ALLOW);
  const { items } = await it.changes();
  assert.deepEqual(items.map(({ path }) => path), ["both.txt"]);
  assert.deepEqual(items[0].diff.match(/^\+\w+/gm), ["+agent1", "+agent2"]);
  assert.equal((await it.revert()).json.code, "changed_since");
});

test("turns are listed apart, in pages, and are reverted latest first", async () => {
  const it = await project({ "app/a.txt": "0\n", "other.txt": "0\n" }, { below: "app" });
  const first = await it.turn(shell("echo 1 >a.txt; echo >b.txt"));
  const second = await it.turn(shell("echo 2 >a.txt"));
  assert.deepEqual(await it.statuses(second.id), { "a.txt": "modified" });
  const page = await it.server.client.changes(it.session.id, { limit: 1 });
  assert.match(page.items[0].diff, /-0\n\+2\n$/);
  const rest = await it.server.client.changes(it.session.id, { cursor: page.next_cursor! });
  assert.deepEqual(rest.items.map(({ path }) => path), ["b.txt"]);
  assert.equal((await it.revert(first.id)).status, 409);
  for (const { id } of [second, first]) assert.equal((await it.revert(id)).status, 200);
  assert.equal(git(it.root, "status", "--short"), "");
});

test("nothing that the repository's config, attributes or hooks name is run, and bytes are kept as they are", async () => {
  const it = await project({ ".gitattributes": "* filter=f diff=f text eol=crlf\n", "a.txt": "one\n", "sub/x": "" });
  const ran = it.at(".git/ran");
  git(it.at("sub"), "init", "-q");
  for (const folder of [it.root, it.at("sub")]) {
    for (const key of ["core.fsmonitor", "filter.f.clean", "filter.f.smudge", "diff.f.textconv"]) {
      git(folder, "config", key, `touch ${ran}; cat`);
    }
  }
  writeFiles(it.root, { "a.txt": "one\r\n", ".git/hooks/post-index-change": `#!/bin/sh\ntouch ${ran}\n` });
  Deno.chmodSync(it.at(".git/hooks/post-index-change"), 0o755);
  await it.turn(shell("echo two >a.txt"));
  assert.equal((await it.revert()).status, 200);
  assert.equal(it.text("a.txt"), "one\r\n");
  assert.equal(exists(ran), false);
});

test("a large file, and one that has only stopped being ignored, are named as omitted and left alone", async () => {
  const it = await project({ ".gitignore": ".env\n*.log\n", "kept.log": "tracked\n" });
  writeFiles(it.root, { ".env": "precious\n", "notes.txt": "mine\n" });
  await it.turn(shell(`echo notes.txt >.gitignore; rm kept.log; truncate -s ${LIMITS.snapshotFileBytes + 1} big`));
  assert.deepEqual(await it.statuses(), { ".gitignore": "modified", "kept.log": "deleted" });
  assert.deepEqual((await it.revert()).json.omitted.map(({ path }: { path: string }) => path).sort(), [".env", "big"]);
  assert.equal(it.text(".env"), "precious\n");
  assert.equal(it.text("kept.log"), "tracked\n");
});

test("a revert follows no link that has taken a folder's place", async () => {
  const it = await project({ "app/sub/a.txt": "a\n", "outside/keep": "" }, { below: "app" });
  await it.turn(shell("rm -r sub"));
  Deno.symlinkSync(join(it.root, "outside"), it.at("sub"));
  assert.partialDeepStrictEqual((await it.revert()).json, { code: "changed_since", path: "sub/a.txt" });
  assert.equal(exists(join(it.root, "outside/a.txt")), false);
});

test("a file and a folder that changed places, and a private file, come back as they were", async () => {
  const it = await project({ "was-file": "f\n", "was-folder/a": "a\n", "key": "k\n" });
  Deno.chmodSync(it.at("key"), 0o600);
  await it.turn(shell("rm -r was-file was-folder key; mkdir was-file; echo >was-file/x; ln -s /tmp was-folder"));
  assert.equal((await it.revert()).status, 200);
  assert.equal(git(it.root, "status", "--short"), "");
  assert.equal(Deno.statSync(it.at("key")).mode! & 0o777, 0o600);
});

test("a command that ends while no server runs is recorded, without what a person did afterwards", async () => {
  const it = await project({ "a.txt": "0\n", "b.txt": "0\n" });
  it.model.replies.push(calls(shell("echo up; until [ -e .git/go ]; do sleep 0.02; done; echo 1 >a.txt")), say("done"));
  await it.session.send();
  await it.session.event("tool_output");
  await it.server.stop();
  writeFiles(it.root, { ".git/go": "" });
  const spool = join(it.server.home, "work", it.session.id, "spool");
  const status = join(spool, [...Deno.readDirSync(spool)].find(({ name }) => name.startsWith("run_"))!.name, "status");
  await until("the command ended a while ago", () => textOf(status) && +Deno.statSync(status).mtime! < Date.now() - 50);
  writeFiles(it.root, { "b.txt": "person\n" });
  await it.server.start();
  await it.session.ended();
  assert.deepEqual(await it.statuses(), { "a.txt": "modified" });
});

test("two edits far apart in a file too long to compare count as two lines", async () => {
  const middle = Array.from({ length: 30_000 }, (_, at) => `${at}\n`.padStart(80)).join("");
  const it = await project({ "long.txt": `first\n${middle}last\n` });
  await it.turn(shell("sed -i 's/^first/1st/; s/^last/end/' long.txt"));
  assert.deepEqual((await it.changes()).items[0].lines, { added: 2, removed: 2 });
});
