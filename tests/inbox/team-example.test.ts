import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, tempFolder } from "../support/files.ts";
import { findProgram, testNeeding } from "../support/needs.ts";
import { cleanEnv, HOLDPOINT } from "../support/server.ts";

const test = testNeeding("curl and jq", findProgram("curl") && findProgram("jq"));

test("in the example, two of finance allow a refund, which runs once and stays in the audit log", async () => {
  using bin = tempFolder();
  const command = [Deno.execPath(), ...HOLDPOINT].map((word) => `'${word}'`).join(" ");
  Deno.writeTextFileSync(join(bin.path, "holdpoint"), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  const env = cleanEnv({ PATH: `${bin.path}:${Deno.env.get("PATH")}` });
  const args = [join(ROOT, "examples/team-refund.sh")];
  const { stdout, stderr, success } = await new Deno.Command("sh", { args, env, clearEnv: true }).output();
  assert.ok(success, new TextDecoder().decode(stderr));

  const lines = new TextDecoder().decode(stdout).trimEnd().split("\n");
  assert.deepEqual(lines.slice(0, 6), [
    "Ana: not_an_approver",
    "Ben: not_found",
    "Fay: Use refund_order: your yes is counted, and it still needs 1 more of finance",
    "Gil: resolved",
    "Agent: Refunded.",
    "Second worker: 204",
  ]);
  const rows = lines.slice(7);
  assert.deepEqual(rows.map((row) => /^\d+,\d{4}-[\d:.T-]+Z,(\w+,\w+),/.exec(row)?.[1]), [
    "session_created,ana",
    "prompt_sent,ana",
    "request_opened,ana",
    "vote,fay",
    "vote,gil",
    "request_closed,gil",
    "outcome_reported,ana",
    "session_deleted,ana",
  ]);
  assert.ok(rows[3].includes(',refund_order,"{""order"":""A17"",""usd"":240}",allow,The parcel was lost,terminal,'));
});
