import { z } from "zod";
import { isCredential, outOfBounds, whyClosed } from "../../policy/folders.ts";
import { exactLine } from "../../support/visible.ts";
import { PathArgument, realPath } from "../paths.ts";
import { type Asking, Reason, reportOnly } from "./requesting.ts";
import { defineTool, runAgain } from "../tool.ts";

export const requestDirectory = defineTool({
  name: "request_directory",
  widensScope: true,
  description: "Ask the user for a folder outside the workspace, for the rest of the session. They may give it " +
    "read-only, or give another: use what the result says.",
  schema: z.object({
    path: z.literal("").or(PathArgument).optional().describe("Leave it out to let the user choose"),
    writable: z.boolean().optional().describe("Default: false"),
    reason: Reason,
  }),

  /** Says nothing of whether the folder exists: that is for the person to reveal. */
  intent({ path: given, writable = false, reason }, scope): Asking {
    const path = given ? realPath(scope.workspace, given) : null;
    const closed = path && whyClosed(path, scope);
    if (closed) throw new Error(JSON.stringify({ granted: false, reason: closed }));
    if (path && !outOfBounds(path, writable, scope) && !isCredential(path, scope)) {
      return { effect: "none", result: JSON.stringify({ granted: true, path, writable }) };
    }
    const title = `${writable ? "Read and write" : "Read"} ${path ? exactLine(path, 120) : "a folder of your choice"}`;
    const ask = { kind: "directory" as const, title, reason, detail: { path, writable } };
    return { effect: "ask", ask, subjects: [path ?? ""] };
  },
  run: reportOnly,
  recover: runAgain,
});
