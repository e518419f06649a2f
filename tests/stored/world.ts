import { createHash } from "node:crypto";
import { hostname } from "node:os";
import { join } from "node:path";
import { NewRequest, RequestKind } from "../../src/contract/mod.ts";
import { fakeModel } from "../support/fake-model.ts";
import { ROOT, textOf } from "../support/files.ts";

/** What the stored sessions refer to outside the database. It is made anew wherever they are made or finished. */

/** In a fixture, stands for the folder that holds the state folder, the workspace and `outside`. */
export const PLACE = "/PLACE";
/** In a fixture, stands for the machine and the boot in which a command was started. */
export const OTHER_BOOT = "elsewhere/boot";
/** A fixture has the hash of this in place of that of its service token. */
export const SERVICE_TOKEN = "stored-service-token";
export const GATEWAY_TOKEN = "hp_stored-gateway-token";
export const MEMBER_TOKEN = "hp_stored-member-token";
/** Consent to an MCP call is bound to the server's settings, so the paths that differ between runs are in a script. */
export const MCP_SERVER = { command: "sh", args: ["mcp.sh"], env: { MODERN: "1" } };
export const FILES = {
  "notes.txt": "old\n",
  "../outside/data.txt": "outside\n",
  "mcp.sh": `exec "${Deno.execPath()}" run -A --no-config "${join(ROOT, "tests/tools/mcp/asking-server.ts")}"\n`,
};
/** Long enough to be stored apart from the rows that show it. */
export const LONG_TEXT = `${"long ".repeat(1700)}\n`;
export const SEATS = { type: "object", properties: { seats: { type: "integer", maximum: 8 } }, required: ["seats"] };
/** The requests from outside. Filing one again with the service token finds it by its key. */
export const FILED = {
  approval: { key: "approval", title: "Refund?", thread: "shop", tool: "refund", arguments: { amount: 90 } },
  question: { key: "question", title: "Where?", thread: "shop", kind: "question", questions: [{ question: "Which?" }] },
  form: { key: "form", title: "How many seats?", kind: "form", schema: SEATS, metadata: { table: 7 } },
  quorum: { key: "quorum", title: "Pay?", to: ["finance"], quorum: 2 },
  claimed: { key: "claimed", title: "Ship it?" },
};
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

/** Serves a model and the one program of a catalogue, and gives config.toml. */
export function services() {
  const model = fakeModel();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response(PROGRAM));
  const config = `${model.config()}
    [gateway]
    hold_seconds = 0.05
    [mcp.older]
    command = "sh"
    args = ["mcp.sh"]
    cwd = "."
    [mcp.modern]
    command = "sh"
    args = ["mcp.sh"]
    cwd = "."
    env = { MODERN = "1" }
    [tools.hello]
    version = "1.0"
    summary = "Says hello"
    [tools.hello.platforms.${Deno.build.os}-${Deno.build.arch}]
    url = "http://127.0.0.1:${server.addr.port}/hello"
    sha256 = "${createHash("sha256").update(PROGRAM).digest("hex")}"`;
  return {
    config,
    model,
    async [Symbol.asyncDispose]() {
      model[Symbol.dispose]();
      await server.shutdown();
    },
  };
}

/** Every kind of request that each origin can open, as "origin kind". */
export const EVERY_SORT = [
  ...RequestKind.options.map((kind) => `agent ${kind}`),
  ...NewRequest.shape.kind.unwrap().options.map((kind) => `outside ${kind}`),
  ...["approval", "question", "form", "recovery"].map((kind) => `gateway ${kind}`),
].sort();

export function sortsOf(requests: { origin: string; kind: string }[]) {
  return [...new Set(requests.map(({ origin, kind }) => `${origin} ${kind}`))].sort();
}
