// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT } from "../support/files.ts";

/** One way to call it for each number of arguments that it takes. */
function ways(name: string, params: any[]): string[] {
  const least = params.filter((param) => !param.optional && param.kind !== "assign").length;
  const counts = Array.from({ length: params.length - least + 1 }, (_, more) => least + more);
  return counts.map((count) => `${name}(${Array(count).fill("_").join(", ")})`);
}

function factsOf(name: string, { kind, def }: any): string[] {
  if (kind === "function") return ways(name, def.params);
  const members = [...def?.properties ?? [], ...def?.methods ?? []];
  return [
    name,
    ...(def?.constructors ?? []).flatMap(({ params }: any) => ways(`new ${name}`, params)),
    ...members.flatMap((member) => {
      const path = `${name}.${member.name}`;
      if (member.functionDef) return ways(path, member.functionDef.params);
      return member.optional ? [path, `${path} is optional`] : [path];
    }),
  ];
}

/** The exports of src/client/mod.ts, types too, with their members. */
export async function describeClient(): Promise<string[]> {
  const args = ["doc", "--json", join(ROOT, "src/client/mod.ts")];
  const { success, stdout } = await new Deno.Command(Deno.execPath(), { args, cwd: ROOT, stderr: "inherit" }).output();
  assert.ok(success, "deno doc failed");
  const [{ symbols }] = Object.values<any>(JSON.parse(new TextDecoder().decode(stdout)).nodes);
  return symbols.flatMap(({ name, declarations }: any) => declarations.flatMap((it: any) => factsOf(name, it)));
}
