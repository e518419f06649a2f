import { hostname } from "node:os";
import { join } from "node:path";
import { Secrets } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import type { Presence } from "../engine/parts.ts";
import { lockPresence } from "../engine/scheduler/presence.ts";
import { bootId } from "../tools/shell/processes.ts";
import { serverAddress } from "../store/drivers/address.ts";
import { DatabaseUnavailable } from "../store/database.ts";
import { isInside } from "../support/files.ts";
import { messageOf } from "../support/log.ts";
import { realPath } from "../tools/paths.ts";
import type { Host, SessionFolders } from "../tools/tool.ts";

export interface HostOptions {
  settings: Settings;
  adminToken: string;
  databaseUrl: string;
  /** The database's file, if it is one. */
  databasePath: string | null;
  workspace: string;
  /** For a process with one session: the folder that holds its scratch, tool-output and spool. */
  recordFolder?: string;
}

function foldersIn(folder: string): SessionFolders {
  return { scratch: join(folder, "scratch"), output: join(folder, "tool-output"), spool: join(folder, "spool") };
}

/** An agent must not write its own record. If the workspace itself is in there, only the spool can be closed. */
function closedOf(record: string, workspace: string): string {
  return isInside(realPath(Deno.cwd(), workspace), record) ? foldersIn(record).spool : record;
}

export function ownersFolder(databasePath: string): string {
  return `${databasePath}-owners`;
}

/** A state folder may be mounted on several machines, whose locks need not see each other; so each has its own. */
export function openPresence({ home }: Host, databasePath: string | null): Presence & Disposable {
  try {
    return databasePath
      ? lockPresence(ownersFolder(databasePath))
      : lockPresence(join(home, "owners", hostname()), true);
  } catch (error) {
    throw new DatabaseUnavailable(`The database ${databasePath ?? "server"} cannot be used: ${messageOf(error)}`);
  }
}

export function describeHost(options: HostOptions): Host {
  const { settings, adminToken, databaseUrl, databasePath, recordFolder } = options;
  const home = realPath("/", settings.home);
  const record = recordFolder && realPath("/", recordFolder);
  const folderOf = (sessionId: string): string => record || join(home, "work", sessionId);
  const databaseFiles = databasePath
    ? [databasePath, `${databasePath}-wal`, `${databasePath}-shm`, ownersFolder(databasePath)]
    : [];
  // Whoever can write to the database can answer a request, so its password is kept from commands like a token.
  const server = databasePath ? null : serverAddress(databaseUrl);
  const passwords = [...server?.secrets ?? [], server?.kind === "postgres" && settings.env.PGPASSWORD || ""];
  return {
    ...settings,
    boot: bootId(),
    held: new Secrets(settings, [adminToken, ...passwords]),
    closedPaths: [home, ...databaseFiles, ...record ? [closedOf(record, options.workspace)] : []],
    folders: (sessionId) => foldersIn(folderOf(sessionId)),
    async removeFolders(sessionId) {
      if (!record) await Deno.remove(folderOf(sessionId), { recursive: true }).catch(() => {});
    },
  };
}
