import assert from "node:assert/strict";
import { join } from "node:path";
import { commandLine } from "../../../src/surfaces/cli/ask/command.ts";
import { requestFrom } from "../../../src/surfaces/cli/ask/request.ts";
import { exists, tempFolder, textOf, writeFiles } from "../../support/files.ts";
import { ALLOW } from "../../support/script.ts";
import { holdpoint, startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { addPerson } from "../../support/team.ts";

const POLICY = `
[rules]
allow = [{ match = "refund_order", when = "args.amount <= 50", outside = true }]
deny = [{ match = "run_shell(git push*)", reason = "Open a pull request." }, "write_file(prices/)"]
`;
const DIFF = "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-one\n+two\n";
const KEEP_ARGUMENTS = ["--", "sh", "-c", 'printf %s "$HOLDPOINT_ARGUMENTS" > ran'];
const refund = (amount: number) => ["--tool", "refund_order", "--arguments", JSON.stringify({ amount })];

const useServer = shared(() => startServer({ config: POLICY }));

async function setUp(files = {}) {
  const server = await useServer();
  const folder = tempFolder();
  writeFiles(folder.path, files);
  return {
    ...folder,
    server,
    client: server.client,
    ask: (...args: string[]) => holdpoint(["ask", "Go?", ...args], server.env, folder.path),
    filed: async () => (await server.client.inbox({ wait: 60 })).items[0],
  };
}

Deno.test("ask runs a command that a rule allows with its arguments, and names the rule", async () => {
  using it = await setUp();
  const { code, stderr } = await it.ask(...refund(20), ...KEEP_ARGUMENTS);
  assert.equal(code, 0, stderr);
  assert.match(stderr, /allowed by the rule .*refund_order/);
  assert.equal(textOf(it.path, "ran"), '{"amount":20}');
});

Deno.test("a rule on a command holds for ask, also behind a shell, and its reason is told", async () => {
  using it = await setUp();
  for (const command of [["git", "push"], ["sh", "-c", "git push"], ["env", "A=it's", "git", "push", "a b"]]) {
    const { code, stderr } = await it.ask("--", ...command);
    assert.equal(code, 10, stderr);
    assert.match(stderr, /denied by the rule .*git push.*Open a pull request/);
  }
});

Deno.test("a program whose name has an equals sign is not shown as a variable", () => {
  assert.equal(commandLine(["A=/b", "ls", "--color=never"]), "'A=/b' ls --color=never");
});

Deno.test("a rule on a path holds for the diff of an ask", async () => {
  using it = await setUp({ "plan.diff": DIFF.replaceAll("a.txt", "prices/a.txt") });
  assert.equal((await it.ask("--diff", "plan.diff")).code, 10);
});

Deno.test("ask waits for the quorum that it names, and whoever it is for cannot allow it", async () => {
  using it = await setUp();
  const [asker, ...others] = await Promise.all(["ops", "ops", "leads"].map((group) => addPerson(it.server, [group])));
  const asking = it.ask("--to", "ops", "--to", "leads", "--quorum", "2", "--for", asker.name, ...refund(20));
  const { id } = await it.filed();
  await assert.rejects(asker.client.resolve(id, ALLOW), { name: "Problem" });
  assert.equal((await others[0].client.resolve(id, ALLOW)).status, "pending");
  await others[1].client.resolve(id, ALLOW);
  assert.partialDeepStrictEqual(await asking, { code: 0, stdout: '{"amount":20}\n' });
});

for (const [what, command] of Object.entries({ command: KEEP_ARGUMENTS, script: [] })) {
  Deno.test(`after an edit, ask stops a ${what} that is not said to read the arguments`, async () => {
    using it = await setUp();
    const asking = it.ask(...refund(90), ...command);
    const { id } = await it.client.resolve((await it.filed()).id, { ...ALLOW, arguments: { amount: 60 } });
    const { code, stdout, stderr } = await asking;
    assert.deepEqual({ code, stdout }, { code: 14, stdout: "" });
    assert.match(stderr, /\{"amount":60\}.*--accept-edits/);
    assert.ok(!exists(it.path, "ran"));
    assert.equal((await it.client.request(id)).status, "cancelled");
  });

  Deno.test(`with --accept-edits, ask hands an edit to its ${what}`, async () => {
    using it = await setUp();
    const asking = it.ask(...refund(90), "--accept-edits", ...command);
    await it.client.resolve((await it.filed()).id, { ...ALLOW, arguments: { amount: 60 } });
    const { code, stdout } = await asking;
    assert.equal(code, 0);
    assert.equal(what === "command" ? textOf(it.path, "ran") : stdout.trim(), '{"amount":60}');
  });
}

Deno.test("ask shows a diff beside the command that applies it", async () => {
  using it = await setUp({ "plan.diff": DIFF, "a.txt": "one\n" });
  const asking = it.ask("--diff", "plan.diff", "--", "git", "apply", "plan.diff");
  const { id, detail } = await it.filed();
  assert.partialDeepStrictEqual(detail, { command: "git apply plan.diff", diff: DIFF });
  await it.client.resolve(id, ALLOW);
  assert.equal((await asking).code, 0);
  assert.equal(textOf(it.path, "a.txt"), "two\n");
});

Deno.test("ask runs nothing if its diff has changed while it waited", async () => {
  using it = await setUp({ "plan.diff": DIFF, "a.txt": "one\n" });
  const asking = it.ask("--diff", "plan.diff", "--", "git", "apply", "plan.diff");
  const { id } = await it.filed();
  writeFiles(it.path, { "plan.diff": DIFF.replace("two", "three") });
  await it.client.resolve(id, ALLOW);
  assert.equal((await asking).code, 13);
  assert.equal(textOf(it.path, "a.txt"), "one\n");
});

Deno.test("a diff that was saved on Windows is read as any other, and a change of line ends stays", async () => {
  using folder = tempFolder();
  const sent = async (content) => {
    writeFiles(folder.path, { diff: content });
    return (await requestFrom(["Go?"], null, { diff: join(folder.path, "diff") })).detail.diff;
  };
  const saved = `\ufeff${DIFF.replaceAll("\n", "\r\n")}`;
  assert.equal(await sent(saved), DIFF);
  assert.equal(await sent(new Uint8Array(Buffer.from(saved, "utf16le"))), DIFF);
  assert.equal(await sent(DIFF.replace("two", "one\r")), DIFF.replace("two", "one\r"));
});

Deno.test("ask refuses flags that cannot be used, and names the fault", async () => {
  using folder = tempFolder();
  writeFiles(folder.path, { empty: "", latin: new Uint8Array([0x2b, 0xe9, 0x0a]), long: "+".repeat(1_000_001) });
  const diff = (name) => ({ diff: join(folder.path, name) });
  const refusals = [
    [{ arguments: "{amount: 1}" }, /--arguments is not JSON/],
    [{ arguments: "" }, /--arguments is not JSON/],
    ...["[1]", "null", "7", "9007199254740993"].map((json) => [{ arguments: json }, /must be a JSON object/]),
    [{ arguments: '{"a": {"id": 9007199254740993}}' }, /a\.id would lose digits.*"9007199254740993"/],
    [{ arguments: '{"a": 1e999}' }, /a would lose digits/],
    [{ arguments: "{}", option: ["a"] }, /--arguments is for a yes/],
    [{ acceptEdits: true }, /needs --arguments/],
    [{ quorum: 2 }, /--quorum needs --to/],
    [{ to: ["ops", ""] }, /--to is empty/],
    [{ for: "" }, /--for is empty/],
    [{ tool: " " }, /--tool is empty/],
    [diff("absent"), /absent does not exist/],
    [diff("."), /cannot be read/],
    [diff("empty"), /empty is empty/],
    [diff("latin"), /not UTF-8/],
    [diff("long"), /over the limit/],
  ];
  for (const [options, message] of refusals) {
    await assert.rejects(requestFrom(["Go?"], null, options), { exitCode: 2, message });
  }
});
