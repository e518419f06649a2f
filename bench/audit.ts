/** Pages of an audit log of a million entries, for an admin, a requester and an approver who sees much of it; and `audit verify` of an export of as many. */
import { join } from "node:path";
import { sql } from "kysely";
import { AuditQuery } from "../src/contract/mod.ts";
import { listAudit } from "../src/inbox/audit.ts";
import { openDatabase } from "../src/store/open.ts";
import type { Db } from "../src/store/schema.ts";
import { Store } from "../src/store/store.ts";
import { entryHash, NO_HASH } from "../src/support/audit-hash.ts";
import { newId } from "../src/support/ids.ts";
import { Gauges, median, millisecondsOf, repeat } from "./measure.ts";

const ENTRIES = 1_000_000;
const START = Date.parse("2026-01-01");

/** Five entries for each session, of 1,000 people. Finance reads the three that are about its request. */
async function fill(db: Db): Promise<void> {
  const person = sql.raw("'person' || (seq / 5 % 1000)");
  await sql`with recursive numbers (seq) as (select 1 union all select seq + 1 from numbers where seq < ${ENTRIES})
    insert into audit (seq, at, type, actor, session_id, tool, arguments, actor_key)
    select seq, ${START} + seq * 1000,
      case seq % 5 when 0 then 'session_created' when 1 then 'prompt_sent' when 2 then 'request_opened'
        when 3 then 'vote' else 'request_closed' end,
      '{"kind":"user","name":"laptop","person":"' || ${person} || '"}', 'ses_' || (seq / 5),
      '"refund_order"', '{"order":"A17","usd":240}', 'actor:"laptop"'
    from numbers`.execute(db);
  const keys = [
    sql`select 'actor:"' || ${person} || '"', seq from audit`,
    sql`select 'reader:"' || ${person} || '"', seq from audit`,
    sql`select 'reader:"finance"', seq from audit where seq % 5 >= 2`,
  ];
  for (const rows of keys) await sql`insert into audit_keys (key, seq) ${rows}`.execute(db);
}

const READERS = { admin: null, requester: ["person7", "support"], approver: ["person8", "finance"] };
const FILTERS = {
  none: {},
  newest: { order: "desc" },
  time: { since: "2026-01-06", until: "2026-01-09" },
  actor: { actor: "person7" },
  session: { session_id: "ses_100007" },
  type: { type: "vote" },
  seldomMet: { type: "prompt_sent", actor: "laptop" },
};

/** The entries of `fill`, chained, as `holdpoint audit --json` writes them. */
async function writeExport(store: Store, path: string): Promise<void> {
  const { items } = await listAudit(store, AuditQuery.parse({ limit: 1000 }), null);
  let previous = NO_HASH;
  for (let done = 0; done < ENTRIES; done += items.length) {
    const lines = items.map(({ hash: _hash, ...item }) => {
      const entry = { ...item, seq: done + item.seq };
      previous = entryHash(previous, entry);
      return JSON.stringify({ ...entry, hash: previous });
    });
    Deno.writeTextFileSync(path, `${done === 0 ? "[" : ","}\n${lines.join(",\n")}`, { append: true });
  }
  Deno.writeTextFileSync(path, "\n]\n", { append: true });
}

/** Memory is read at each line of progress. */
async function verify(path: string): Promise<Record<string, number>> {
  const args = ["run", "-A", "--no-check", join(import.meta.dirname!, "../main.ts"), "audit", "verify", path];
  const began = performance.now();
  const child = new Deno.Command(Deno.execPath(), { args, stdout: "null", stderr: "piped" }).spawn();
  const memory: number[] = [];
  for await (const _line of child.stderr) memory.push(new Gauges(child.pid).residentMb());
  if (!(await child.status).success) throw new Error("The export did not verify.");
  return { seconds: (performance.now() - began) / 1000, firstMb: memory[0]!, mostMb: Math.max(...memory) };
}

/** The median milliseconds to read a page of 100 and encode it, without HTTP. */
export async function audit(): Promise<object> {
  const folder = Deno.makeTempDirSync({ prefix: "holdpoint-bench-" });
  const database = await openDatabase(`file:${join(folder, "audit.db")}`);
  try {
    const store = new Store(database, newId);
    await store.write(fill);
    const results: Record<string, Record<string, number>> = {};
    for (const [reader, names] of Object.entries(READERS)) {
      const times: Record<string, number> = results[reader] = {};
      for (const [name, filters] of Object.entries(FILTERS)) {
        const page = () => listAudit(store, AuditQuery.parse(filters), names).then(JSON.stringify);
        times[name] = median(await repeat(15, () => millisecondsOf(page)));
      }
    }
    await writeExport(store, join(folder, "audit.json"));
    return { ...results, verify: await verify(join(folder, "audit.json")) };
  } finally {
    await database.close();
    Deno.removeSync(folder, { recursive: true });
  }
}
