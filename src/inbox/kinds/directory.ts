import { invalid } from "../../contract/mod.ts";
import { folderOffer } from "../../policy/grants.ts";
import { messageOf } from "../../support/log.ts";
import { realPath } from "../../tools/paths.ts";
import { ungrantable } from "../../tools/ask/request-directory.ts";
import { type Scope, succeeded } from "../../tools/tool.ts";
import { type Kind, requireDecision } from "../kind.ts";

function folderAt(given: string, scope: Scope): string {
  try {
    const path = realPath(scope.session.workspace, given);
    const fault = ungrantable(path, scope);
    if (fault) throw new Error(fault);
    return path;
  } catch (error) {
    throw invalid("path", messageOf(error));
  }
}

export const directory: Kind<"directory"> = {
  fields: ["path", "writable"],

  accept({ detail }, answer, scope) {
    requireDecision(answer);
    const given = answer.path ?? detail.path;
    if (given === null) throw invalid("path", "is required: the agent named no folder");
    const path = folderAt(given, scope);
    if (given === detail.path && path !== given) {
      throw invalid("path", `${given} has become a link to ${path} since it was shown. Send that path to grant it`);
    }
    const writable = answer.writable ?? detail.writable;
    const outcome = succeeded(JSON.stringify({ granted: true, path, writable }));
    return { outcome, grants: [folderOffer(path, writable)] };
  },

  refuse: (reason) => ({ status: "denied", result: JSON.stringify({ granted: false, reason }) }),
};
