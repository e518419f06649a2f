import { dirname, join } from "node:path";
import { ifThere } from "../../support/files.ts";
import { realEntry } from "./inspect.ts";

/**
 * A mount can guard only what exists, and git would obey even an empty stand-in for some of its files. So those that
 * must stay absent are noted in the run's folder, where the command cannot reach, and are removed after it.
 */

const NOTE = "absent.json";

export function noteAbsent(runFolder: string, paths: string[]): void {
  if (paths.length > 0) Deno.writeTextFileSync(join(runFolder, NOTE), JSON.stringify(paths));
}

/** Removes what a run has put where there had to be nothing, and says what became of each. */
export function removePlanted(runFolder: string): string[] {
  const paths: string[] = JSON.parse(ifThere(() => Deno.readTextFileSync(join(runFolder, NOTE))) || "[]");
  return paths.filter((path) => realEntry(dirname(path))).flatMap((path) => {
    try {
      if (!ifThere(() => Deno.lstatSync(path))) return [];
      Deno.removeSync(path, { recursive: true });
      return [`${path} was removed: it would change what git runs outside the sandbox.`];
    } catch {
      return [`${path} could not be removed, and may change what git runs outside the sandbox. Tell the user.`];
    }
  });
}
