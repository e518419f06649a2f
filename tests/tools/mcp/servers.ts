import { join } from "node:path";
import { ROOT } from "../../support/files.ts";

export const DENO = ["run", "-A", "--no-check", `--config=${join(ROOT, "deno.json")}`];
export const UNRULY = {
  command: Deno.execPath(),
  args: ["run", "-A", "--no-config", join(ROOT, "tests/support/unruly-mcp.ts")],
};

/** The unruly server, offering `tools` as well. */
export const offering = (tools: unknown[], env = {}) => ({ ...UNRULY, env: { TOOLS: JSON.stringify(tools), ...env } });

/** A stdio server's table in config.toml. */
export function tomlOf(name: string, { command, args, env = {} }) {
  const lines = Object.entries(env).map(([key, value]) => `env.${key} = ${JSON.stringify(value)}\n`);
  return `[mcp.${name}]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n${lines.join("")}`;
}
