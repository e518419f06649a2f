import { join } from "node:path";
import { Client } from "../../../client/mod.ts";
import type { Settings } from "../../../config/settings.ts";
import type { Script } from "../../../contract/mod.ts";
import { newSecret } from "../../../support/ids.ts";
import type { Log } from "../../../support/log.ts";
import { connect, SURFACE } from "../connect.ts";
import type { RecordFolder } from "../record/folder.ts";
import { paint } from "../terminal/output.ts";
import type { Screen } from "../terminal/screen.ts";
import { inline } from "../terminal/text.ts";

/** Where a run's turns are run. */
export interface Host {
  client: Client;
  /** The server's URL; null for this process. */
  server: string | null;
  /** Lets turns run. */
  start(): void;
  close(): Promise<void>;
}

export function serverHost(server: string | undefined): Host {
  const client = connect({ server });
  return { client, server: client.options.url, start() {}, close: () => Promise.resolve() };
}

/** The whole app in this process, with no socket, and with all of its state in the run's folder. */
export async function ownHost(
  folder: RecordFolder,
  screen: Screen,
  setup: { settings: Settings; workspace: string; model?: string; script?: Script },
): Promise<Host> {
  const log: Log = (level, message, fields = {}) => {
    const facts = Object.entries(fields).filter(([name, value]) => value && !name.endsWith("_id"));
    const text = facts.length > 0 ? `${message} (${facts.map(([, value]) => value).join(": ")})` : message;
    if (level !== "info") screen.line(paint.yellow(`${level}: ${inline(text)}`));
  };
  const { openRuntime } = await import("../../../server/runtime.ts");
  const token = newSecret("hp");
  const databaseUrl = `file:${join(folder.path, "audit.db")}`;
  const { fetch, start, close } = await openRuntime({
    ...setup,
    databaseUrl,
    adminToken: token,
    log,
    recordFolder: folder.path,
  });
  return {
    client: new Client({ url: "http://127.0.0.1", token, surface: SURFACE, fetch }),
    server: null,
    start,
    close,
  };
}
