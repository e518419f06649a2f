import { dirname, isAbsolute, join, parse, resolve, sep } from "node:path";
import { z } from "zod";
import { LIMITS } from "../contract/mod.ts";
import { expandHome, unlessMissing } from "../support/files.ts";

export const PathArgument = z.string().min(1).max(LIMITS.pathChars)
  .refine((path) => !path.includes("\0"), "must not contain NUL")
  .describe("Absolute, or relative to the workspace");

/** The names in `path`, last first. */
function namesOf(path: string): string[] {
  return path.slice(parse(path).root.length).split(sep).filter((name) => name !== "" && name !== ".").reverse();
}

/**
 * Where `path` really leads, even if it, or the target of a link on the way, does not exist yet. Links are followed
 * here, with a limit on the steps, because the system's own way can take seconds over links made for the purpose.
 */
export function realPath(base: string, path: string): string {
  const absolute = resolve(base, expandHome(path));
  const ahead = namesOf(absolute);
  let existing = parse(absolute).root;
  const missing: string[] = [];
  for (let steps = 1; ahead.length > 0; steps++) {
    if (steps > LIMITS.pathSteps) throw new Error(`${path} leads through too many links or folders.`);
    const name = ahead.pop()!;
    if (name === "..") {
      if (missing.pop() === undefined) existing = dirname(existing);
      continue;
    }
    const next = join(existing, name);
    const info = missing.length > 0 ? null : unlessMissing(() => Deno.lstatSync(next));
    if (!info) missing.push(name);
    else if (!info.isSymlink) existing = next;
    else {
      const target = Deno.readLinkSync(next);
      if (isAbsolute(target)) existing = parse(target).root;
      ahead.push(...namesOf(target));
    }
  }
  // Where a file system ignores case, this gives the names as they are stored.
  return join(unlessMissing(() => Deno.realPathSync(existing)) ?? existing, ...missing);
}
