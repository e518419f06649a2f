import assert from "node:assert/strict";
import { sql } from "kysely";
import { MIGRATIONS } from "../../migrations/mod.ts";
import { allPages } from "../../src/client/mod.ts";
import { AuditQuery } from "../../src/contract/mod.ts";
import { listAudit } from "../../src/inbox/audit.ts";
import { deleteOldAudit } from "../../src/store/audit-retention.ts";
import { appendAudit, auditHead } from "../../src/store/audit.ts";
import { ChainCheck } from "../../src/surfaces/cli/audit-chain.ts";
import { tempFolder } from "../support/files.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { addSession, openStore } from "../support/store.ts";

const DAY = 86_400_000;
const dayAt = (day: number) => Date.parse("2026-01-01T00:00:00.007Z") + day * DAY;
const AWKWARD = { "é\0": ["😀", "half \ud83d", "\\ud83d", "'$1\"", 1e21, 0.1], at: null, seq: undefined, 10: 1, 9: 2 };

const entriesOf = (store) => allPages((page) => listAudit(store, AuditQuery.parse(page), null));
const run = (store, ...statements: string[]) =>
  store.write(async (db) => {
    for (const statement of statements) await sql.raw(statement).execute(db);
  });
const trim = (store, day: number, limit = 100) => store.write((db) => deleteOldAudit(db, dayAt(day), 1, limit));

async function writeOn(store, days: number[]) {
  const vote = { type: "vote", decision: "deny", arguments: AWKWARD };
  for (const day of days) await store.write((db) => appendAudit(db, dayAt(day), [vote]));
}

async function faultIn(store) {
  const check = new ChainCheck([await store.read(auditHead)]);
  for (const entry of await entriesOf(store)) check.add(entry);
  return check.finish();
}

const BEHAVIOURS = {
  async "two servers that write at once make one chain"(store, url) {
    await using other = await openStore(url);
    const entries = [{ type: "vote", arguments: AWKWARD }, { type: "prompt_sent", reason: "\udc00" }];
    await Promise.all(Array.from({ length: 20 }, async (_, at) => {
      const writer = at % 2 ? store : other;
      const { id } = await addSession(writer);
      await writer.change(id, (change) => void change.auditEntries.push(...entries));
    }));
    assert.equal((await entriesOf(store)).length, 40);
    assert.equal(await faultIn(store), null);
  },

  async "an entry that SQL changes, removes, puts in or cuts off is found, also after later entries"(store) {
    const copy = "insert into audit (seq, at, stretch, type, hash) select 0, at, stretch, type, hash from audit";
    const cases = [
      ["update audit set decision = 'allow' where seq = 3", { seq: 3, kind: "changed" }],
      ["update audit set decision = 'allow' where seq = 5", { seq: 5, kind: "changed" }],
      ["update audit set actor = 'no JSON' where seq = 2", { seq: 2, kind: "changed" }],
      ["update audit set at = at + 1 where seq = 4", { seq: 4, kind: "changed" }],
      ["delete from audit where seq = 2", { seq: 2, kind: "removed", through: 2 }],
      ["delete from audit where seq <= 2", { seq: 1, kind: "removed", through: 2 }],
      ["delete from audit where seq >= 4", { seq: 4, kind: "removed", through: 5 }],
      [`${copy} where seq = 1`, { seq: 0, kind: "put_in" }],
    ];
    for (const [statement, fault] of cases) {
      await run(store, "delete from audit", "update inbox_head set audit_seq = 0");
      await writeOn(store, [1, 2, 3, 4, 5]);
      await run(store, statement);
      assert.equal((await faultIn(store))?.seq, fault.seq, statement);
      await writeOn(store, [6]);
      assert.deepEqual(await faultIn(store), fault, statement);
    }
  },

  async "retention removes only the start, whatever the clock did, and leaves a log that checks"(store) {
    await writeOn(store, [1, 9000, 2, 3, 20, 4, 21]);
    while (await trim(store, 20.5, 2));
    const left = (await entriesOf(store)).filter(({ type }) => type === "vote");
    assert.deepEqual(left.map(({ seq }) => seq), [5, 6, 7]);
    assert.equal(await faultIn(store), null);
    await trim(store, 30);
    assert.deepEqual((await entriesOf(store)).map(({ type }) => type), ["audit_trimmed"]);
    assert.equal(await faultIn(store), null);
  },

  async "what is removed beside retention is not taken for it"(store) {
    await writeOn(store, [1, 2, 10, 10]);
    await trim(store, 10);
    await run(store, "delete from audit where seq = 3");
    assert.deepEqual(await faultIn(store), { seq: 1, kind: "removed", through: 3 });
  },

  async "retention does not remove an entry whose time was changed to look old"(store) {
    await writeOn(store, [1, 10, 10]);
    await run(store, "update audit set at = 0 where seq = 2");
    await trim(store, 10);
    assert.deepEqual(await faultIn(store), { seq: 2, kind: "changed" });
  },

  async "the migration chains a log in which retention has left gaps"(store) {
    await store.write((db) => appendAudit(db, dayAt(1), Array(450).fill({ type: "vote", arguments: AWKWARD })));
    await run(
      store,
      ...["hash", "request"].map((column) => `alter table audit drop column ${column}`),
      "delete from locks where name = 'audit'",
      "delete from audit where seq in (1, 2, 300, 450)",
      `update audit set reason = '"\\ud83d"', "call" = '{"origin":"agent","metadata":{"pin":1}}' where seq = 3`,
    );
    await store.write(async (db) => (await MIGRATIONS["0029-audit-chain"]()).up(db));
    await writeOn(store, [2]);
    assert.equal(await faultIn(store), null);
    assert.ok((await entriesOf(store))[0].call.salt);
  },
};

for (const [name, behaviour] of Object.entries(BEHAVIOURS)) {
  Deno.test(`in a file, ${name}`, async () => {
    using folder = tempFolder();
    await using store = await openStore(`file:${folder.path}/db`);
    await behaviour(store, `file:${folder.path}/db`);
  });
}

testOnPostgres("in PostgreSQL, the audit chain does all that it does in a file", async () => {
  await using postgres = await startPostgres();
  await using store = await openStore(postgres.url());
  for (const [name, behaviour] of Object.entries(BEHAVIOURS)) {
    await run(store, "delete from audit", "update inbox_head set audit_seq = 0, audit_at = 0");
    await behaviour(store, postgres.url()).catch((cause) => Promise.reject(new Error(name, { cause })));
  }
});
