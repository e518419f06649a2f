import assert from "node:assert/strict";
import { documentedNames, offeredNames } from "./names.ts";

Deno.test("every name that the docs of the last release show is still offered", async () => {
  const offered = await offeredNames();
  const gone = Object.entries(documentedNames()).flatMap(([where, names]) =>
    names.filter((name) => !offered[where]?.includes(name)).map((name) => `${where}: ${name}`)
  );
  assert.deepEqual(gone, []);
});
