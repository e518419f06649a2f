import { resolve } from "node:path";
import { SettingsError } from "../config/file.ts";
import { databaseUrl, homeFolder } from "../config/home.ts";
import { LibsqlDatabase } from "../store/drivers/libsql.ts";
import { databaseFile } from "../store/open.ts";
import { unlessMissing } from "../support/files.ts";
import { messageOf } from "../support/log.ts";

/**
 * Copies the database as of one commit, while servers go on using it. It is neither migrated nor changed, so this is
 * safe before an upgrade. The copy gets its name only once it is complete and synced.
 */
export async function backup(file: string, options: { db?: string }): Promise<void> {
  const env = Deno.env.toObject();
  const path = databaseFile(databaseUrl(homeFolder(env), env, options.db));
  if (path === null) {
    throw new SettingsError("backup copies a database file. For a server, use its own tools, such as pg_dump.");
  }
  if (!unlessMissing(() => Deno.statSync(path))) throw new SettingsError(`there is no database at ${path}`);
  const target = resolve(file);
  if (unlessMissing(() => Deno.lstatSync(target))) {
    throw new SettingsError(`${target} exists, and backup never overwrites`);
  }
  const partial = `${target}.${Deno.pid}.partial`;
  try {
    Deno.openSync(partial, { createNew: true, write: true, mode: 0o600 }).close();
  } catch (error) {
    throw new SettingsError(`cannot write ${target}: ${messageOf(error)}`);
  }
  const database = new LibsqlDatabase({ path });
  try {
    await database.backup(partial);
    using copy = Deno.openSync(partial, { write: true });
    copy.syncSync();
    Deno.renameSync(partial, target);
    console.log(`Copied ${path} to ${target} (${copy.statSync().size} bytes).`);
  } finally {
    unlessMissing(() => Deno.removeSync(partial));
    await database.close();
  }
}
