import { findLocalServer } from "../../../config/address.ts";
import { databaseUrl, homeFolder } from "../../../config/home.ts";
import { policyToml } from "../../../config/policy-toml.ts";
import type { LoadedPolicy } from "../../../contract/mod.ts";
import { connect, type ServerOptions } from "../connect.ts";
import { Failure } from "../failure.ts";
import { print } from "../terminal/output.ts";
import { inline, plural, visibleJson } from "../terminal/text.ts";

interface ShowOptions extends ServerOptions {
  db?: string;
  json?: boolean;
}

async function findPolicy(options: ShowOptions): Promise<LoadedPolicy> {
  const env = Deno.env.toObject();
  const home = homeFolder(env);
  const hasServer = options.server !== undefined || env.HOLDPOINT_URL || findLocalServer(home);
  if (options.db === undefined && hasServer) return await connect(options).policy();
  const { storedPolicy } = await import("../../../server/checkup.ts");
  const stored = await storedPolicy(databaseUrl(home, env, options.db));
  if (!stored) {
    throw new Failure("this database has stored no policy. A server stores that of config.toml at its start.");
  }
  return stored;
}

export async function show(options: ShowOptions): Promise<void> {
  const policy = await findPolicy(options);
  const heading = inline(`# Policy ${policy.hash}, loaded at ${policy.loaded_at}`);
  print(options.json ? visibleJson(policy, 2) : `${heading}\n${policyToml(policy)}`);
}

export async function reload(options: ShowOptions): Promise<void> {
  const policy = await connect(options).reloadPolicy();
  const size = `${
    plural(Object.values(policy.rules).flat().length, "rule")
  }, and ${policy.approvals.length} of [[approvals]]`;
  print(options.json ? visibleJson(policy, 2) : `Policy ${inline(policy.hash.slice(0, 12))} is in force: ${size}.`);
}
