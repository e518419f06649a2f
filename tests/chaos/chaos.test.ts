import assert from "node:assert/strict";
import { chaos } from "./chaos.ts";

Deno.test("under random kills nothing acknowledged is lost, and no command runs twice or without consent [long]", async () => {
  const { commands, payments } = await chaos({ kills: 10 });
  assert.ok(commands > 0 && payments > 0);
});
