/**
 * The same payment, asked for in each of the ways that make a call. Each gives its request, and `go`, which lets it be run
 * if it may be: until then a yes stays unused. `paid` is the amount of each run so far.
 */
import { Client } from "../../src/client/mod.ts";
import { idIn, mcpClient } from "../gateway/client.ts";
import { upstream } from "../gateway/upstream.ts";
import { textOf } from "../support/files.ts";
import { call, calls, DENY, say } from "../support/script.ts";
import { TestSession } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { openStore } from "../support/store.ts";
import { until } from "../support/wait.ts";
import { claimant, REFUND } from "../support/workers.ts";

async function startTurn(server, client, made, more = {}) {
  const session = new TestSession(
    server,
    (await client.createSession({ script: [calls(...made), say("done")], ...more })).id,
  );
  session.turnId = (await client.prompt(session.id, { prompt: "go" })).id;
  return { session, requests: (await session.settled()).open_requests };
}

/** Its command waits behind a question, until that is declined. */
async function agent(server, client) {
  const file = crypto.randomUUID();
  const argumentsFor = (amount) => ({ command: `echo ${amount} >> ${file}` });
  const { session, requests: [first, request] } = await startTurn(server, client, [
    call("ask_user", { question: "Go?" }),
    call("run_shell", argumentsFor(90)),
  ]);
  return {
    request,
    argumentsFor,
    paid: () => textOf(server.workspace, file).split("\n").filter(Boolean).map(Number),
    async go() {
      await server.http("POST", `/v1/inbox/${first.id}/resolve`, DENY);
      await session.settled();
    },
  };
}

/** Each `go` is a worker of its own, which takes the call and is never heard from again. */
async function worker(server, client) {
  const argumentsFor = (amount) => ({ order: "A1", amount });
  const { session, requests: [request] } = await startTurn(server, client, [call(REFUND.name, argumentsFor(90))], {
    tools: [REFUND],
    builtin_tools: [],
  });
  const paid = [];
  return {
    request,
    argumentsFor,
    paid: () => paid,
    async go() {
      await until("the turn's runner has left it", async () => {
        const { status, waiting_for } = await server.client.turn(session.id, session.turnId);
        return status !== "running" || waiting_for;
      });
      const { status, json } = await claimant(server, session.id).claim({}, 0);
      if (status === 200) paid.push(json.arguments.amount);
    },
  };
}

async function asker(server, client) {
  const argumentsFor = (amount) => ({ amount });
  const request = await client.file({ title: "Pay?", tool: REFUND.name, arguments: argumentsFor(90) });
  const paid = [];
  return {
    request,
    argumentsFor,
    paid: () => paid,
    async go() {
      const { status, json } = await server.http("POST", `/v1/inbox/${request.id}/claim`, {
        claimant: crypto.randomUUID(),
      });
      if (status === 200) paid.push((json.answer.arguments ?? json.arguments).amount);
    },
  };
}

const sharedShop = shared(() =>
  Object.assign(upstream(), { tools: [{ ...REFUND, inputSchema: REFUND.parameters }], ttlMs: 0 })
);

/** An allowed call runs by itself once its server has listed its tools, so but for `go` that server is slow to. */
async function gateway(server, _client, token) {
  const shop = await sharedShop();
  const order = crypto.randomUUID();
  const argumentsFor = (amount) => ({ order, amount });
  shop.intercept = () => undefined;
  await using mcp = await mcpClient(server, { token });
  const request = await server.client.request(idIn(await mcp.call(`shop__${REFUND.name}`, argumentsFor(90))));
  let [going, listing] = [0, Promise.withResolvers()];
  shop.intercept = () => going > 0 ? undefined : listing.promise;
  return {
    request,
    argumentsFor,
    paid: () => shop.ran.filter((it) => it.order === order).map(({ amount }) => amount),
    async go() {
      going++;
      listing.resolve();
      listing = Promise.withResolvers();
      await using store = await openStore(`file:${server.home}/holdpoint.db`);
      const toRun = (db) => db.selectFrom("calls").select("id").where("lane", "is not", null).execute();
      await until("no call is left to run", async () => (await store.read(toRun)).length === 0);
      going--;
    },
  };
}

/** Each asks with a token of its own. `config` is what it needs at the end of config.toml. */
export const PRODUCERS = [
  { name: "our agent", produce: agent },
  { name: "a worker", produce: worker },
  { name: "an outside asker", produce: asker },
  {
    name: "an MCP client",
    produce: gateway,
    scope: "gateway",
    config: async () => `[gateway]\nhold_seconds = 0.01\n${(await sharedShop()).config()}`,
  },
].map(({ name, produce, scope = "admin", config = () => "" }) => ({
  name,
  config,
  async ask(server) {
    const { id: tokenId, token } = await server.client.createToken({ name: "asker", scope });
    return { tokenId, ...await produce(server, new Client({ url: server.url, token }), token) };
  },
}));
