import assert from "node:assert/strict";
import { join } from "node:path";
import { deleteSessionRows, unfinishedDeletions } from "../../src/store/deletion.ts";
import { exists, writeFiles } from "../support/files.ts";
import { startServer } from "../support/server.ts";
import { addSession, openStore } from "../support/store.ts";
import { until } from "../support/wait.ts";

Deno.test("a server finishes a deletion that a crash cut short, folder and all", async () => {
  await using server = await startServer();
  await server.stop();
  await using store = await openStore(`file:${join(server.home, "holdpoint.db")}`);
  const session = await addSession(store);
  await store.change(session.id, (change) => {
    for (let at = 0; at < 2500; at++) change.emit("text_delta", "turn_1", { message_id: "msg_1", text: "x" });
  });
  writeFiles(server.home, { [`work/${session.id}/scratch/notes.txt`]: "private" });
  assert.equal(await store.write((db) => deleteSessionRows(db, session)), true);

  await server.start();
  await until("the deletion has ended", async () => (await store.read(unfinishedDeletions)).length === 0);
  assert.deepEqual(await store.read((db) => db.selectFrom("events").select("seq").execute()), []);
  assert.equal(exists(server.home, "work", session.id), false);
});
