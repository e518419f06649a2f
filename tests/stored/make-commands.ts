/**
 * Stores what this version leaves behind when it is killed while a command runs, once without the sandbox and once
 * with it, in tests/stored/commands/, for every later version to collect. It needs Linux and bubblewrap:
 *
 *     deno run -A --no-check tests/stored/make-commands.ts
 *
 * Run it for a release that changes how a command is started. The files of a released version are never made again.
 */
import { dirname, join, relative } from "node:path";
import { VERSION } from "../../src/contract/mod.ts";
import { DENO_DIR, exists, textOf, writeFiles } from "../support/files.ts";
import { ALLOW, calls, say, shell } from "../support/script.ts";
import { TestServer } from "../support/server.ts";
import { until } from "../support/wait.ts";
import { dumpDatabase } from "./dump.ts";
import { fixturePath, OTHER_BOOT, PLACE, thisBoot } from "./world.ts";

/** It waits for the files `speak` and `go`. If there is a file `knock`, it then shows that the sandbox's proxy answers. */
const COMMAND = [
  "echo ran >> ledger",
  "echo before",
  "until [ -e speak ]; do sleep 0.05; done",
  "echo during",
  "until [ -e go ]; do sleep 0.05; done",
  "if [ -e knock ]; then exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}",
  "printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; head -c 4 <&3; echo; fi",
  "echo after >&2",
  "exit 3",
].join("; ");

/** The files and folders under `folder`, by their path from `root`. A folder is null. */
function snapshot(root: string, folder: string): Record<string, string | null> {
  const found = { [relative(root, folder)]: null };
  for (const { name, isDirectory, isFile } of Deno.readDirSync(folder)) {
    if (isDirectory) Object.assign(found, snapshot(root, join(folder, name)));
    if (isFile) Object.assign(found, { [relative(root, join(folder, name))]: textOf(folder, name) });
  }
  return found;
}

const listOf = (pid: string, name: string) => textOf("/proc", pid, name).split("\0").slice(0, -1);

async function store(name: string, sandbox: string) {
  await using server = new TestServer({ config: `sandbox = "${sandbox}"` });
  const place = server.folder.path;
  // Nothing of the maker's own machine may end up in the command's environment or its mounts.
  const unset = { TMPDIR: undefined, XDG_CACHE_HOME: undefined, NODE_EXTRA_CA_CERTS: undefined, DENO_CERT: undefined };
  server.options.env = { ...unset, HOME: join(place, "user"), PATH: "/usr/bin:/bin", DENO_DIR };
  Deno.mkdirSync(join(place, "user"));
  await server.start();
  const session = await server.session([calls(shell(COMMAND)), say("done")]);
  await server.client.resolve((await session.prompt()).open_requests[0].id, ALLOW);
  await session.event("tool_output");
  await server.stop();

  const work = join(server.home, "work");
  const running = snapshot(place, work);
  const claim = Object.keys(running).find((path) => path.endsWith("/claim"))!;
  const spool = dirname(claim);
  const pid = running[claim]!.trim();
  const argv = listOf(pid, "cmdline");
  const variables = listOf(pid, "environ").map((it) => it.split(/=(.*)/s).slice(0, 2));
  const env = Object.fromEntries(variables.filter(([name]) => !/^(DENO|NPM)_/.test(name)));
  writeFiles(server.workspace, { speak: "", go: "" });
  await until("the command ends", () => exists(place, spool, "status") && listOf(pid, "cmdline").length === 0);
  const ended = snapshot(place, work);

  // The wrapper writes these two itself.
  delete running[claim];
  delete running[join(spool, "output")];
  // The sandbox runs this file of the release, which an upgrade replaces.
  const relay = argv.find((it) => it.endsWith("/relay.js"));
  if (relay) running["relay.js"] = textOf(relay);
  const portable = (text: string) =>
    (relay ? text.replaceAll(relay, `${PLACE}/relay.js`) : text).replaceAll(Deno.execPath(), `${PLACE}/deno`)
      .replaceAll(place, PLACE).replaceAll(thisBoot(), OTHER_BOOT);
  const path = fixturePath(`commands/${VERSION}-${name}`);
  const command = { sandbox, spool, argv, env, prepared: { user: null, ...running }, ended };
  Deno.writeTextFileSync(`${path}.sql`, portable(await dumpDatabase(server.home)), { createNew: true });
  Deno.writeTextFileSync(`${path}.json`, portable(JSON.stringify(command, null, 2)) + "\n", { createNew: true });
}

await store("plain", "off");
await store("sandboxed", "required");
