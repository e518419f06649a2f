// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { allPages, Client, persistently } from "../../src/client/mod.ts";
import { sleep } from "../../src/support/clock.ts";
import { chatReply, chunk, fakeModel, httpError, sse } from "../support/fake-model.ts";
import { textOf } from "../support/files.ts";
import { type Random, seeded } from "../support/random.ts";
import { shell } from "../support/script.ts";
import { startServer, type TestServer, TOKEN } from "../support/server.ts";
import { until } from "../support/wait.ts";
import { racingAskers } from "./askers.ts";
import { Crashes } from "./crashes.ts";
import { agentsBehindGateway, gatedShop } from "./gateway.ts";
import { badNeighbour, RATE_LIMITED } from "./neighbour.ts";
import { refundsByWorkers } from "./workers.ts";

const SESSIONS = 6;
/** A turn that takes longer than this is stranded: it is twice a lease, and then some. */
const STRANDED_MS = 120_000;

/** The prompt `a b` asks for two commands, which append `a` and `b` to the ledger. */
function modelReply(random: Random) {
  return async ({ messages }: any) => {
    const last = messages.at(-1);
    if (last.content === RATE_LIMITED) return httpError(429, "slow down", {}, { "Retry-After": "900" });
    const pause = () => sleep(random.below(25));
    const commands = (last.role === "user" ? last.content.split(" ") : [])
      .map((label: string) =>
        shell(`echo ${label} >> ledger; echo begun; sleep 0.0${random.below(9)}; echo out-${label}`)
      );
    const rest = await chatReply({ text: "!", tool_calls: commands }).text();
    return sse(chunk({ content: "work" }), pause(), chunk({ content: "ing" }), pause(), rest);
  };
}

/** One session's user: sends prompts, races two answers to each request, and keeps all that was acknowledged. */
class User {
  readonly events: any[] = [];
  readonly prompts = new Map<string, string>();
  /** By request: the answer that got the 200. */
  readonly winners = new Map<string, any>();
  id = "";

  constructor(readonly name: string, readonly client: Client, readonly random: Random, readonly crashes: Crashes) {}

  async work(enough: () => boolean) {
    this.id = (await persistently((once) => this.client.createSession({}, once))).id;
    const frames = this.client.follow(this.id);
    const answering: Promise<void>[] = [];
    while (!enough()) {
      const labels = Array.from(
        { length: 1 + this.random.below(2) },
        (_, at) => `${this.name}.${this.prompts.size}.${at}`,
      );
      const prompt = labels.join(" ");
      const turn = await persistently((once) => this.client.prompt(this.id, { prompt }, once));
      this.prompts.set(turn.id, prompt);
      const stranded = Promise.withResolvers<never>();
      const timer = setTimeout(() => stranded.reject(new Error(`The turn ${turn.id} is stranded.`)), STRANDED_MS);
      for (let ended = false; !ended;) {
        const { value: frame } = await Promise.race([frames.next(), stranded.promise]);
        assert.notEqual(frame.type, "reset");
        if (frame.type === "open_requests") continue;
        this.events.push(frame);
        if (frame.type === "request_opened") answering.push(this.#race(frame.data.request));
        ended = ["turn_completed", "turn_failed", "turn_cancelled"].includes(frame.type);
      }
      clearTimeout(timer);
    }
    await Promise.all([...answering, frames.return(undefined)]);
  }

  async #race(request: any) {
    if (Crashes.stopped(request)) return await this.crashes.tryAgain(request, "commands");
    assert.equal(request.kind, "approval", "a command outlives its server, so its outcome is never lost");
    await Promise.all(["first", "second"].map(async (reason) => {
      const answer = { decision: this.random.chance(0.75) ? "allow" : "deny", reason } as const;
      await sleep(this.random.below(15));
      try {
        await persistently((once) => this.client.resolve(request.id, answer, once));
      } catch (error) {
        return assert.equal((error as any).code, "already_closed");
      }
      assert.ok(!this.winners.has(request.id), "two answers to one request won");
      this.winners.set(request.id, answer);
    }));
  }

  /** Gives the labels that must be in the ledger. */
  async verify() {
    const { client, id } = this;
    assert.deepEqual(this.events, await allPages((page) => client.events(id, page)), "each event came once, in order");
    const turns = await allPages((page) => client.turns(id, page));
    assert.deepEqual(
      turns.map((turn) => [turn.id, turn.prompt, turn.status]),
      [...this.prompts].map((sent) => [...sent, "completed"]),
      "each acknowledged prompt is one completed turn",
    );
    const messages = await allPages((page) => client.messages(id, page));
    for (const message of messages.filter(({ role }) => role === "assistant")) {
      const deltas = this.events.filter(({ type, data }) => type === "text_delta" && data.message_id === message.id);
      assert.equal(deltas.map(({ data }) => data.text).join(""), message.text);
    }
    const calls = messages.flatMap(({ tool_calls }) => tool_calls);
    const requests = (await allPages((page) => client.inbox({ ...page, status: "all", session_id: id })))
      .filter((request) => !Crashes.stopped(request));
    assert.deepEqual(requests.map(({ tool_call_id }) => tool_call_id), calls.map((call) => call.id));
    return calls.flatMap((call, at) => {
      const label = String(call.arguments.command).split(" ")[1];
      assert.deepEqual(
        requests[at].answer,
        this.winners.get(requests[at].id),
        "the acknowledged answer is the stored one",
      );
      const allowed = requests[at].answer!.decision === "allow";
      assert.equal(call.status, allowed ? "succeeded" : "denied", call.result!);
      if (!allowed) return [];
      const live = this.events.filter(({ type, data }) => type === "tool_output" && data.tool_call_id === call.id);
      assert.equal(JSON.parse(call.result!).output, `begun\nout-${label}\n`);
      assert.equal(live.map(({ data }) => data.text).join(""), `begun\nout-${label}\n`);
      return [label];
    });
  }
}

/** Two real servers on one database, under load and with a bad neighbour, killed at random moments. Throws if a promise was broken. */
export async function chaos({ kills, db, seed = 1 }: { kills: number; db?: string; seed?: number }) {
  const random = seeded(seed);
  using model = fakeModel([], modelReply(random));
  using shop = gatedShop(random);
  const args = db ? ["--db", db] : [];
  await using first = await startServer({ process: true, config: model.config() + shop.settings, args });
  await using second = await startServer({ process: true, beside: first, args });
  const servers: TestServer[] = [first, second];
  // Like a load balancer with no sticky sessions.
  const balanced = (request: Request) => {
    const { pathname, search } = new URL(request.url);
    return fetch(new Request(random.pick(servers).url + pathname + search, request));
  };
  const client = new Client({ url: first.url, token: TOKEN, fetch: balanced });
  const crashes = new Crashes(client);
  const users = Array.from({ length: SESSIONS }, (_, at) => new User(`s${at}`, client, random, crashes));

  let over = false;
  const killing = (async () => {
    const begun = (user: User) => user.events.length > 0;
    await until("every user has begun a turn", () => over || users.every(begun), STRANDED_MS / 1000);
    while (crashes.kills.length < kills && !over) {
      await sleep(50 + random.below(500));
      const victims = random.chance(0.25) ? servers : [random.pick(servers)];
      await Promise.all(victims.map(async (server) => {
        await crashes.kill(server);
        await server.start();
      }));
    }
  })().finally(() => over = true);
  const neighbour = badNeighbour(client, servers, random, () => over);
  const askers = racingAskers(client, random, () => over);
  const refunds = refundsByWorkers(client, random, crashes, () => over);
  const payments = agentsBehindGateway(client, { url: first.url, send: balanced }, shop, random, () => over);
  try {
    await Promise.all([killing, neighbour, refunds, askers, payments, ...users.map((user) => user.work(() => over))]);
  } finally {
    over = true;
    await killing;
  }

  const allowed = (await Promise.all(users.map((user) => user.verify()))).flat();
  const ledger = textOf(first.workspace, "ledger").split("\n").filter(Boolean);
  assert.deepEqual(ledger.sort(), allowed.sort(), "the ledger has each allowed command once, and no other");
  assert.deepEqual(model.rejected, []);
  const total = (count: (user: User) => number) => users.reduce((sum, user) => sum + count(user), 0);
  return {
    kills: crashes.kills.length,
    turnsAskedAfterCrashes: crashes.asked,
    misdeeds: await neighbour,
    ...await refunds,
    ...await payments,
    gatedJobs: await askers,
    turns: total(({ prompts }) => prompts.size),
    answers: total(({ winners }) => winners.size),
    commands: ledger.length,
    events: total(({ events }) => events.length),
    repliesCutShort: total(({ events }) => events.filter(({ type }) => type === "message_discarded").length),
  };
}
