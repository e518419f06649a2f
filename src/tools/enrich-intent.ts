import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Intent } from "../policy/intent.ts";
import { RUNS_LATER } from "../policy/protected.ts";
import type { Scope } from "../policy/scope.ts";
import { ifThere, isInside } from "../support/files.ts";
import { realPathOrSame } from "./real-paths.ts";

/** The protected names at the top of the workspace that lead to `path`, directly or through a link. */
function protectedNamesOf(path: string, workspace: string): string[] {
  // One listing costs far less than failing to resolve each name that is absent.
  const present = new Set(ifThere(() => readdirSync(workspace))?.map((name) => name.toLowerCase()));
  return RUNS_LATER.filter((name) =>
    present.has(name.split("/")[0]!.toLowerCase()) && isInside(path, realPathOrSame(join(workspace, name)))
  );
}

/** Adds what the policy needs to know and, being pure, cannot find out. */
export async function enrichIntent(intent: Intent, { rules, workspace }: Scope): Promise<Intent> {
  if (intent.effect === "command" && Object.values(rules).some((list) => list.length > 0)) {
    return { ...intent, line: (await import("../policy/command-line.ts")).readCommandLine(intent.command) };
  }
  return intent.effect === "write" ? { ...intent, linkedFrom: protectedNamesOf(intent.path, workspace) } : intent;
}
