import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { paceOutput } from "../../../src/tools/mcp/message-limits.ts";

Deno.test("a program's output is handed on in small pieces, to the last byte, though the program has exited", async () => {
  const { stdout } = spawn("seq", ["50000"], { stdio: ["ignore", "pipe", "ignore"] });
  const pieces: Buffer[] = [];
  stdout.on("data", (piece) => pieces.push(piece));
  paceOutput(stdout);
  await once(stdout, "close");
  assert.equal(Buffer.concat(pieces).toString(), Array.from({ length: 50_000 }, (_, at) => `${at + 1}\n`).join(""));
  assert.ok(Math.max(...pieces.map(({ length }) => length)) <= 16 * 1024);
});
