// deno-lint-ignore-file no-explicit-any
import { setImmediate } from "node:timers/promises";
import { join } from "node:path";
import { Config } from "../../src/config/schema.ts";
import { describeHost } from "../../src/server/host.ts";
import { LibsqlDatabase } from "../../src/store/drivers/libsql.ts";
import { sentBody } from "../../src/store/event-body.ts";
import { openDatabase } from "../../src/store/open.ts";
import { asSession, isThread, splitColumns } from "../../src/store/sessions.ts";
import { readLine } from "../../src/support/commands/read-line.ts";
import { loadConditions } from "../../src/support/conditions/mod.ts";
import { letOthersRun } from "../../src/support/pace.ts";
import { exists } from "../support/files.ts";
import { type Random, seeded } from "../support/random.ts";
import { check, Facts, type Tables } from "./checkers.ts";
import { type Fault, Process } from "./process.ts";
import { Timeline } from "./timeline.ts";
import { compiled } from "../../src/store/compiled.ts";

const MOST_STEPS = 50_000;

/** What the checkers are shown of each table. */
const READ = {
  sessions: compiled((db) =>
    db.selectFrom("logs").leftJoin("sessions", "sessions.id", "logs.id").selectAll(["sessions", "logs"])
  ),
  events: compiled((db, id: string, after: number) =>
    db.selectFrom("events").selectAll().where("session_id", "=", id).where("seq", ">", after).orderBy("seq")
  ),
  audit: compiled((db) => db.selectFrom("audit").select(["seq", "type", "request_id"]).orderBy("seq")),
  timers: compiled((db) => db.selectFrom("timers").selectAll().orderBy("subject_id")),
  dispatches: compiled((db) =>
    db.selectFrom("calls").select(["session_id", "id as call_id", "claimant", "offered_at", "lease_until"]).where(
      "claim",
      "is not",
      null,
    ).where("turn_id", "!=", "").orderBy("session_id").orderBy("id")
  ),
  tokens: compiled((db) => db.selectFrom("tokens").select("id").orderBy("id")),
  people: compiled((db) => db.selectFrom("people").select(["id", "name", "groups"]).orderBy("id")),
  turns: compiled((db) =>
    db.selectFrom("turns").select(["id", "session_id", "status", "reply_position", "error", "prompt", "prompted_by"])
      .orderBy(
        "position",
      )
  ),
  calls: compiled((db) =>
    db.selectFrom("calls").where("turn_id", "!=", "").orderBy("message_position").orderBy("position")
      .select(["id", "session_id", "turn_id", "message_position", "name", "arguments"])
      .select(["status", "request_id", "result", "run"])
  ),
  gatewayCalls: compiled((db) =>
    db.selectFrom("calls").where("gateway", "is not", null).orderBy("id")
      .select(["id", "arguments", "status", "request_id", "result", "run", "gateway", "repeats", "lane", "runner"])
  ),
  requests: compiled((db) =>
    db.selectFrom("requests").orderBy("position")
      .select((eb) =>
        eb.selectFrom("calls").select("claimant").whereRef("calls.id", "=", "requests.id").as("claimant_hash")
      )
      .select(["origin", "outcome", "claimed_at", "closed_at", "valid_ms", "voided", "resolved_by"])
      .select(["id", "session_id", "tool_call_id", "kind", "status", "arguments", "answer", "expires_at"])
      .select(["turn_id", "routing", "votes", "offer", "tool"])
  ),
};

/** Migrating takes as long as a short run, so it is done once. */
let emptyDatabase: Promise<Uint8Array> | undefined;

async function migratedFile(folder: string) {
  const path = join(folder, "empty");
  await (await openDatabase(path)).close();
  return Deno.readFileSync(path);
}

/** One simulated run: processes on a real database, checked after every commit. All of it follows from the seed. */
export class World {
  readonly random: Random;
  readonly timeline = new Timeline();
  readonly facts = new Facts();
  readonly spools = new Map<string, { claimed?: boolean; endsAt?: number; lost?: boolean }>();
  readonly processes: Process[] = [];
  // Memory-backed where there is such a place: the simulation's crashes never lose what was committed.
  readonly #folder = Deno.makeTempDirSync({
    prefix: "holdpoint-sim-",
    dir: exists("/dev/shm") ? "/dev/shm" : undefined,
  });
  readonly database = new LibsqlDatabase({ path: join(this.#folder, "db") }, { now: () => this.timeline.now } as any);
  readonly host = describeHost({ home: "/simulated", databasePath: "/simulated/db", workspace: "/" });
  readonly config: Config;
  /** What a process reads when it starts or reloads. */
  policyFile: any;
  tables: Tables = {
    sessions: [],
    turns: [],
    calls: [],
    gatewayCalls: [],
    requests: [],
    audit: [],
    events: [],
    timers: [],
    dispatches: [],
    tokens: [],
    people: [],
  };
  commits = 0;
  crashes = 0;
  #ids = 0;
  #failure: Error | undefined;
  readonly #realNow = performance.now;

  // What a scenario may set.
  faults = false;
  deathsShow = true;
  /** Whether a change is worked out with no lock held, as it is on PostgreSQL. */
  inOneRoundTrip = false;
  /** Whether the model is offered its tools by name, which lets its calls be judged in the commit of their reply. */
  judgesWithReply = false;
  nextReply: (request: any) => any = () => ({ text: "done" });
  nextFault: (process: Process) => Fault | undefined = () => undefined;
  afterCommit = () => {};
  recoverSend: any;

  constructor(seed: number, config = {}) {
    this.random = seeded(seed);
    this.policyFile = this.config = Config.parse(config);
  }

  readonly newId = (prefix: string) => `${prefix}_${(++this.#ids).toString(16).padStart(6, "0")}`;

  async start(processes: number) {
    // A library that is loaded at its first use would take real time in the first run of a process, and in no other.
    await Promise.all([readLine("true"), loadConditions()]);
    // Work that has taken long by the real clock rests on a real timer, while simulated time would run on. A pause of
    // the machine would then change the order of events, so that clock stands still, and an earlier rest is waited out.
    const at = performance.now();
    performance.now = () => at;
    await letOthersRun();
    Deno.writeFileSync(join(this.#folder, "db"), await (emptyDatabase ??= migratedFile(this.#folder)));
    while (this.processes.length < processes) this.processes.push(new Process(this));
  }

  crash(process: Process) {
    if (process.dead) return;
    process.dead = true;
    this.crashes++;
    const restart = () => this.processes[this.processes.indexOf(process)] = new Process(this);
    this.timeline.after(this.random.pick([5, 300, 3000]), restart);
  }

  commandIsRunning(runId: string) {
    const spool = this.spools.get(runId);
    return !spool?.lost && this.timeline.now < (spool?.endsAt ?? 0);
  }

  fail(error: Error) {
    this.#failure ??= error;
  }

  async committed(by: Process) {
    const before = this.tables;
    this.tables = await this.database.read(async (db) => {
      const sessions = (await READ.sessions(db)).map((row) => isThread(row) ? asSession(splitColumns(row)[0]) : row);
      const events = [...before.events];
      for (const { id, last_seq } of sessions) {
        const known = before.sessions.find((it) => it.id === id)?.last_seq ?? 0;
        if (last_seq !== known) {
          events.push(...(await READ.events(db, id, known)).map((row) => JSON.parse(sentBody(row, row.body))));
        }
      }
      return {
        sessions,
        events,
        audit: await READ.audit(db),
        timers: await READ.timers(db),
        dispatches: await READ.dispatches(db),
        tokens: await READ.tokens(db),
        people: this.facts.hasTeam ? await READ.people(db) : [],
        turns: await READ.turns(db),
        calls: await READ.calls(db),
        gatewayCalls: this.config.mcp.shop ? await READ.gatewayCalls(db) : [],
        requests: await READ.requests(db),
      };
    });
    this.commits++;
    this.check(before, by.id, by.policies);
    for (const process of this.processes) if (process !== by) process.tell();
    this.afterCommit();
  }

  check(before = this.tables, by = "", policies = []) {
    try {
      check({ before, after: this.tables, facts: this.facts, by, policies, now: this.timeline.now });
    } catch (error) {
      this.fail(error as Error);
    }
  }

  /** Lets things happen until `done`. Throws the first broken promise. */
  async runUntil(what: string, done: () => unknown) {
    for (let steps = 0; !this.#failure && !done(); steps++) {
      if (steps > MOST_STEPS || !await this.timeline.step()) {
        this.fail(new Error(`Broken: nothing accepted is stranded. It never came about that ${what}.`));
      }
    }
    this.check();
    if (this.#failure) throw this.#failure;
  }

  /** Lets things happen until `work` is done, and gives its result. */
  async run<T>(work: Promise<T>) {
    let settled = false;
    work.finally(() => settled = true).catch(() => {});
    await setImmediate(); // Until it has asked the database, nothing is on the timeline.
    await this.runUntil("a client got its reply", () => settled);
    return await work;
  }

  async [Symbol.asyncDispose]() {
    performance.now = this.#realNow;
    await this.database.close();
    Deno.removeSync(this.#folder, { recursive: true });
  }
}
