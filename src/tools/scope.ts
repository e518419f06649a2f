import { hasConditions } from "../config/policy.ts";
import { isBackends } from "../inbox/end-user.ts";
import { callerOf, withGroups } from "../policy/callers.ts";
import { whyNotPersonal } from "../policy/confinement.ts";
import type { PolicyInForce } from "../policy/loaded.ts";
import type { Caller, Scope } from "../policy/scope.ts";
import { promptedBy } from "../store/turns.ts";
import { loadConditions } from "../support/conditions/mod.ts";
import { findPersonById } from "../store/people.ts";
import type { SessionRow } from "../store/rows.ts";
import type { Db } from "../store/schema.ts";
import { grantsOf } from "../store/grants.ts";
import type { Host } from "./host.ts";
import { realCredentialPaths, realProgramPaths } from "./real-paths.ts";

/** Whoever sent the active turn's prompt. A token with no person acts for the session's owner. */
async function readCaller(db: Db, { active_turn_id, owner_name, on_behalf_of }: Readonly<SessionRow>): Promise<Caller> {
  const caller = callerOf("agent", active_turn_id ? await promptedBy(db, active_turn_id) : null, on_behalf_of);
  return await withGroups(db, { ...caller, person: caller.person ?? owner_name });
}

/** Why no person can have `folder` on this machine, or null. */
export function whyNotPersonalHere(folder: string, closedPaths: string[]): string | null {
  return whyNotPersonal(folder, {
    closedPaths,
    credentialPaths: realCredentialPaths(),
    programPaths: realProgramPaths(),
  });
}

/** Checked again here, since the server may have been moved into one. A person who was removed has none. */
async function usableFolders(db: Db, owner: string, host: Host): Promise<string[]> {
  const folders = (await findPersonById(db, owner))?.folders ?? [];
  return folders.filter((folder) => !whyNotPersonalHere(folder, host.closedPaths));
}

export async function readScope(
  db: Db,
  session: Readonly<SessionRow>,
  policy: PolicyInForce,
  host: Host,
  now: number,
): Promise<Scope> {
  const { rules } = session;
  const isConditional = policy.hasConditions || (rules !== null && hasConditions({ rules }));
  if (isConditional) await loadConditions();
  return {
    policy,
    caller: isConditional ? await readCaller(db, session) : callerOf("agent", null),
    metadata: session.metadata ?? {},
    now,
    sessionId: session.id,
    workspace: session.workspace,
    mode: session.approval_mode,
    rules,
    hasRules: policy.hasRules || rules !== null,
    hasConditions: isConditional,
    grants: (await grantsOf(db, session)).map(({ covers }) => covers),
    restored: Boolean(session.restored),
    builtInTools: session.builtin_tools ?? null,
    folders: host.folders(session.id),
    confinedTo: session.confined ? await usableFolders(db, session.owner!, host) : null,
    isBackends: isBackends(session),
    closedPaths: host.closedPaths,
    credentialPaths: realCredentialPaths(),
    programPaths: realProgramPaths(),
  };
}
