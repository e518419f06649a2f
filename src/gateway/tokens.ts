import type { FixedConfig } from "../config/schema.ts";
import { invalid, type NewToken, Problem } from "../contract/mod.ts";
import type { Principal } from "../policy/access.ts";

/** Throws unless `maker` may give a token these servers. */
export function checkServers(configured: FixedConfig["mcp"], { scope, servers }: NewToken, maker: Principal): void {
  if (servers && scope !== "gateway") throw invalid("servers", "are only for a token of scope gateway");
  const usable = Object.keys(configured).filter((name) => maker.scope === "admin" || configured[name]!.members);
  for (const [at, name] of servers?.entries() ?? []) {
    if (usable.includes(name)) continue;
    if (Object.hasOwn(configured, name)) {
      throw new Problem(
        403,
        "forbidden",
        `The server ${name} does not have members = true, so only an admin can give it.`,
      );
    }
    throw invalid(
      `servers[${at}]`,
      `${name} was not under [mcp] in config.toml when the server started. There is ${usable.join(", ") || "none"}`,
    );
  }
}
