import assert from "node:assert/strict";
import { join } from "node:path";
import { describeCard } from "../../../src/contract/cards/mod.ts";
import { LIMITS } from "../../../src/contract/mod.ts";
import { cardMarkdown } from "../../../src/surfaces/acp/card-text.ts";
import { cardLines } from "../../../src/surfaces/cli/cards/blocks.ts";
import { exists, tempFolder, writeFiles } from "../../support/files.ts";
import { ALLOW } from "../../support/script.ts";
import { holdpoint, startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";

const useServer = shared(() => startServer());

async function setUp() {
  const { client, env } = await useServer();
  const folder = tempFolder();
  writeFiles(folder.path, { "plan.txt": "one bucket" });
  return {
    ...folder,
    client,
    ask: (...args: string[]) => holdpoint(["ask", "Go?", ...args, "--", "touch", "ran"], env, folder.path),
    filed: () => until("it is filed", async () => (await client.inbox()).items[0]),
  };
}

Deno.test("ask runs nothing if an attached file has changed since", async () => {
  using it = await setUp();
  const asking = it.ask("--attach", "plan.txt");
  const { id } = await it.filed();
  writeFiles(it.path, { "plan.txt": "no buckets" });
  await it.client.resolve(id, ALLOW);
  const { code, stderr } = await asking;
  assert.equal(code, 13);
  assert.match(stderr, /plan.txt is not as it was/);
  assert.ok(!exists(it.path, "ran"));
});

Deno.test("an ask that is run again with its key finds its request, unless the file is another", async () => {
  using it = await setUp();
  const ask = () => it.ask("--attach", "plan.txt", "--key", "k");
  const asking = ask();
  await it.client.resolve((await it.filed()).id, ALLOW);
  assert.equal((await asking).code, 0);
  assert.equal((await ask()).code, 12);
  writeFiles(it.path, { "plan.txt": "no buckets" });
  assert.match((await ask()).stderr, /asks something else/);
});

Deno.test("ask names a file that it cannot attach, and why", async () => {
  using it = await setUp();
  Deno.truncateSync(join(it.path, "plan.txt"), LIMITS.attachmentBytes + 1);
  const faults = {
    "plan.txt": /plan.txt is over the limit of 25 MB/,
    "no": /no does not exist/,
    ".": /folder/,
    "": /empty/,
  };
  for (const [path, fault] of Object.entries(faults)) {
    const { code, stderr } = await it.ask("--attach", path);
    assert.equal(code, 2);
    assert.match(stderr, fault);
  }
});

Deno.test("a terminal and an editor list attachments, and say where to read them", async () => {
  const { client } = await useServer();
  const { id } = await client.upload("a\x1b[2J\n.txt", "text");
  const request = await client.file({ title: "Go?", attachments: [id] });
  await client.withdraw(request.id);
  const card = describeCard(request);
  for (const text of [cardLines(card, { workspace: "/", whole: false }).join("\n"), cardMarkdown(card)]) {
    assert.ok(text.includes(String.raw`"a\u001b[2J\n.txt" (text/plain, 4 bytes)`), text);
    assert.ok(text.includes(`GET /v1/inbox/${request.id}/attachments/${id}`));
  }
});
