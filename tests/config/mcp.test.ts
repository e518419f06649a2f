import assert from "node:assert/strict";
import { configuredServer, ConfiguredServers, sessionServer } from "../../src/config/mcp.ts";
import { LIMITS } from "../../src/contract/mod.ts";
import { Secrets } from "../../src/config/secrets.ts";
import { loadSettings } from "../../src/config/settings.ts";
import { McpServer } from "../../src/contract/mod.ts";
import { tempFolder, writeFiles } from "../support/files.ts";

const URL = "http://127.0.0.1/mcp";

Deno.test("an MCP server may name its type, which must agree with the rest", () => {
  for (const type of ["http", "streamable-http", "sse"]) assert.ok(McpServer.safeParse({ type, url: URL }).success);
  assert.ok(McpServer.safeParse({ type: "stdio", command: "x" }).success);
  assert.match(McpServer.safeParse({ type: "http", command: "x" }).error.issues[0].message, /goes with/);
});

Deno.test("variables are expanded in every setting of a configured MCP server", () => {
  const env = { BIN: "/opt/bin", BASE: "http://127.0.0.1", EMPTY: "" };
  const { local, web } = ConfiguredServers.parse({
    local: { command: "${BIN}/x", args: ["${NONE:-a}", "$${BIN}", "$BIN"], cwd: "${BIN}", env: { A: "${EMPTY:-b}" } },
    web: { url: "${BASE}/mcp" },
  });
  assert.partialDeepStrictEqual(configuredServer(local, env).settings, {
    command: "/opt/bin/x",
    args: ["a", "${BIN}", "$BIN"],
    cwd: "/opt/bin",
    env: { A: "b" },
  });
  assert.equal(configuredServer(web, env).settings.url, URL);
});

Deno.test("a variable that the MCP server's own program expands is left to it", () => {
  const shell = { command: "/bin/sh", args: ["-c", "d=1; exec x ${d}"] };
  const remote = { command: "mcp-remote", args: ["--header", "Authorization:${AUTH}"], env: { AUTH: "x" } };
  for (const entry of [shell, remote]) assert.deepEqual(configuredServer(entry, {}).settings.args, entry.args);
});

Deno.test("an unset variable is refused by name", () => {
  const { fault } = configuredServer({ url: URL, headers: { Authorization: "Bearer ${TRACKER}" } }, {});
  assert.equal(fault, "it needs TRACKER to be set in Holdpoint's environment");
});

Deno.test("variables are not expanded for a session's own MCP server", () => {
  assert.deepEqual(sessionServer({ url: URL, headers: { A: "${HOME}" } }).settings.headers, { A: "${HOME}" });
});

Deno.test("an MCP server's expanded secrets are redacted and kept from commands, and ordinary values are not", async () => {
  using home = tempFolder();
  writeFiles(home.path, {
    "config.toml": `[mcp.web]\ntype = "http"\nurl = "${URL}"\nheaders = { X-Team = "\${TEAM}", X-Pin = "\${PIN}" }
[mcp.db]\ncommand = "db"\nargs = ["\${FOLDER}", "--api-key", "\${K}"]\nenv = { DB = "\${DB}" }`,
  });
  const env = {
    TEAM: "value-of-team",
    PIN: "1234",
    K: "value-of-key",
    FOLDER: "/some/folder",
    DB: "postgres://me:the-password@127.0.0.1/db",
  };
  const secrets = new Secrets(await loadSettings(home.path, env), []);
  assert.equal(secrets.redact("value-of-team value-of-key the-password"), "[redacted] [redacted] [redacted]");
  assert.deepEqual(secrets.commandEnv, { FOLDER: "/some/folder" });
});

Deno.test("a session's server with very many secrets is not started, since each costs a search of all it says", () => {
  const withSecrets = (length) => {
    const env = Object.fromEntries(Array.from({ length }, (_, at) => [`TOKEN_${at}`, `the-secret-${at}`]));
    return sessionServer({ command: "notes", env });
  };
  assert.equal(withSecrets(LIMITS.mcpSecrets).fault, undefined);
  assert.match(withSecrets(LIMITS.mcpSecrets + 1).fault, /limit of 100 secrets/);
});
