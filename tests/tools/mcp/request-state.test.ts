import assert from "node:assert/strict";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { mcpClient, textOf } from "../../gateway/client.ts";
import { mockSite } from "../../support/outside.ts";
import { ALLOW, call, calls, say } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";
import { BOOKING, booking } from "./booking-server.ts";
import { tomlOf } from "./servers.ts";

const seats = (seats: number) => ({ values: { seats } });
const accepted = (seats: number) => ({ action: "accept", content: { seats } });
const RULES = `[rules]\nallow = ["mcp__s__*"]\n`;

let shop = booking();
const sharedSite = shared(() => {
  const handler = createMcpHandler((context) => shop.make(context));
  return mockSite((request) => handler.fetch(request));
});
const sharedServer = shared(async () =>
  startServer({ config: `${RULES}[mcp.s]\nurl = "${(await sharedSite()).url}"\n` })
);

const CALLERS = {
  async "our agent"(server) {
    const session = await server.session([calls(call("mcp__s__book")), say("done")]);
    await session.prompt();
    return () => until("its result", async () => (await session.calls())[0].result);
  },
  async "the gateway"(server) {
    const mcp = await mcpClient(server, { name: crypto.randomUUID().slice(0, 8), servers: ["s"] });
    const calling = mcp.call("s__book").finally(() => mcp.client.close());
    return async () => textOf(await calling);
  },
};

const asked = (server, expected: { title?: string; kind?: string }) =>
  until(
    JSON.stringify(expected),
    async () =>
      (await server.client.inbox()).items.find((it) => it.title === expected.title || it.kind === expected.kind),
  );
const answer = async (server, expected, given) => server.client.resolve((await asked(server, expected)).id, given);

for (const [caller, book] of Object.entries(CALLERS)) {
  Deno.test(`${caller}: if a server refuses its state, the call is made again and the same form gets its answer`, async () => {
    const server = await sharedServer();
    shop = booking();
    const result = await book(server);
    await asked(server, { title: "Seats?" });
    shop.restart();
    await answer(server, { title: "Seats?" }, seats(2));
    assert.equal(await result(), "booked");
    assert.deepEqual(shop.actedOn, [accepted(2)]);
  });

  Deno.test(`${caller}: a call that is made again and asks another form has that put to a person`, async () => {
    const server = await sharedServer();
    shop = booking(["Seats at 10?"]);
    const result = await book(server);
    await asked(server, { title: "Seats at 10?" });
    shop = booking(["Seats at 90?"]);
    await answer(server, { title: "Seats at 10?" }, seats(8));
    await answer(server, { title: "Seats at 90?" }, seats(1));
    assert.equal(await result(), "booked");
    assert.deepEqual(shop.actedOn, [accepted(1)]);
  });

  Deno.test(`${caller}: a call whose server has acted on an answer is made again only if a person says so`, async () => {
    const server = await sharedServer();
    shop = booking(["Adults?", "Children?"]);
    const result = await book(server);
    await answer(server, { title: "Adults?" }, seats(2));
    await asked(server, { title: "Children?" });
    shop.restart();
    await answer(server, { title: "Children?" }, seats(3));
    await asked(server, { kind: "recovery" });
    assert.deepEqual(shop.actedOn, [accepted(2)]);
    await answer(server, { kind: "recovery" }, ALLOW);
    await answer(server, { title: "Adults?" }, seats(0));
    await answer(server, { title: "Children?" }, seats(3));
    assert.equal(await result(), "booked");
  });
}

Deno.test("the form of a stdio server of the SDK outlasts a restart of both [long]", async () => {
  await using server = await startServer({ kills: 1, config: RULES + tomlOf("s", BOOKING) });
  const result = await CALLERS["our agent"](server);
  await server.restart();
  await answer(server, { title: "Seats?" }, seats(2));
  assert.equal(await result(), "booked");
});
