/**
 * Stores a database of release 0.2.0, in which people were only names and a name has been used twice:
 *
 *     deno run -A --no-check tests/stored/make-team.ts CHECKOUT_OF_THAT_RELEASE
 */
import { join } from "node:path";
import { sha256 } from "../../src/support/ids.ts";
import { withNewToken } from "../support/members.ts";
import { ALLOW, call, calls, say } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { dumpDatabase, moved } from "./dump.ts";
import { fixturePath, MEMBER_TOKEN, PLACE } from "./world.ts";

const [checkout] = Deno.args;
const program = [
  Deno.execPath(),
  "run",
  "-A",
  "--no-check",
  `--config=${checkout}/deno.json`,
  join(checkout, "main.ts"),
];
await using server = await startServer({ program });

async function add(name, groups) {
  await server.client.createPerson({ name, groups, folders: [server.workspace] });
  return await withNewToken(server, name);
}
const file = (title, to, quorum = 1) => server.client.file({ title, to, quorum });
const ask = async (who, title) =>
  await (await who.start([calls(call("ask_user", { question: title })), say("done")], { title })).settled();

const [oldSam, fay] = [await add("sam", ["finance"]), await add("fay", ["finance"])];
await ask(oldSam, "of the old sam");
await ask(fay, "of fay");
await file("to the old sam", ["sam"]);
await oldSam.resolve((await file("with the old sam's vote", ["finance"], 2)).id, ALLOW);
await fay.resolve((await file("with fay's vote", ["finance"], 2)).id, { ...ALLOW, reason: "Long. ".repeat(1000) });
await fay.resolve((await file("decided by fay", ["finance"])).id, ALLOW);
await server.client.deletePerson("sam");
await ask(await add("sam", ["finance"]), "of the new sam");
await file("to the new sam", ["sam"]);
await server.stop("SIGTERM");

const dump = moved(await dumpDatabase(server.home), server.folder.path, PLACE)
  .replaceAll(sha256(fay.token), sha256(MEMBER_TOKEN));
const head = "-- A database of Holdpoint 0.2.0, written by make-team.ts.\n";
Deno.writeTextFileSync(fixturePath("teams/0017.sql"), head + dump, { createNew: true });
