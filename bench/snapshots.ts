import { join } from "node:path";
import type { Script } from "../src/contract/mod.ts";
import { sleep } from "../src/support/clock.ts";
import { median, millisecondsOf, repeat } from "./measure.ts";
import type { Model } from "./model.ts";
import { Server } from "./server.ts";

const FOLDERS = 1000;
const FILES_EACH = 50;
const TURNS = 5;

function output(cwd: string, program: string, ...args: string[]): string {
  const { success, stdout } = new Deno.Command(program, { args, cwd, stderr: "inherit" }).outputSync();
  if (!success) throw new Error(`${program} failed.`);
  return new TextDecoder().decode(stdout);
}

/** 50,000 different files of about 1 KB, committed and packed. */
function makeRepository(root: string): void {
  for (let folder = 0; folder < FOLDERS; folder++) {
    Deno.mkdirSync(join(root, `d${folder}`), { recursive: true });
    for (let file = 0; file < FILES_EACH; file++) {
      Deno.writeTextFileSync(join(root, `d${folder}`, `f${file}`), `line of file ${file} in ${folder}\n`.repeat(40));
    }
  }
  const settings = ["user.name=bench", "user.email=bench@example.com", "core.bigFileThreshold=1", "gc.auto=0"];
  for (const args of [["init", "-q"], ["add", "."], ["commit", "-qm", "first"]]) {
    output(root, "git", ...settings.flatMap((setting) => ["-c", setting]), ...args);
  }
}

/** Whole turns of one call each, in a repository of 50,000 files and in a plain folder. */
export async function snapshots(model: Model): Promise<object> {
  await using server = new Server(model);
  const repository = join(server.workspace, "repository");
  makeRepository(repository);
  await server.start();
  const { client } = server;

  /** A session in which every turn makes the call that `callOf` gives. */
  const open = async (workspace: string, name: string, callOf: (at: number) => Record<string, unknown>) => {
    const script = Array.from({ length: TURNS + 1 }, (_, at) => [
      { tool_calls: [{ name, arguments: callOf(at) }] },
      { text: "done" },
    ]).flat() as Script;
    const { id } = await client.createSession({ workspace, script, approval_mode: "bypass-approvals" });
    const turn = () => millisecondsOf(() => client.prompt(id, { prompt: "go" }, { wait: 120, until: "ended" }));
    return { id, firstMs: await turn(), laterMs: median(await repeat(TURNS, turn)) };
  };
  const plain = await open(server.workspace, "run_shell", () => ({ command: "true" }));

  let done = false;
  let slowestHealthMs = 0;
  const probing = (async () => {
    for (; !done; await sleep(20)) {
      const ms = await millisecondsOf(async () => await (await fetch(`${server.url}/healthz`)).text());
      slowestHealthMs = Math.max(slowestHealthMs, ms);
    }
  })();
  const reading = await open(repository, "read_file", () => ({ path: "d0/f0" }));
  const writing = await open(repository, "write_file", (at) => ({ path: "d0/f0", content: `${at}` }));
  const idle = await open(repository, "run_shell", () => ({ command: "true" }));
  const changing = await open(repository, "run_shell", (at) => ({ command: `sed -i s/line/LINE/ d${at + 1}/*` }));
  const last = (await client.turns(changing.id)).items.at(-1)!.id;
  const listMs = await millisecondsOf(async () => {
    const { items } = await client.changes(changing.id, { turn_id: last });
    if (items.length !== FILES_EACH) throw new Error(`${items.length} changes were listed.`);
  });
  const revertMs = await millisecondsOf(() => client.revert(changing.id, last));
  done = true;
  await probing;
  return {
    commandInPlainFolderMs: plain.laterMs,
    readMs: reading.laterMs,
    writeMs: writing.laterMs,
    firstCommandMs: idle.firstMs,
    commandMs: idle.laterMs,
    commandChanging50Ms: changing.laterMs,
    listMs,
    revertMs,
    sessionMb: parseInt(output(join(server.databasePath, "../work"), "du", "-sk", idle.id)) / 1024,
    slowestHealthMs,
  };
}
