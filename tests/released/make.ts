/**
 * Stores what this version offers to programs, as tests/released/VERSION.json, for every later version to be held to:
 *
 *     deno run -A --no-check tests/released/make.ts
 *
 * Run it for each release. The file of a released version is never made again.
 */
import { join } from "node:path";
import { VERSION } from "../../src/contract/mod.ts";
import { describe } from "./describe.ts";

/** JSON with each short value on one line. */
function print(value: unknown): string {
  const line = JSON.stringify(value);
  if (line.length <= 80 || typeof value !== "object") return line;
  if (Array.isArray(value)) return `[\n${value.map(print).join(",\n")}\n]`;
  return `{\n${Object.entries(value!).map(([key, it]) => `${JSON.stringify(key)}: ${print(it)}`).join(",\n")}\n}`;
}

const path = join(import.meta.dirname!, `${VERSION}.json`);
Deno.writeTextFileSync(path, print(await describe()), { createNew: true });
await new Deno.Command(Deno.execPath(), { args: ["fmt", "--quiet", path] }).spawn().status;
