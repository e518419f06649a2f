/** A member must not be able to become the server. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { readBytes, writeAtomically } from "../../src/tools/files/file-content.ts";
import { exists, tempFolder, writeFiles } from "../support/files.ts";
import { findProgram, testNeeding } from "../support/needs.ts";
import { mockReceiver } from "../support/receiver.ts";
import { ALLOW, call, calls, say, shell } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { addPerson } from "../support/team.ts";

const privateSite = shared(() => mockReceiver());
const setup = shared(async () => {
  const config = `approvers = ["oncall"]\nprivate_sites = ["${(await privateSite()).url}"]\n`;
  return await startServer({ config, env: { PLAIN_SETTING: "of-the-server" }, files: { "admin.txt": "of-the-admin" } });
});
const testSandboxed = testNeeding("bubblewrap", findProgram("bwrap"));
const testOnLinux = testNeeding("Linux", Deno.build.os === "linux");

/** The results of calls that a member's session makes without asking anybody. */
async function resultsOf(member, ...made) {
  const session = await member.session([calls(...made), say("done")], { approval_mode: "bypass-approvals" });
  assert.equal((await session.prompt()).status, "completed");
  return (await session.calls()).map(({ result }) => result);
}

Deno.test("a member's workspace lies inside their folders, wherever a link leads", async () => {
  const server = await setup();
  const member = await addPerson(server);
  Deno.symlinkSync(server.workspace, join(member.folder, "link"));
  for (const workspace of [server.workspace, "link", "..", "~", "/does-not-exist"]) {
    const { json } = await member.http("POST", "/v1/sessions", { workspace });
    assert.partialDeepStrictEqual(json, { status: 403, field: "workspace" }, workspace);
  }
  assert.equal((await member.client.createSession()).workspace, member.folder);
  assert.equal((await member.client.server()).workspace, member.folder);
});

Deno.test("a member cannot add MCP servers or private sites", async () => {
  const member = await addPerson(await setup());
  const mcp_servers = { own: { command: "true" } };
  const { path } = await member.session();
  const refusals = [
    await member.http("POST", "/v1/sessions", { mcp_servers }),
    await member.http("PATCH", path, { mcp_servers }),
    await member.http("POST", "/v1/sessions", {
      allowed_sites: [`localhost:${new URL((await privateSite()).url).port}`],
    }),
  ];
  assert.deepEqual(refusals.map(({ status }) => status), [403, 403, 403]);
});

Deno.test("a member's session reaches no private site, and installs nothing", async () => {
  const site = await privateSite();
  const [fetched, asked, installed] = await resultsOf(
    await addPerson(await setup()),
    call("web_fetch", { url: site.url }),
    call("request_network_access", { hosts: [`localhost:${new URL(site.url).port}`], reason: "test" }),
    call("request_tool_install", { name: "jq", reason: "test" }),
  );
  assert.match(fetched, /private or loopback/);
  assert.match(asked, /on the server's machine/);
  assert.match(installed, /no tool|unknown tool/i);
  assert.deepEqual(site.received, []);
});

Deno.test("no folder outside a member's own can be granted to their session", async () => {
  const server = await setup();
  const member = await addPerson(server);
  const session = await member.session([calls(call("request_directory", { reason: "test" })), say("done")]);
  const [{ id }] = (await session.prompt()).open_requests;
  Deno.symlinkSync(server.workspace, join(member.folder, "link"));
  for (const path of [server.workspace, "link"]) {
    assert.equal((await member.http("POST", `/v1/inbox/${id}/resolve`, { ...ALLOW, path })).status, 403);
  }
});

Deno.test("a folder that is taken from a member is closed to their sessions", async () => {
  const server = await setup();
  const member = await addPerson(server);
  writeFiles(member.folder, { note: "text" });
  const script = [calls(call("read_file", { path: "note" })), say("done")];
  const session = await member.session(script);
  await server.client.updatePerson(member.name, { folders: [] });
  await session.prompt();
  assert.match((await session.calls())[0].result, /outside the member's folders/);
});

Deno.test("a person's folder overlaps neither the server's own files, the system's, nor another person's", async () => {
  const server = await setup();
  const member = await addPerson(server);
  for (const folder of [server.folder.path, "/usr", join(member.folder, ".."), "relative"]) {
    const { json } = await server.http("POST", "/v1/people", { name: "greedy", folders: [folder] });
    assert.equal(json.field, "folders[0]", folder);
  }
});

Deno.test("an approver gets a request that has no owner, and can allow but not rewrite its command", async () => {
  const server = await setup();
  const [approver, other] = [await addPerson(server, ["oncall"]), await addPerson(server)];
  const [{ id }] = (await (await server.session([calls(shell("true")), say("done")])).prompt()).open_requests;
  assert.deepEqual((await approver.client.inbox()).items.map(({ id }) => id), [id]);
  const resolve = `/v1/inbox/${id}/resolve`;
  assert.equal((await other.http("POST", resolve, ALLOW)).status, 404);
  assert.equal((await approver.http("POST", resolve, { ...ALLOW, arguments: { command: "false" } })).status, 403);
  assert.equal((await approver.http("POST", resolve, ALLOW)).status, 200);
});

Deno.test("an approver can edit a service's own action, but not what an outside asker would do on its machine", async () => {
  const server = await setup();
  const approver = await addPerson(server, ["oncall"]);
  const statusOfEdit = async (request) => {
    const { id } = (await server.http("POST", "/v1/inbox", { title: "Go?", arguments: { a: 1 }, ...request })).json;
    const { status } = await approver.http("POST", `/v1/inbox/${id}/resolve`, { ...ALLOW, arguments: { a: 2 } });
    await server.http("POST", `/v1/inbox/${id}/withdraw`);
    return status;
  };
  assert.deepEqual({
    refund: await statusOfEdit({ tool: "refund_order" }),
    command: await statusOfEdit({ tool: "Bash", detail: { command: "true" } }),
    file: await statusOfEdit({ tool: "Write", detail: { path: "/note" } }),
    hook: await statusOfEdit({ tool: "NotebookEdit", metadata: { agent: "claude-code" } }),
  }, { refund: 200, command: 403, file: 403, hook: 403 });
});

testSandboxed("a member's command sees the system and their folders, and nothing else of the machine", async () => {
  const server = await setup();
  const [member, other] = [await addPerson(server), await addPerson(server)];
  // Anything in a temporary folder is hidden from every command, so the checkout stands for other people's files.
  const hidden = [import.meta.filename, other.folder, server.workspace, join(server.home, "holdpoint.db")];
  const looks = hidden.map((path) => `test -e '${path}' && echo 'sees ${path}';`).join(" ");
  const [result] = await resultsOf(member, shell(`${looks} echo "setting=$PLAIN_SETTING."; touch made && echo wrote`));
  assert.equal(JSON.parse(result).output, "setting=.\nwrote\n");
  assert.ok(exists(member.folder, "made"));
});

testSandboxed("a member's background process is in the jail too", async () => {
  const member = await addPerson(await setup());
  const looks = shell(`test -e '${import.meta.filename}' || echo jailed`, { background: true });
  assert.match((await resultsOf(member, looks))[0], /jailed\\n/);
});

testSandboxed("a member's background processes stop when they lose a folder, or are removed", async () => {
  const server = await setup();
  const serving = async () => {
    const member = await addPerson(server);
    const script = [calls(shell("echo up; sleep 100", { background: true })), say("done")];
    const session = await member.session(script, { approval_mode: "bypass-approvals" });
    await session.prompt();
    return { name: member.name, status: async () => (await server.client.processes(session.id)).items[0].status };
  };
  const [moved, removed] = await Promise.all([serving(), serving()]);
  await server.client.updatePerson(removed.name, { groups: ["sales"] });
  await server.client.updatePerson(moved.name, { folders: [] });
  assert.equal(await moved.status(), "stopped");
  assert.equal(await removed.status(), "running");
  await server.http("DELETE", `/v1/people/${removed.name}`);
  assert.equal(await removed.status(), "stopped");
});

Deno.test("the server runs no git in a member's workspace, and still reverts their file tools", async () => {
  const member = await addPerson(await setup());
  Deno.mkdirSync(join(member.folder, ".git"));
  const script = [calls(call("write_file", { path: "new/note", content: "x" })), say("done")];
  const session = await member.session(script, { approval_mode: "bypass-approvals" });
  const turn = await session.prompt();
  assert.equal((await member.http("GET", `${session.path}/changes`)).json.covers, "file_tools");
  assert.equal((await member.http("POST", `${session.path}/turns/${turn.id}/revert`)).status, 200);
  assert.ok(!exists(member.folder, "new"));
});

Deno.test("without a sandbox, a member's commands do not run, and nor do the server's MCP servers", async () => {
  await using server = await startServer({
    config: 'sandbox = "off"\n[mcp.local]\ncommand = "touch"\nargs = ["started"]\n',
  });
  const member = await addPerson(server);
  assert.match((await resultsOf(member, shell("touch ran")))[0], /only in the sandbox/);
  assert.deepEqual([...Deno.readDirSync(member.folder)], []);
});

testOnLinux("a folder that became a link after its path was checked is neither read nor written through", async () => {
  using folder = tempFolder();
  writeFiles(folder.path, { "secret/file": "secret" });
  Deno.symlinkSync("secret", join(folder.path, "own"));
  await assert.rejects(readBytes(join(folder.path, "own/file")), /became a link/);
  await assert.rejects(
    writeAtomically(join(folder.path, "own/new/file"), new Uint8Array(), "run", () => {}),
    /became a link/,
  );
  assert.ok(!exists(folder.path, "secret/new"));
});
