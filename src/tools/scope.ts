import type { Config } from "../config/schema.ts";
import type { Scope } from "../policy/scope.ts";
import type { SessionRow } from "../store/rows.ts";
import type { Db } from "../store/schema.ts";
import { listGrants } from "../store/sessions.ts";
import type { Host } from "./host.ts";
import { realCredentialPaths, realProgramPaths } from "./real-paths.ts";

export async function readScope(
  db: Db,
  session: Readonly<SessionRow>,
  { rules, approvals }: Pick<Config, "rules" | "approvals">,
  host: Host,
): Promise<Scope> {
  return {
    sessionId: session.id,
    workspace: session.workspace,
    mode: session.approval_mode,
    rules,
    approvals,
    grants: (await listGrants(db, session.id)).map(({ covers }) => covers),
    builtInTools: session.builtin_tools ?? null,
    folders: host.folders(session.id),
    closedPaths: host.closedPaths,
    credentialPaths: realCredentialPaths(),
    programPaths: realProgramPaths(),
  };
}
