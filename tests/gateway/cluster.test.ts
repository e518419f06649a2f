import assert from "node:assert/strict";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { ALLOW } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { until } from "../support/wait.ts";
import { idIn, mcpClient, textOf } from "./client.ts";
import { upstream } from "./upstream.ts";

/** Two servers that share only PostgreSQL, and one token's client at each. The first ends its holds at once. */
const cluster = shared(async () => {
  const resources = new AsyncDisposableStack();
  const [postgres, shop] = [resources.use(await startPostgres()), resources.use(upstream())];
  const env = { HOLDPOINT_DB: await postgres.database() };
  const servers = [];
  for (const seconds of [0.05, 45]) {
    const config = `[gateway]\nhold_seconds = ${seconds}\n${shop.config()}`;
    servers.push(resources.use(await startServer({ config, env })));
  }
  const { token } = await servers[0].client.createToken({ name: "cursor", scope: "gateway" });
  const clients = [];
  for (const server of servers) clients.push(resources.use(await mcpClient(server, { token })));
  const runsOf = (amount) => shop.ran.filter((it) => it.amount === amount).length;
  const asked = (amount) =>
    until("it asks", async () => {
      const found = (await servers[0].client.inbox()).items.filter((it) => it.arguments.amount === amount);
      return found.length > 0 && found;
    });
  return { servers, clients, runsOf, asked, [Symbol.asyncDispose]: () => resources.disposeAsync() };
});

testOnPostgres("a call, its answer and holdpoint_wait each go to either of two servers", async () => {
  const { servers, clients, runsOf, asked } = await cluster();
  for (let amount = 0; amount < 8; amount++) {
    const [caller, answerer, waiter] = [amount & 1, amount >> 1 & 1, amount >> 2];
    const calling = clients[caller].call("shop__pay", { amount });
    const [{ id }] = await asked(amount);
    const waiting = clients[waiter].result(id);
    await servers[answerer].client.resolve(id, ALLOW);
    assert.equal(textOf(await waiting), `paid ${amount}`);
    assert.match(textOf(await calling), new RegExp(`paid ${amount}|holdpoint_wait`));
    assert.equal(runsOf(amount), 1);
  }
});

testOnPostgres("repeats that race to two servers make one request and one run", async () => {
  const { servers, clients, runsOf, asked } = await cluster();
  const held = [1, 2, 3].map(() => clients[1].call("shop__pay", { amount: 20 }));
  const told = await Promise.all([1, 2, 3].map(() => clients[0].call("shop__pay", { amount: 20 })));
  const [{ id }, ...others] = await asked(20);
  assert.deepEqual([others, told.map(idIn)], [[], [id, id, id]]);
  await until(
    "all three are held",
    async () => /holdpoint_open_polls 3/.test((await servers[1].http("GET", "/metrics")).text),
  );
  await Promise.allSettled(servers.map(({ client }) => client.resolve(id, ALLOW)));
  assert.deepEqual((await Promise.all(held)).map(textOf), ["paid 20", "paid 20", "paid 20"]);
  assert.equal(runsOf(20), 1);
});
