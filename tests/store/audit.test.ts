import assert from "node:assert/strict";
import { allPages } from "../../src/client/mod.ts";
import { AuditQuery, LIMITS } from "../../src/contract/mod.ts";
import { pageAudit } from "../../src/store/audit-search.ts";
import { appendAudit } from "../../src/store/audit.ts";
import { tempFolder } from "../support/files.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { seeded } from "../support/random.ts";
import { openStore } from "../support/store.ts";

const START = Date.parse("2026-01-01");
const PER_COMMIT = 250;

/** Enough entries that a search has to stop and go on. Some conditions are common, and some never meet. */
async function fill(store) {
  const random = seeded(1);
  const all = [];
  for (let at = START; all.length < 6 * LIMITS.auditScanEntries; at += 1000) {
    const entries = Array.from({ length: PER_COMMIT }, () => {
      const isVote = random.chance(0.5);
      return {
        type: isVote ? "vote" : "prompt_sent",
        actor: { kind: "user", name: random.pick(["laptop", "pho\0ne"]), person: isVote ? "fay" : "ana" },
        session_id: `ses_${random.below(3)}`,
        readers: random.chance(0.01) ? ["legal"] : [],
      };
    });
    await store.write((db) => appendAudit(db, at, entries));
    for (const entry of entries) all.push({ ...entry, at, seq: all.length + 1 });
  }
  return all;
}

function matches({ type, actor, session_id, at, readers }, query, names) {
  return (query.type ?? type) === type && (query.session_id ?? session_id) === session_id &&
    (!query.actor || [actor.name, actor.person].includes(query.actor)) &&
    !(at < Date.parse(query.since)) && !(at >= Date.parse(query.until)) &&
    (!names || [actor.person, ...readers].some((name) => names.includes(name)));
}

const SEARCHES = [
  [{}, null],
  [{ since: "2026-01-01T00:00:03Z", until: "2026-01-01T00:00:05Z" }, null],
  [{ until: "2025-01-01" }, null],
  [{ actor: "pho\0ne", session_id: "ses_1", type: "vote" }, null],
  [{ type: "prompt_sent" }, ["fay"]],
  [{ type: "prompt_sent" }, ["fay", "legal"]],
  [{ actor: "ana", since: "2026-01-01T00:00:09Z" }, ["cfo", "legal"]],
];

async function compareSearches(url: string) {
  await using store = await openStore(url);
  const all = await fill(store);
  for (const [filters, names] of SEARCHES) {
    const expected = all.filter((entry) => matches(entry, filters, names)).map(({ seq }) => seq);
    for (const order of ["asc", "desc"]) {
      const found = await allPages((page) =>
        store.read((db) => pageAudit(db, AuditQuery.parse({ ...filters, ...page, order }), names))
      );
      const message = JSON.stringify({ filters, names, order });
      assert.deepEqual(found.map(({ seq }) => seq), order === "asc" ? expected : expected.toReversed(), message);
    }
  }
}

Deno.test("in a file, the pages of a search hold each matching entry once", async () => {
  using folder = tempFolder();
  await compareSearches(`file:${folder.path}/db`);
});

testOnPostgres("in PostgreSQL, the pages of a search hold each matching entry once [long]", async () => {
  await using postgres = await startPostgres();
  await compareSearches(postgres.url());
});
