/** What a member may ask of a session. Each refusal is a 403 that says why. */
import { type NewSession, Problem, type SessionPatch } from "../../contract/mod.ts";
import { isPrivateSite, isWithin, outsideFolders } from "../../policy/confinement.ts";
import { findPerson } from "../../store/people.ts";
import { realPath } from "../../tools/paths.ts";
import type { Engine } from "../engine.ts";

export function refused(field: string, why: string): Problem {
  return new Problem(403, "forbidden", `${field}: ${why}`, { field });
}

export function checkMemberServers({ mcp_servers }: Pick<NewSession | SessionPatch, "mcp_servers">): void {
  if (Object.keys(mcp_servers ?? {}).length === 0) return;
  throw refused("mcp_servers", "only an admin can add one, since the server would run it, or call it, as itself");
}

async function foldersOf({ store }: Engine, person: string): Promise<string[]> {
  return (await store.read((db) => findPerson(db, person)))?.folders ?? [];
}

function preferredOf({ defaults }: Engine, folders: string[]): string | undefined {
  return isWithin(defaults.workspace, folders) ? defaults.workspace : folders[0];
}

/** The server's default workspace if the member may use it, or else their first folder. */
export async function defaultWorkspaceOf(engine: Engine, person: string): Promise<string | undefined> {
  return preferredOf(engine, await foldersOf(engine, person));
}

/** Gives the real path of the session's workspace. A refusal is the same whether or not the folder exists. */
export async function checkMemberSession(engine: Engine, person: string, body: NewSession): Promise<string> {
  checkMemberServers(body);
  const site = body.allowed_sites?.find((it) => isPrivateSite(it, engine.config.private_sites));
  if (site) throw refused("allowed_sites", `${site} is private, and a member's session can reach only public sites`);

  const folders = await foldersOf(engine, person);
  const preferred = preferredOf(engine, folders);
  if (!preferred && !body.workspace) {
    // A session without our tools opens no file, and the confinement would not let it.
    if (body.builtin_tools?.length === 0) return "/";
    throw refused("workspace", "you have no folders. Ask an admin for one, or send builtin_tools: []");
  }
  const given = body.workspace ?? ".";
  try {
    const real = realPath(preferred ?? "/", given);
    if (isWithin(real, folders)) return real;
  } catch { /* A path that cannot be followed is not known to lead inside. */ }
  throw refused("workspace", outsideFolders(given, folders));
}
