import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { ROOT, textOf } from "../support/files.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { tablesWithLongRows } from "../support/row-sizes.ts";
import { TestServer, TestSession, TOKEN } from "../support/server.ts";
import { forPostgres, loadDatabase, moved } from "./dump.ts";
import { FILES, fixturePath, LONG_TEXT, PLACE, services } from "./world.ts";

/** More than SQLite's cache holds, so that the migration has written to the disk when it is killed. */
const PIECES = ["A", "B", "C"].map((letter) => letter.repeat(800_000));
const REPLY = "A long reply, ✓😀. ".repeat(10_000);
const FINISHED = `from turns where reply = '"first"'`;

/** What each release made of a large image, and a reply that both kept in its row. */
function largeRows(isFirstRelease: boolean) {
  const refs = JSON.stringify(PIECES.map((piece, at) => [`hash${at}`, piece.length + 2]));
  const pieces = PIECES.map((piece, at) =>
    `insert into large_values select session_id, 'hash${at}', '"${piece}"' ${FINISHED};`
  );
  return `${isFirstRelease ? "" : pieces.join("\n")}
    insert into images (session_id, turn_id, position, media_type, data)
      select session_id, id, 0, 'image/png', '${isFirstRelease ? PIECES.join("") : refs}' ${FINISHED};
    update turns set reply = '${JSON.stringify(REPLY)}' where reply = '"first"';\n`;
}

async function migrateAndBeKilled(url: string) {
  const script = join(ROOT, "tests/stored/killed-migration.ts");
  const args = ["run", "-A", "--no-check", `--config=${join(ROOT, "deno.json")}`, script, url];
  const { signal, stderr } = await new Deno.Command(Deno.execPath(), { args }).output();
  assert.equal(signal, "SIGKILL", new TextDecoder().decode(stderr));
}

for (const [fixture, isFirstRelease] of [["0.1.0.sql", true], ["0.1.0-0017.sql", false]] as const) {
  for (const [database, test] of [["a file", Deno.test], ["PostgreSQL", testOnPostgres]] as const) {
    test(`${fixture} in ${database} opens whole after its migration was killed half-way [long]`, async () => {
      await using postgres = database === "PostgreSQL" ? await startPostgres() : null;
      await using running = new AsyncDisposableStack();
      const { config } = running.use(services());
      const server = running.use(new TestServer({ config, files: { ...FILES, go: "" } }));
      const url = postgres?.url() ?? `file:${join(server.home, "holdpoint.db")}`;
      const dump = moved(textOf(fixturePath(fixture)), PLACE, server.folder.path) + largeRows(isFirstRelease);
      await (postgres ? postgres.query(forPostgres(dump)) : loadDatabase(server.home, dump));

      await migrateAndBeKilled(url);
      if (!postgres) assert.ok(Deno.statSync(join(server.home, "holdpoint.db-wal")).size > 0);
      server.options.args = ["--db", url];
      await server.start();

      const { items: sessions } = await server.client.sessions();
      const { id } = sessions.find(({ title }) => title === "finished");
      const [turn] = (await server.client.turns(id)).items;
      assert.equal(turn.reply, REPLY);
      const headers = { Authorization: `Bearer ${TOKEN}` };
      const image = await fetch(`${server.url}/v1/sessions/${id}/turns/${turn.id}/images/0`, { headers });
      assert.ok(Buffer.from(await image.bytes()).equals(Buffer.from(PIECES.join(""), "base64")));
      for (const { id, title, last_event_id, open_requests } of sessions) {
        const events = await new TestSession(server, id).events();
        assert.deepEqual(events.slice(0, last_event_id).map(({ seq }) => seq - 1), [...Array(last_event_id).keys()]);
        if (title !== "long") continue;
        const told = events.find(({ type }) => type === "request_opened").data.request;
        for (const request of [told, ...open_requests]) {
          assert.ok(request.arguments.content === LONG_TEXT && request.detail.diff.includes(LONG_TEXT));
        }
      }
      const repeated = await server.client.prompt(id, { prompt: REPLY });
      assert.equal((await server.client.turn(id, repeated.id)).prompt, REPLY, "it shares the migrated blob");
      assert.deepEqual(await tablesWithLongRows(url), []);
    });
  }
}
