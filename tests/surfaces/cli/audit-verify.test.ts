import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { sql } from "kysely";
import { entryHash, NO_HASH } from "../../../src/support/audit-hash.ts";
import { sha256 } from "../../../src/support/ids.ts";
import { addMember } from "../../support/members.ts";
import { ALLOW } from "../../support/script.ts";
import { holdpoint, startServer } from "../../support/server.ts";
import { sharedServer } from "../../support/shared-server.ts";
import { openStore } from "../../support/store.ts";
import { until } from "../../support/wait.ts";

const setup = sharedServer();
const audit = (server, ...args: string[]) => holdpoint(["audit", ...args, "--server", server.url], server.env);
const REFUND = {
  title: 'Refund {"€240"} 😀?',
  body: "The parcel was lost.",
  detail: { command: "./refund A17", cwd: "/srv/shop", diff: "+refunded\n".repeat(9000) },
  metadata: { pin: "1234" },
  to: ["finance"],
  quorum: 2,
};

let made;
/** A log in which two people have allowed a refund. */
function refunded() {
  return made ??= (async () => {
    const { server } = await setup();
    const voters = [await addMember(server, ["finance"]), await addMember(server, ["finance"])];
    const { id } = await server.client.file(REFUND);
    for (const voter of voters) await voter.resolve(id, ALLOW);
    // The export is longer than one read of its file.
    for (let count = 0; count < 12; count++) {
      await server.client.file({ title: "More", arguments: { a: '\\"}'.repeat(750) } });
    }
    const [text, head] = [(await audit(server, "--json")).stdout, (await audit(server, "head")).stdout.trim()];
    const path = join(server.folder.path, "audit.json");
    const verify = (content: string | Uint8Array, ...args: string[]) => {
      Deno.writeFileSync(path, Buffer.from(content));
      return holdpoint(["audit", "verify", path, ...args]);
    };
    return { server, voters, text, head, verify, entries: JSON.parse(text) };
  })();
}

Deno.test("the closing entry holds what was approved, and names every voter", async () => {
  const { entries, voters } = await refunded();
  assert.partialDeepStrictEqual(entries.find(({ type }) => type === "request_closed").request, {
    title: REFUND.title,
    command: "./refund A17",
    folder: "/srv/shop",
    body_sha256: sha256(REFUND.body),
    diff_sha256: sha256(REFUND.detail.diff),
    quorum: 2,
    votes: voters.map(({ name }) => ({ by: { person: name }, decision: "allow" })),
  });
});

Deno.test("the recipe in the docs gives the same head, with none of our code", async () => {
  const { text, head } = await refunded();
  const [, script] = /```js\n(.*?)```/s.exec(
    Deno.readTextFileSync(new URL("../../../docs/audit.md", import.meta.url)),
  )!;
  assert.equal(execFileSync(Deno.execPath(), ["eval", script], { input: text, encoding: "utf8" }).trim(), head);
});

Deno.test("an export checks with no server, however it was saved", async () => {
  const { text, head, verify, entries } = await refunded();
  const windows = `\ufeff${text.replaceAll("\n", "\r\n")}`;
  const lines = entries.map((entry) => JSON.stringify(entry)).join("\n");
  for (const saved of [text, windows, Buffer.from(windows, "utf16le"), JSON.stringify(entries, null, 2), lines]) {
    const { code, stdout } = await verify(saved, "--head", head);
    assert.equal(code, 0, stdout);
    assert.ok(stdout.startsWith(`The log is intact: ${entries.length} entries, with the head ${head}\n`));
  }
});

Deno.test("in an export, the first entry that was changed, removed, put in or cut off is named", async () => {
  const { text, head, verify, entries } = await refunded();
  const vote = entries.find(({ type }) => type === "vote");
  const changed = entries.with(vote.seq - 1, { ...vote, decision: "deny" });
  let previous = NO_HASH;
  const rewritten = changed.map(({ hash: _, ...entry }) => ({ ...entry, hash: previous = entryHash(previous, entry) }));
  const cases = [
    [changed, `Entry ${vote.seq} was changed`],
    [changed.toSpliced(1, 2), "Entries 2 to 3 were removed"],
    [entries.slice(1), "Entry 1 was removed, and not by retention. An export that was made with a filter"],
    [entries.toSpliced(vote.seq, 0, vote), `Entry ${vote.seq} was put in`],
    [entries.slice(0, -1), `Entry ${entries.length} was removed from the end`],
    [rewritten, `Entry ${entries.length} does not have the head's hash`],
    [text.slice(0, -50), `Entry ${entries.length} cannot be read`],
  ];
  for (const [content, message] of cases) {
    const { code, stdout } = await verify(Array.isArray(content) ? JSON.stringify(content) : content, "--head", head);
    assert.deepEqual([code, stdout.slice(0, message.length)], [1, message]);
  }
});

Deno.test("what cannot be checked is not called tampering, and says what to do", async () => {
  const { server, text, verify, voters } = await refunded();
  const seenByMember = await voters[0].audit({ type: "request_closed" });
  const cases = [
    [[(await audit(server, "--csv")).stdout], /not JSON\. CSV.*audit --json/],
    [[""], /is empty/],
    [['{"items":[]}'], /no list of audit entries/],
    [[JSON.stringify(seenByMember)], /a member's view/],
    [[text, "--head", "7"], /must be SEQ:HASH/],
  ];
  for (const [args, message] of cases) {
    const { code, stderr } = await verify(...args);
    assert.match(stderr, message);
    assert.equal(code, 2);
  }
});

Deno.test("a member is shown an entry's hash, and cannot guess its metadata from that", async () => {
  const { entries, voters } = await refunded();
  const [{ hash, call: { withheld, ...call }, ...entry }] = await voters[0].audit({ type: "request_closed" });
  assert.deepEqual([hash, withheld, call.metadata, call.salt], [
    entries[entry.seq - 1].hash,
    true,
    undefined,
    undefined,
  ]);
  const guess = { ...entry, call: { ...call, metadata: REFUND.metadata } };
  assert.notEqual(entryHash(entries[entry.seq - 2].hash, guess), hash);
});

Deno.test("the server logs its head, and its log checks until SQL changes a decision or cuts it", async () => {
  await using server = await startServer();
  await server.client.resolve((await server.client.file({ title: "Pay?" })).id, { decision: "deny" });
  const head = (await audit(server, "head")).stdout.trim();
  await server.reopen();
  await until("the head is logged", () => server.stderr.includes(`"message":"audit head","head":"${head}"`));
  assert.equal((await audit(server, "verify", "--head", head)).code, 0);

  await using store = await openStore(`file:${join(server.home, "holdpoint.db")}`);
  const cases = [
    [sql`update audit set decision = 'allow' where seq = 2`, { seq: 2, kind: "changed" }],
    [sql`delete from audit where seq = 2`, { seq: 2, kind: "cut_short", through: 2 }],
  ];
  for (const [statement, fault] of cases) {
    await store.write((db) => statement.execute(db));
    const { code, stdout } = await audit(server, "verify", "--json");
    assert.deepEqual([code, JSON.parse(stdout).fault], [1, fault]);
  }
});
