/** For the files that agents.ts starts. Importing this fails wherever there is a network. */
import assert from "node:assert/strict";
import { textOf } from "../support/files.ts";

const interfaces = textOf("/proc/net/dev").match(/\w+(?=:)/g);
const routes = textOf("/proc/net/route").trim().split("\n").slice(1);
assert.deepEqual(
  routes,
  [],
  `The agents run only where there is no network, and there is ${interfaces}. Run agents.ts.`,
);

export const PROGRAM = Deno.env.get("AGENT_PROGRAM")!;
