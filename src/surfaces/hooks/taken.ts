/**
 * An agent that is connected both for the user and for a project starts two hooks for one call, and waits for both. The
 * first takes the call, and the other leaves it to that one, so that people are asked once.
 */
import { join } from "node:path";
import { LIMITS } from "../../contract/limits.ts";
import { namesIn, unlessMissing } from "../../support/files.ts";
import { jsonHash } from "../../support/ids.ts";
import type { AskingInput } from "./input.ts";
import { notesFolder } from "./notes.ts";

function removeIfOld(path: string): void {
  const age = Date.now() - Number(unlessMissing(() => Deno.lstatSync(path))?.mtime);
  if (Math.abs(age) > LIMITS.hookAllowedSeconds * 1000) unlessMissing(() => Deno.removeSync(path));
}

/** Takes the call for the hook of `scope`, unless another has it. In doubt both ask. */
export function isTakenByAnother(home: string, input: AskingInput, scope = "user"): boolean {
  // With no id, this could be a later call like the first, which would run if no hook spoke.
  if (input.event === "PreToolUse" && !input.callId) return false;
  const folder = notesFolder(home, "taken");
  const [path, own] = [join(folder, jsonHash(input)), jsonHash(scope)];
  try {
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of namesIn(folder)) removeIfOld(join(folder, name));
    // A link is made, with what it says, in one step.
    Deno.symlinkSync(own, path);
    return false;
  } catch (error) {
    return error instanceof Deno.errors.AlreadyExists && (unlessMissing(() => Deno.readLinkSync(path)) ?? own) !== own;
  }
}
