/** What holds for every call, whoever produces it and whoever runs it. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { markAsBackup } from "../../src/store/backup-mark.ts";
import { writeFiles } from "../support/files.ts";
import { addMember } from "../support/members.ts";
import { ALLOW, DENY } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { openStore } from "../support/store.ts";
import { until } from "../support/wait.ts";
import { PRODUCERS } from "./producers.ts";

const CONFIG = 'sandbox = "off"\n';
const QUORUM = '[[approvals]]\nmatch = ["run_shell(echo *)", "refund_order"]\nto = ["finance"]\nquorum = 2\n';

for (const { name, ask, config: ownConfig } of PRODUCERS) {
  const start = async (config) => startServer({ config: config + await ownConfig() });
  const sharedServer = shared(() => start(CONFIG));
  const test = (behaviour, work, config = undefined) =>
    Deno.test(`a call of ${name} ${behaviour}`, async () => {
      await using own = config && await start(config);
      const server = own ?? await sharedServer();
      const call = await ask(server);
      const answer = (body) => server.client.resolve(call.request.id, body);
      const tryTwice = async () => (await Promise.all([call.go(), call.go()]), call.paid());
      await work({ ...call, server, answer, tryTwice });
    });

  test("runs only after its yes, and once", async ({ answer, tryTwice }) => {
    assert.deepEqual(await tryTwice(), []);
    await answer(ALLOW);
    assert.deepEqual(await tryTwice(), [90]);
    assert.deepEqual(await tryTwice(), [90]);
  });

  test("never runs once it is denied", async ({ answer, tryTwice }) => {
    await answer(DENY);
    await assert.rejects(answer(ALLOW), { code: "already_closed" });
    assert.deepEqual(await tryTwice(), []);
  });

  test("runs as the one of racing edits that won", async ({ answer, argumentsFor, tryTwice }) => {
    const amounts = [10, 20, 30];
    const results = await Promise.allSettled(amounts.map((it) => answer({ ...ALLOW, arguments: argumentsFor(it) })));
    const winners = amounts.filter((_, at) => results[at].status === "fulfilled");
    assert.equal(winners.length, 1);
    assert.deepEqual(await tryTwice(), winners);
  });

  test("loses its yes with the token that asked", async ({ server, tokenId, answer, tryTwice }) => {
    await answer(ALLOW);
    await server.client.revokeToken(tokenId);
    assert.deepEqual(await tryTwice(), []);
  });

  test("loses its yes as soon as that token expires", async ({ server, tokenId, answer, tryTwice }) => {
    await answer(ALLOW);
    await using store = await openStore(`file:${join(server.home, "holdpoint.db")}`);
    await store.write((db) => db.updateTable("tokens").set({ expires_at: 1 }).where("id", "=", tokenId).execute());
    assert.deepEqual(await tryTwice(), []);
  });

  test("keeps its yes across a restart, and is not run again after another", async ({ server, answer, tryTwice }) => {
    await answer(ALLOW);
    await server.reopen();
    assert.deepEqual(await tryTwice(), [90]);
    await server.reopen();
    assert.deepEqual(await tryTwice(), [90]);
  }, CONFIG);

  test("does not run on a yes that has lapsed", async ({ answer, tryTwice }) => {
    const { valid_until } = await answer(ALLOW);
    await until("the yes lapses", () => Date.now() > Date.parse(valid_until));
    assert.deepEqual(await tryTwice(), []);
  }, `${CONFIG}[timeouts]\napproval = 2\n`);

  test("does not run on one yes once the config asks for two", async ({ server, answer, tryTwice }) => {
    await answer(ALLOW);
    writeFiles(server.home, { "config.toml": CONFIG + QUORUM + await ownConfig() });
    await server.reopen();
    assert.deepEqual(await tryTwice(), []);
  }, CONFIG);

  test("runs after the last vote of its quorum, and not before", async ({ server, request, tryTwice }) => {
    for (const paid of [[], [90]]) {
      await (await addMember(server, ["finance"])).resolve(request.id, ALLOW);
      assert.deepEqual(await tryTwice(), paid);
    }
  }, CONFIG + QUORUM);

  test("does not run on a yes from a restored backup", async ({ server, answer, tryTwice }) => {
    await answer(ALLOW);
    await server.close();
    await using store = await openStore(`file:${join(server.home, "holdpoint.db")}`);
    await store.write((db, now) => markAsBackup(db, now));
    await server.start();
    assert.deepEqual(await tryTwice(), []);
  }, CONFIG);
}
