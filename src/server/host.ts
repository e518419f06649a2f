import { hostname } from "node:os";
import { join } from "node:path";
import { Secrets } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import { lockPresence, type Presence } from "../engine/scheduler/presence.ts";
import type { SessionFolders } from "../policy/scope.ts";
import { databaseFile, listenAddress } from "../store/open.ts";
import type { Host } from "../tools/host.ts";
import { bootId } from "../tools/shell/processes.ts";
import { serverAddress } from "../store/drivers/address.ts";
import { DatabaseUnavailable } from "../store/database.ts";
import { isInside, namesIn } from "../support/files.ts";
import { messageOf } from "../support/log.ts";
import { realPath } from "../tools/paths.ts";

export interface HostOptions {
  home: string;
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

function ownersFolder(databasePath: string): string {
  return `${databasePath}-owners`;
}

/** A state folder may be mounted on several machines, whose locks need not see each other; so each has its own. */
export function openPresence(home: string, databasePath: string | null): Presence & Disposable {
  try {
    return databasePath
      ? lockPresence(ownersFolder(databasePath))
      : lockPresence(join(home, "owners", hostname()), true);
  } catch (error) {
    throw new DatabaseUnavailable(`The database ${databasePath ?? "server"} cannot be used: ${messageOf(error)}`);
  }
}

/** Whoever can write to the database can answer a request, so its password is kept from commands like a token. */
export function secretsOf(settings: Settings, adminToken: string, databaseUrl: string): Secrets {
  const server = databaseFile(databaseUrl) === null ? serverAddress(databaseUrl) : null;
  const passwords = [...server?.secrets ?? [], server?.kind === "postgres" && settings.env.PGPASSWORD || ""];
  const listener = server?.kind === "postgres" ? listenAddress(settings.env.HOLDPOINT_DB_LISTEN) : undefined;
  return new Secrets(settings, [adminToken, ...passwords, ...listener?.secrets ?? []]);
}

export function describeHost(options: HostOptions): Host {
  const { databasePath, recordFolder } = options;
  const home = realPath("/", options.home);
  const record = recordFolder && realPath("/", recordFolder);
  const folderOf = (sessionId: string): string => record || join(home, "work", sessionId);
  const databaseFiles = databasePath
    ? [databasePath, `${databasePath}-wal`, `${databasePath}-shm`, ownersFolder(databasePath)]
    : [];
  return {
    bootId: bootId(),
    closedPaths: [home, ...databaseFiles, ...record ? [closedOf(record, options.workspace)] : []],
    registryFolder: join(record ? foldersIn(record).spool : home, "registry"),
    allRegistryFolders() {
      const within = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
      const records = new Set([...within(join(home, "sessions")).flatMap(within), ...record ? [record] : []]);
      return [home, ...[...records].map((it) => foldersIn(it).spool)].map((it) => join(it, "registry"));
    },
    contentsFolder: record ? join(foldersIn(record).spool, "contents") : join(home, "snapshots"),
    setAsideFolder: join(home, "set-aside"),
    hasRecord: Boolean(record),
    sessionIds: () => record ? [] : namesIn(join(home, "work")),
    folders: (sessionId) => foldersIn(folderOf(sessionId)),
    async removeFolders(sessionId) {
      if (!record) await Deno.remove(folderOf(sessionId), { recursive: true }).catch(() => {});
    },
  };
}
