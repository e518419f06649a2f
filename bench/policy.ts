/** One judgement under 1,000 rules of mixed kinds, and a replay of 100,000 past calls under 50 and under 1,000. */
import { join } from "node:path";
import { sql } from "kysely";
import type { Policy, PolicyQuestion, Rule } from "../src/contract/mod.ts";
import { actOf } from "../src/engine/policy/check.ts";
import { replayPolicy } from "../src/engine/policy/replay.ts";
import { decide } from "../src/policy/decide.ts";
import { openDatabase } from "../src/store/open.ts";
import type { Db } from "../src/store/schema.ts";
import { Store } from "../src/store/store.ts";
import { loadConditions } from "../src/support/conditions/mod.ts";
import { newId } from "../src/support/ids.ts";
import { median, millisecondsOf, repeat } from "./measure.ts";

const PAST_CALLS = 100_000;

function rules(count: number, word: string): Rule[] {
  return Array.from({ length: count }, (_, at) =>
    [
      `run_shell(${word}${at} run *)`,
      `write_file(${word}${at}/)`,
      `web_fetch(*.${word}${at}.example)`,
      `mcp__${word}${at}__get_*`,
      { match: `${word}_order_${at}`, when: `args.amount <= ${at}` },
    ][at % 5]!);
}

function policyWith(count: number): Policy {
  return {
    rules: { allow: rules(count / 2, "allowed"), ask: rules(count / 5, "asked"), deny: rules(count / 5, "denied") },
    approvals: rules(count / 10, "guarded").map((rule) => {
      const { match, when } = typeof rule === "string" ? { match: rule, when: undefined } : rule;
      return { match: [match], when, to: ["finance"], quorum: 2, allow_requester: false };
    }),
    approvers: [],
  };
}

const POLICY = policyWith(1000);

/** Each is tried against every rule for its tool. */
const CALLS: Record<string, PolicyQuestion> = {
  command: { tool: "run_shell", arguments: { command: "npm test -- --watch=false | tail -20" } },
  write: { tool: "write_file", arguments: { path: "/work/app/src/main.ts", content: "x" } },
  fetch: { tool: "web_fetch", arguments: { url: "https://docs.example.org/a" } },
  condition: { tool: "allowed_order_4", arguments: { amount: 40 } },
};

async function judgementMs(call: PolicyQuestion): Promise<number> {
  const act = await actOf(call, "agent");
  const caller = { origin: "agent", token: "admin", person: null, groups: [], on_behalf_of: null } as const;
  const situation = { policy: POLICY, caller: { ...caller, groups: [] }, metadata: {}, now: 0, workspace: "/work/app" };
  const hundred = () => Promise.resolve(Array.from({ length: 100 }, () => decide(act, situation)));
  return median(await repeat(31, () => millisecondsOf(hundred))) / 100;
}

async function fill(db: Db): Promise<void> {
  const calls = Object.values(CALLS);
  const byTurns = (valueOf: (call: PolicyQuestion) => unknown) =>
    sql`case seq % ${calls.length} ${
      sql.join(calls.map((call, at) => sql`when ${at} then ${JSON.stringify(valueOf(call))}`), sql` `)
    } end`;
  await sql`with recursive numbers (seq) as (select 1 union all select seq + 1 from numbers where seq < ${PAST_CALLS})
    insert into audit (seq, at, type, decision, actor, session_id, call_id, tool, arguments, "call")
    select seq, seq * 1000, 'request_closed', 'allow', '{"kind":"user","name":"laptop"}', 'ses_' || (seq / 50),
      'call_' || seq, ${byTurns((call) => call.tool)}, ${byTurns((call) => call.arguments)},
      '{"origin":"agent","token":"laptop","folder":"/work/app","mode":"ask"}'
    from numbers`.execute(db);
}

async function replayed(store: Store, policy: Policy): Promise<object> {
  let [calls, longestStallMs, tickedAt] = [0, 0, performance.now()];
  const ticks = setInterval(() => {
    longestStallMs = Math.max(longestStallMs, performance.now() - tickedAt);
    tickedAt = performance.now();
  }, 1);
  const ms = await millisecondsOf(async () => {
    let cursor: string | undefined;
    do {
      const page = await replayPolicy(store, { policy, cursor });
      calls += page.calls;
      cursor = page.next_cursor ?? undefined;
    } while (cursor);
  });
  clearInterval(ticks);
  return { calls, seconds: ms / 1000, longestStallMs, heapMb: Deno.memoryUsage().heapUsed / 2 ** 20 };
}

export async function policy(): Promise<object> {
  await loadConditions();
  const judgement: Record<string, number> = {};
  for (const [name, call] of Object.entries(CALLS)) judgement[name] = await judgementMs(call);
  const folder = Deno.makeTempDirSync({ prefix: "holdpoint-bench-" });
  const database = await openDatabase(`file:${join(folder, "policy.db")}`);
  try {
    const store = new Store(database, newId);
    await store.write(fill);
    return {
      judgementMs: judgement,
      replay50: await replayed(store, policyWith(50)),
      replay1000: await replayed(store, POLICY),
    };
  } finally {
    await database.close();
    Deno.removeSync(folder, { recursive: true });
  }
}
