import assert from "node:assert/strict";
import { textOf } from "../support/files.ts";
import { withNewToken } from "../support/members.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { ALLOW } from "../support/script.ts";
import { TestServer } from "../support/server.ts";
import { seenWith } from "../support/team.ts";
import { until } from "../support/wait.ts";
import { forPostgres, loadDatabase, moved } from "./dump.ts";
import { fixturePath, MEMBER_TOKEN, PLACE } from "./world.ts";

const titlesIn = ({ items }) => items.map(({ title }) => title).sort();

for (const [database, test] of [["a file", Deno.test], ["PostgreSQL", testOnPostgres]]) {
  test(`people who were only names get their ids, and a reused name gives up what it inherited, on ${database}`, async () => {
    await using postgres = database === "PostgreSQL" ? await startPostgres() : null;
    await using server = new TestServer({ config: "", args: postgres ? ["--db", postgres.url()] : [] });
    const dump = moved(textOf(fixturePath("teams/0017.sql")), PLACE, server.folder.path);
    await (postgres ? postgres.query(forPostgres(dump)) : loadDatabase(server.home, dump));
    await server.start();
    const [fay, sam] = [seenWith(server, MEMBER_TOKEN), await withNewToken(server, "sam")];
    const titled = async (title) => (await server.client.inbox()).items.find((it) => it.title === title);

    assert.deepEqual(titlesIn(await sam.client.sessions()), ["of the new sam"]);
    assert.deepEqual(titlesIn(await fay.client.sessions()), ["of fay"]);
    assert.deepEqual(titlesIn(await sam.client.inbox()), [
      "of the new sam",
      "to the new sam",
      "with fay's vote",
      "with the old sam's vote",
    ]);
    const ofSam = await sam.audit();
    assert.deepEqual(ofSam.filter(({ type }) => type === "session_created").length, 1);

    await until("the old vote lapses", async () => (await titled("with the old sam's vote")).votes.length === 0);
    assert.equal((await sam.resolve((await titled("with the old sam's vote")).id, ALLOW)).status, 202);
    const { status, json } = await sam.resolve((await titled("with fay's vote")).id, ALLOW);
    assert.deepEqual([status, json.votes[0].reason.length], [200, 4000]);

    const voters = (await server.client.audit({ type: "vote" })).items.map(({ actor }) => actor.person_id);
    const [{ person: { id: fayId } }, { person: { id: samId } }] = [await fay.client.me(), await sam.client.me()];
    assert.deepEqual(voters.slice(1), [fayId, fayId, samId, samId]);
    assert.match(voters[0], /^per_removed/);

    await fay.client.resolve((await titled("of fay")).id, { answer: "Yes" });
    await server.client.updatePerson("fay", { groups: [] });
    assert.deepEqual(titlesIn(await fay.client.inbox()), []);
    assert.deepEqual(titlesIn(await fay.client.inbox({ status: "all" })), [
      "decided by fay",
      "of fay",
      "with fay's vote",
    ]);
  });
}
