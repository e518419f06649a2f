import assert from "node:assert/strict";
import { textOf } from "../support/files.ts";
import { breaks } from "./compare.ts";
import { describe } from "./describe.ts";

const releases = [...Deno.readDirSync(import.meta.dirname!)].map(({ name }) => name).filter((it) =>
  it.endsWith(".json")
);
assert.ok(releases.length > 0);

let today;

for (const release of releases) {
  Deno.test(`all that ${release} describes is still offered`, async () => {
    today ??= await describe();
    assert.deepEqual(breaks(JSON.parse(textOf(import.meta.dirname!, release)), today), []);
  });
}
