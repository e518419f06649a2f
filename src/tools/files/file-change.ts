import type { z } from "zod";
import { LIMITS } from "../../contract/mod.ts";
import { ifThere } from "../../support/files.ts";
import { headAndTail } from "../../support/text.ts";
import { draftOf, hashOf, looksBinary, readBytes, writeAtomically } from "./file-content.ts";
import { realPath } from "../paths.ts";
import { AGAIN, defineTool, LOST, succeeded, type Tool } from "../tool.ts";

export const CHANGED_SINCE_SHOWN = "The file changed after this call was shown for approval, so nothing was written. " +
  "Read it again and propose the change anew.";

const DIFF_MS = 200;

async function differ(path: string): Promise<(before: Uint8Array | null, after: Uint8Array) => string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import("diff");
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return (before, after) => {
    const old = before && looksBinary(before) ? `(${before.length} bytes of binary data)\n` : null;
    const [from, to] = [old ?? decoder.decode(before ?? undefined), decoder.decode(after)];
    const options = { context: 3, timeout: DIFF_MS, headerOptions: FILE_HEADERS_ONLY };
    const marked = (text: string, mark: string): string => text.replace(/\n$/, "").replace(/^/gm, mark);
    const patch = createTwoFilesPatch(before ? path : "/dev/null", path, from, to, undefined, undefined, options) ??
      `--- ${path}\n+++ ${path}\n@@ the whole file @@\n${marked(from, "-")}\n${marked(to, "+")}\n`;
    return headAndTail(patch, LIMITS.diffChars);
  };
}

interface FileChange<A> {
  name: string;
  description: string;
  schema: z.ZodType<A>;
  /**
   * The new content does not depend on the old. Its diff is then from the file on disk: one from what an earlier call
   * would leave hides changes that still happen if that call is denied.
   */
  replacesAll?: boolean;
  /** The file's new content, given the old. Pure. */
  apply(args: A, before: Uint8Array | null): Uint8Array;
}

/** A tool that replaces one file. The hashes before and after show, following a crash, whether it did. */
export function defineFileChange<A extends { path: string }>(
  { apply, replacesAll, ...definition }: FileChange<A>,
): Tool {
  return defineTool({
    ...definition,
    intent: ({ path }, { workspace }) => ({ effect: "write" as const, path: realPath(workspace, path) }),

    async preview(args, { path }, overlay) {
      const onDisk = await readBytes(path);
      const before = replacesAll ? onDisk : overlay.get(path) ?? onDisk;
      const after = apply(args, before);
      if (after.length > LIMITS.fileBytes) throw new Error(`A file may have at most ${LIMITS.fileBytes} bytes.`);
      overlay.set(path, after);
      const diffOf = await differ(path);
      let diff: string | undefined;
      const binding = { path, before: hashOf(onDisk), after: hashOf(after) };
      return { binding, diff: () => diff ??= diffOf(before, after) };
    },

    async run(args, { path }, { call, run }) {
      const before = await readBytes(path);
      const after = apply(args, before);
      await writeAtomically(path, after, run.id, () => {
        const now = hashOf(ifThere(() => Deno.readFileSync(path)));
        const asBound = now === call.binding!.before && hashOf(after) === call.binding!.after;
        if (!asBound || realPath("/", path) !== path) throw new Error(CHANGED_SINCE_SHOWN);
      });
      return succeeded(`${before ? "Updated" : "Created"} ${path} (${after.length} bytes).`);
    },

    async recover({ call, run }) {
      const { path, before, after } = call.binding!;
      // First, so that a process that was only paused can no longer put it in place.
      await Deno.remove(draftOf(path, run.id)).catch(() => {});
      const now = hashOf(await readBytes(path));
      if (now === after) return succeeded(`${before ? "Updated" : "Created"} ${path}.`);
      return now === before ? AGAIN : LOST;
    },
  });
}
