import { invalid, Problem } from "../../contract/mod.ts";
import { isWithin, outsideFolders } from "../../policy/confinement.ts";
import { whyClosed } from "../../policy/folders.ts";
import { folderOffer } from "../../policy/grants.ts";
import type { Scope } from "../../policy/scope.ts";
import { unlessMissing } from "../../support/files.ts";
import { messageOf } from "../../support/log.ts";
import { realPath } from "../../tools/paths.ts";
import { succeeded } from "../../tools/tool.ts";
import { currentScope } from "../examine.ts";
import type { AnswerEffect } from "./effect.ts";

/** The real path of a folder that can be granted. Throws a 422 otherwise, or a 403 if it is not the member's. */
function grantableFolder(given: string, scope: Scope): string {
  try {
    const path = realPath(scope.workspace, given);
    if (scope.confinedTo && !isWithin(path, scope.confinedTo)) {
      throw new Problem(403, "forbidden", `path: ${outsideFolders(given, scope.confinedTo)}`, { field: "path" });
    }
    const closed = whyClosed(path, scope);
    if (closed) throw new Error(closed);
    const info = unlessMissing(() => Deno.statSync(path));
    if (!info?.isDirectory) throw new Error(`${path} ${info ? "is not a folder" : "does not exist"}`);
    return path;
  } catch (error) {
    throw error instanceof Problem ? error : invalid("path", messageOf(error));
  }
}

export const directory: AnswerEffect<"directory"> = {
  async accept({ detail, session_id }, answer, engine) {
    const given = answer.path ?? detail.path;
    if (given === null) throw invalid("path", "is required: the agent named no folder");
    const path = grantableFolder(given, await currentScope(engine, session_id));
    if (given === detail.path && path !== given) {
      throw invalid("path", `${given} has become a link to ${path} since it was shown. Send that path to grant it`);
    }
    const writable = answer.writable ?? detail.writable;
    const outcome = succeeded(JSON.stringify({ granted: true, path, writable }));
    return { outcome, grants: [folderOffer(path, writable)] };
  },

  refuse: (reason) => ({ status: "denied", result: JSON.stringify({ granted: false, reason }) }),
};
