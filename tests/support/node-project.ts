import { cpSync } from "node:fs";
import { join } from "node:path";
import { bundleClient } from "../../.ci/build-client.ts";
import { ROOT, tempFolder, writeFiles } from "./files.ts";
import { findProgram, testNeeding } from "./needs.ts";
import { cleanEnv } from "./server.ts";

export const NODE = findProgram("node");
export const nodeTest = testNeeding("node", NODE);

/**
 * A user's project, with a copy of examples/ and with Holdpoint in node_modules as npm leaves it, so that a script
 * finds `holdpoint/client` through the real package.json. The client is bundled afresh, which takes a moment, so a
 * stale dist/ changes nothing here. tests/install/install.ts tests what npm itself installs.
 */
export async function nodeProject(files: Record<string, string> = {}) {
  const folder = tempFolder();
  cpSync(join(ROOT, "examples"), join(folder.path, "examples"), { recursive: true });
  writeFiles(folder.path, {
    "package.json": '{"type": "module"}',
    "node_modules/holdpoint/package.json": Deno.readFileSync(join(ROOT, "package.json")),
    "node_modules/holdpoint/dist/client.js": await bundleClient(),
    ...files,
  });
  return {
    ...folder,
    /** Starts `node` with `args` in the project. */
    start: (args: string[], env: Record<string, string> = {}) =>
      startProcess(NODE!, args, { cwd: folder.path, env: cleanEnv(env) }),
  };
}

/** A process with just the environment given, whose output is collected as it comes. Disposal kills it. */
export function startProcess(command: string, args: string[], options: Deno.CommandOptions) {
  const io = { stdin: "null", stdout: "piped", stderr: "piped" } as const;
  const process = new Deno.Command(command, { args, clearEnv: true, ...io, ...options }).spawn();
  const started = {
    process,
    stdout: "",
    stderr: "",
    /** Resolves once it has exited and its output has been read. */
    async ended() {
      await drained;
      return { code: (await process.status).code, stdout: started.stdout, stderr: started.stderr };
    },
    async [Symbol.asyncDispose]() {
      await Promise.try(() => process.kill("SIGKILL")).catch(() => {});
      await process.status;
    },
  };
  const drained = Promise.all((["stdout", "stderr"] as const).map(async (name) => {
    for await (const text of process[name].pipeThrough(new TextDecoderStream())) started[name] += text;
  }));
  return started;
}
