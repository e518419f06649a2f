import { createHash } from "node:crypto";
import { hostname } from "node:os";
import { join } from "node:path";
import { textOf } from "../support/files.ts";

/** What the stored sessions refer to outside the database. It is made anew wherever they are made or finished. */

/** In a fixture, stands for the folder that holds the state folder, the workspace and `outside`. */
export const PLACE = "/PLACE";
/** In a fixture, stands for the machine and the boot in which a command was started. */
export const OTHER_BOOT = "elsewhere/boot";
export const FILES = { "notes.txt": "old\n", "../outside/data.txt": "outside\n" };
const PROGRAM = "#!/bin/sh\necho hello\n";

export function fixturePath(name: string) {
  return join(import.meta.dirname!, name);
}

/** The names in a folder of fixtures that end with `suffix`. A folder with none would test nothing. */
export function fixturesIn(folder: string, suffix: string) {
  const names = [...Deno.readDirSync(fixturePath(folder))].map(({ name }) => name).filter((it) => it.endsWith(suffix));
  if (names.length === 0) throw new Error(`There is no ${suffix} file in ${fixturePath(folder)}.`);
  return names.sort();
}

/** This boot, as a release on Linux records it. */
export function thisBoot() {
  return `${hostname()}/${textOf("/proc/sys/kernel/random/boot_id").trim()}`;
}

/** Serves the one program of a catalogue, and gives config.toml. */
export function catalogue() {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response(PROGRAM));
  const config = `sandbox = "off"
    [tools.hello]
    version = "1.0"
    summary = "Says hello"
    [tools.hello.platforms.${Deno.build.os}-${Deno.build.arch}]
    url = "http://127.0.0.1:${server.addr.port}/hello"
    sha256 = "${createHash("sha256").update(PROGRAM).digest("hex")}"`;
  return { config, [Symbol.asyncDispose]: () => server.shutdown() };
}
