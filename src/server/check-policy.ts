import { existsSync } from "node:fs";
import { SettingsError } from "../config/file.ts";
import { isEmptyPolicy } from "../config/policy.ts";
import { configPathIn, type Settings } from "../config/settings.ts";
import type { LoadedPolicy } from "../contract/mod.ts";
import { loadedPolicy } from "../policy/loaded.ts";
import { databaseFile, readIfMigrated } from "../store/open.ts";
import { lastPolicy, policyHolders } from "../store/policies.ts";
import type { PolicyHolderRow } from "../store/rows.ts";
import { timestamp } from "../support/clock.ts";
import { realPath } from "../tools/paths.ts";
import type { Check } from "./check.ts";
import { openPresence } from "./host.ts";
import { isLive } from "./policy-holders.ts";

/** The policy that last came into force on the database, or null if none has. It needs no server. */
export async function storedPolicy(databaseUrl: string): Promise<LoadedPolicy | null> {
  const file = databaseFile(databaseUrl);
  if (file && !existsSync(file)) throw new SettingsError(`there is no database at ${file}. Pass --db or --server.`);
  let found: LoadedPolicy | null = null;
  await readIfMigrated(databaseUrl, async (db) => {
    const last = await lastPolicy(db);
    if (last) found = { hash: last.hash, loaded_at: timestamp(last.loaded_at), ...last.policy };
  });
  return found;
}

async function liveHolders(home: string, databaseUrl: string): Promise<PolicyHolderRow[]> {
  const holders: PolicyHolderRow[] = [];
  await readIfMigrated(databaseUrl, async (db) => void holders.push(...await policyHolders(db)));
  if (holders.length === 0) return [];
  const file = databaseFile(databaseUrl);
  using presence = openPresence(realPath("/", home), file && realPath("/", file));
  return holders.filter((holder) => isLive(holder, presence, file !== null, Date.now()));
}

const short = (hash: string): string => hash.slice(0, 12);

/** No line if there is no policy, in the file or in force. */
export async function checkPolicy({ home, config, configPath }: Settings, databaseUrl: string): Promise<Check[]> {
  const line = (ok: boolean, detail: string): Check[] => [{ name: "policy", ok, detail }];
  const [path, { hash }] = [configPathIn(home), loadedPolicy(config, 0)];
  const live = await liveHolders(home, databaseUrl);
  if (new Set(live.map((holder) => holder.hash)).size > 1) {
    const each = live.map((holder) => `${holder.label} has ${short(holder.hash)}`).join(", ");
    const remedy = 'Give them one config.toml, and run "holdpoint policy reload" for each.';
    return line(false, `The servers of this database differ: ${each}. ${path} has ${short(hash)}. ${remedy}`);
  }
  const last = configPath === null && await storedPolicy(databaseUrl).catch(() => null);
  if (last && !isEmptyPolicy(last)) {
    return line(
      false,
      `There is no ${path}, and no server starts without it. "holdpoint policy show" prints its policy.`,
    );
  }
  if (live[0] && live[0].hash !== hash) {
    return line(
      false,
      `${path} is not the policy in force, which is ${short(live[0].hash)}. Run "holdpoint policy reload".`,
    );
  }
  if (isEmptyPolicy(config)) return [];
  return line(true, `${path} (${short(hash)}) ${live[0] ? "is in force" : "comes into force when a server starts"}.`);
}
