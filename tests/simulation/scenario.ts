// deno-lint-ignore-file no-explicit-any
import { Audience } from "../../src/http/audience.ts";
import { sessionFeed } from "../../src/http/streams/feeds.ts";
import { resolveRequest } from "../../src/inbox/resolve.ts";
import { createSession } from "../../src/engine/sessions/create.ts";
import { finishDepartures } from "../../src/engine/sessions/departures.ts";
import { askToCancel, sendPrompt } from "../../src/engine/sessions/turns.ts";
import { deleteToken, insertToken } from "../../src/store/tokens.ts";
import { sleep } from "../../src/support/clock.ts";
import { sha256 } from "../../src/support/ids.ts";
import { call } from "../support/script.ts";
import { askAtRandom, FILER } from "./askers.ts";
import type { Fault, Process } from "./process.ts";
import { ANA, changePeople, changePolicyFile, formTeam, isDenyRuleDue, randomVoter, reassignAtRandom } from "./team.ts";
import { startWorker } from "./workers.ts";
import { World } from "./world.ts";

export const FAULTS: Fault[] = [
  "crash before",
  "crash after",
  "crash after",
  "fail before",
  "fail after",
  "stop after",
];
const PROMPTER = { kind: "user", name: "prompter", id: "tok_prompter" } as const;
const AS_ADMIN = new Audience(null as any, { scope: "admin", person: null } as any);
const PERSON = { by: { kind: "user", name: "admin" }, surface: "api" } as const;

function randomReply({ random, faults }: World, { history }: any) {
  if (faults && random.chance(0.15)) {
    return random.pick([
      { error: "down", error_type: "APIConnectionError" },
      {
        error: "no",
        error_type: "AuthenticationError",
      },
      { overflow: true },
      { retryAfterSeconds: random.pick([0.2, 900]) },
    ]);
  }
  if (random.chance(history.at(-1)?.message.role === "user" ? 0.1 : 0.7)) return { text: "done" };
  const one = () => {
    const command = random.pick(["a", "b", "c"]);
    // Providers reuse ids.
    const id = random.pick(["call_0", "call_1", ""]);
    if (faults && random.chance(0.02)) return call("poison", { how: random.pick(["crash", "hang"]) }, id);
    return random.pick([
      call("command", { command }, id),
      call("command", { command }, id),
      call("send", { command: `send-${command}` }, id),
      call("look", {}, id),
      call(random.pick(["refund", "refund", "restock"]), {}, id),
      call("ask_user", { question: "Which?" }, id),
      random.pick([call("no_such_tool", {}, id), call("command", "{broken", id)]),
    ]);
  };
  return { tool_calls: Array.from({ length: 1 + random.below(3) }, one) };
}

/** A client's request to any process. It gets no reply if that one dies, so a client that cares sends it again. */
export function toAnyProcess(world: World, request: (process: Process) => Promise<unknown>) {
  const process = world.random.pick(world.processes);
  world.timeline.after(0, () =>
    void request(process).catch((error) => {
      const isRefusedVote = ["not_an_approver", "already_voted"].includes(error.code) || error.extra?.field === "scope";
      if (world.facts.hasTeam && isRefusedVote) return;
      if (error.name !== "DatabaseUnavailable" && error.code !== "already_closed") world.fail(error);
    }), process);
}

export function answer(world: World, request: any, given: any) {
  toAnyProcess(world, async ({ inbox }) => {
    const decider: any = world.facts.hasTeam ? randomVoter(world) : PERSON;
    if (given.decision === "allow") world.facts.voters.sendsYes(request.id, decider.by.person_id);
    if ((await resolveRequest(inbox, request.id, given, decider)).status === "pending") return;
    if (world.facts.reopened.has(request.id)) return;
    const takesBack = request.origin === "outside" && given.decision === "deny";
    const earlier: any = world.facts.answers.get(request.id);
    if (earlier && !(takesBack && earlier.decision === "allow")) {
      throw new Error("Broken: an answer is taken exactly once. Two won.");
    }
    world.facts.answers.set(request.id, given);
  });
}

function answerAtRandom(world: World, request: any) {
  const { random } = world;
  const yes = request.kind === "question" ? { answer: "this" } : {
    decision: "allow",
    ...request.kind === "approval" && request.offer && random.chance(0.2) && { scope: "session" },
  };
  answer(world, request, {
    ...random.chance(request.routing ? 0.93 : request.origin === "turn" && request.kind === "recovery" ? 0.3 : 0.75)
      ? yes
      : { decision: "deny" },
    reason: world.newId("reason"),
  });
}

/** Reads a session's stream through one process after another, by cursor. */
function follow(world: World, sessionId: string) {
  const seqs = world.facts.streamed.get(sessionId) ?? [];
  world.facts.streamed.set(sessionId, seqs);
  let connection = 0;
  return () =>
    toAnyProcess(world, async (process) => {
      const own = ++connection;
      using subscription = process.engine.hub.session(sessionId);
      const { notifier } = subscription.channel;
      const clock: any = { after: (ms: number, then: () => void) => world.timeline.after(ms, then, process) };
      const feed = await sessionFeed(process.engine.store, sessionId, seqs.at(-1) ?? 0, true, AS_ADMIN)(
        subscription.channel,
      );
      while (true) {
        const seen = notifier.version;
        const chunk = await feed();
        if (own !== connection || !chunk) return;
        if (chunk === "idle") await notifier.wait(seen, 60_000, clock);
        else seqs.push(...new TextDecoder().decode(chunk).matchAll(/^id: (\d+)$/gm).map(([, seq]) => Number(seq)));
      }
    });
}

/** Random clients and faults; then calm, in which every turn must end. Gives what happened, in brief. */
export async function simulate(seed: number, tamper: (world: World) => void = () => {}) {
  await using world = new World(seed, {
    timeouts: seed % 3 === 0 ? { approval: 0.3, question: 0.2, recovery: 0.5 } : {},
    limits: seed % 2 === 0 ? { model_calls: 1, commands: 1 } : {},
  });
  const { random, timeline, facts } = world;
  world.deathsShow = random.chance(0.8);
  world.inOneRoundTrip = seed % 2 === 1;
  world.judgesWithReply = seed % 3 > 0;
  world.nextReply = (request) => randomReply(world, request);
  world.nextFault = () => world.faults && random.chance(0.1) ? random.pick(FAULTS) : undefined;
  tamper(world);
  await world.start(1 + random.below(2));

  if (seed % 5 === 1) await formTeam(world);
  await world.database.write(async (db) => {
    for (const id of [FILER.tokenId, PROMPTER.id]) {
      await insertToken(db, {
        id,
        hash: id,
        name: id,
        scope: "admin",
        person: null,
        tools: [],
        created_at: 0,
        last_used_at: null,
      });
    }
  });

  const sessions: string[] = [];
  for (let count = 1 + random.below(3); count > 0; count--) {
    const approval_mode = random.chance(0.2) ? "bypass-approvals" : "ask";
    const unattended: any = random.chance(0.1) ? ["question", "recovery"] : [];
    const budget = seed % 5 === 2 ? { tokens: 2 } : undefined;
    const settings = { approval_mode, unattended, budget };
    const creator: any = facts.hasTeam ? ANA : undefined;
    sessions.push((await world.run(createSession(world.processes[0].engine, settings as any, undefined, creator))).id);
  }
  const reconnects = sessions.map((id) => follow(world, id));
  const pending = () => world.tables.requests.filter(({ status }) => status === "pending");
  const unfinished = () => world.tables.turns.filter(({ status }) => ["queued", "running", "waiting"].includes(status));

  const turnsByKey = new Map<string, string>();
  const prompt = () => {
    const session = random.pick(sessions);
    const key = { hash: `${session}/${random.below(4)}`, body_hash: "" };
    toAnyProcess(world, async ({ engine }) => {
      const { id } = await sendPrompt(engine, session, { prompt: "go" }, key, PROMPTER);
      if ((turnsByKey.get(key.hash) ?? id) !== id) throw new Error("One idempotency key made two turns.");
      turnsByKey.set(key.hash, id);
      facts.prompts.add(id);
    });
  };
  const steer = () => {
    const session = random.pick(sessions);
    const text = `steer ${session}/${random.below(6)}`;
    toAnyProcess(world, async ({ engine }) => {
      await sendPrompt(engine, session, { prompt: text, steer: true }, { hash: text, body_hash: "" });
      facts.steering.add(text);
    });
  };
  const race = () => {
    const request = random.pick(pending());
    if (request) { for (let racers = 1 + random.below(3); racers > 0; racers--) answerAtRandom(world, request); }
  };
  const cancel = () => {
    const turn = random.pick(unfinished());
    if (turn) {
      toAnyProcess(
        world,
        ({ engine }) => engine.scheduler.change(turn.session_id, (it: any) => askToCancel(it, turn.id)),
      );
    }
  };
  // The process may die before it has ended the token's work, and then only the checks at each start stand in the way.
  const revoke = () =>
    toAnyProcess(world, async ({ engine }) => {
      await engine.store.write((db: any) => deleteToken(db, random.pick([FILER.tokenId, PROMPTER.id]), PERSON.by));
      if (random.chance(0.5)) await finishDepartures(engine);
    });
  const takeBack = () => {
    const request = random.pick(world.tables.requests.filter(({ origin }) => origin === "outside"));
    if (request) answer(world, request, { decision: "deny", reason: world.newId("reason") });
  };
  const actions = [prompt, prompt, steer, race, race, race, race, race, race, () => random.pick(reconnects)()];
  const rare = [
    cancel,
    () => world.crash(random.pick(world.processes)),
    () => random.pick(world.processes).stall(random.pick([100, 16_000])),
  ];
  const pause = (ms: number) => world.run(sleep(ms, undefined, timeline as any));

  // Workers race for each call that is on offer, as their long polls would have them do.
  let offersSeen = 0;
  world.afterCommit = () => {
    const offers = world.tables.events.filter(({ type }) => type === "tool_dispatched").length;
    for (; offersSeen < offers; offersSeen++) {
      for (let racers = 1 + random.below(3); racers > 0; racers--) {
        timeline.after(random.pick([0, 0, 0, 300]), () => startWorker(world));
      }
    }
  };

  world.faults = true;
  prompt();
  for (let count = 0; count < 30; count++) {
    await pause(random.pick([0, 5, 20, 50, 100, 400]));
    random.pick(random.chance(0.12) ? rare : actions)();
    if ((seed % 4 === 1 || facts.hasTeam) && random.chance(0.4)) {
      askAtRandom(world, (work) => toAnyProcess(world, work));
    }
    if (facts.hasTeam && random.chance(isDenyRuleDue(world) ? 0.7 : 0.15)) {
      changePolicyFile(world);
      for (const _ of world.processes) toAnyProcess(world, (process) => process.reload());
    }
    if (facts.hasTeam && random.chance(0.25)) toAnyProcess(world, (process) => changePeople(world, process));
    if (facts.hasTeam && random.chance(0.1)) toAnyProcess(world, (process) => reassignAtRandom(world, process));
    if (seed % 8 === 1 && random.chance(0.1)) takeBack();
    if (seed % 7 === 1 && random.chance(0.05)) revoke();
  }
  world.faults = false;
  const keepAnswering = () => {
    for (const request of pending()) answerAtRandom(world, request);
    // With nothing to answer, as through a long wait for a retry, it looks less often.
    timeline.after(pending().length > 0 ? 700 : 5000, keepAnswering);
  };
  keepAnswering();
  const calm = () => world.processes.every(({ dead, stoppedUntil }) => !dead && stoppedUntil < timeline.now);
  const allSent = () =>
    world.tables.sessions.filter(({ id }) => sessions.includes(id)).every(({ id, last_seq }) =>
      facts.streamed.get(id)!.length === last_seq
    );
  // A poison turn can still bring down the process that a reader is on, and only then does the reader connect again.
  let crashesBefore;
  do {
    await world.runUntil("every process is back", calm);
    crashesBefore = world.crashes;
    for (const reconnect of reconnects) reconnect();
    await pause(10);
    const done = () => world.crashes > crashesBefore! || (unfinished().length === 0 && allSent());
    await world.runUntil("every turn ends and every event is sent", done);
  } while (world.crashes > crashesBefore);

  const { commits, crashes, tables } = world;
  return { commits, crashes, tables, digest: sha256(JSON.stringify(tables)) };
}

/** Runs one seed, and if it fails says how to run it again. */
export function simulateOrExplain(seed: number, scenario = simulate) {
  return scenario(seed).catch((error) => {
    throw new Error(`Seed ${seed} failed. Replay it with: deno task simulate --seed ${seed}\n${error.message}`, {
      cause: error,
    });
  });
}
