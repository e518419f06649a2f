import { toolsFolder } from "../config/home.ts";
import type { Secrets } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import type { ToolSpec } from "../contract/mod.ts";
import { isBackends } from "../inbox/end-user.ts";
import { WITHHELD_TOOLS } from "../policy/confinement.ts";
import type { PolicyHolder } from "../policy/loaded.ts";
import type { Scope } from "../policy/scope.ts";
import { getSetup } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import type { Log } from "../support/log.ts";
import { askUser } from "./ask/ask-user.ts";
import { requestDirectory } from "./ask/request-directory.ts";
import { requestNetworkAccess } from "./ask/request-network-access.ts";
import { requestToolInstall } from "./ask/request-tool-install.ts";
import { recorded } from "./changes/recorded.ts";
import { Snapshots } from "./changes/snapshots.ts";
import { editFile } from "./files/edit-file.ts";
import { listFiles } from "./files/list-files.ts";
import { readFile } from "./files/read-file.ts";
import { searchFiles } from "./files/search-files.ts";
import { writeFile } from "./files/write-file.ts";
import type { Host } from "./host.ts";
import type { McpLogins } from "./mcp/oauth/logins.ts";
import { McpPool } from "./mcp/pool.ts";
import { isCurrent } from "./mcp/preamble.ts";
import { ownSpec } from "./own/spec.ts";
import { Sandbox } from "./sandbox/sandbox.ts";
import { readScope } from "./scope.ts";
import { Supervisor } from "./shell/background/supervisor.ts";
import { processTools } from "./shell/background/tools.ts";
import { runShell } from "./shell/run-shell.ts";
import { systemPrompt } from "./system-prompt.ts";
import type { Tool, Toolbox } from "./tool.ts";
import { githubCreateIssue, githubToken } from "./web/github-create-issue.ts";
import { webFetch } from "./web/web-fetch.ts";

const CHANGE_FILES = ["write_file", "edit_file", "run_shell"];

/** Each is given the part of the settings that it needs. */
function builtInTools(
  settings: Settings,
  secrets: Secrets,
  sandbox: Sandbox,
  supervisor: Supervisor,
  bootId: string,
  log: Log,
): Tool[] {
  const { config, home } = settings;
  const token = githubToken(settings);
  return [
    readFile(secrets),
    listFiles,
    searchFiles(secrets),
    writeFile(secrets),
    editFile(secrets),
    runShell({ supervisor, sandbox, secrets, bootId, toolsFolder: toolsFolder(home), log }),
    ...processTools(supervisor, secrets),
    askUser,
    requestDirectory,
    requestNetworkAccess,
    requestToolInstall(config.tools, toolsFolder(home)),
    webFetch(config.private_sites, secrets),
    ...token ? [githubCreateIssue(config.github.base_url, token, secrets)] : [],
  ];
}

/** For a process that opens no database. Only running a command would need one. */
export function builtInSpecs(settings: Settings, secrets: Secrets): ToolSpec[] {
  const sandbox = new Sandbox(settings, null as never);
  return builtInTools(settings, secrets, sandbox, null as never, "", () => {}).map((tool) => tool.spec());
}

function keeps({ builtInTools, confinedTo }: Scope, name: string): boolean {
  if (confinedTo && WITHHELD_TOOLS.includes(name)) return false;
  return builtInTools?.includes(name) ?? true;
}

export function openToolbox(
  settings: Settings,
  policy: PolicyHolder,
  secrets: Secrets,
  host: Host,
  store: Store,
  log: Log,
  mcpLogins?: McpLogins,
): Toolbox {
  const scopeOf: Toolbox["readScope"] = (db, session) =>
    readScope(db, session, policy.current, host, store.database.now());
  const sandbox = new Sandbox(settings, store);
  const processes = new Supervisor(host, sandbox, store, log);
  const snapshots = new Snapshots(host, store, log);
  const builtIn = builtInTools(settings, secrets, sandbox, processes, host.bootId, log)
    .map((tool) => CHANGE_FILES.includes(tool.name) ? recorded(tool, snapshots, log) : tool);
  const builtInNamed = (name: string): Tool | undefined => builtIn.find((it) => it.name === name);
  const mcp = new McpPool(settings, secrets, log, mcpLogins);
  // A turn that is cancelled while a form is open ends without its call's tool being run again.
  store.afterCommit(({ session, events }) => {
    if (events.some(({ type }) => /^turn_(cancelled|failed|completed)$/.test(type))) mcp.abandonOpenCalls(session.id);
  });
  return {
    bootId: host.bootId,
    closedPaths: host.closedPaths,
    processes,
    snapshots,
    sandbox: () => sandbox.state(),
    readScope: scopeOf,

    async preamble(session, { instructions, mcp_servers: own, tools }, stored) {
      const offered = await mcp.preamble(
        {
          sessionId: session.id,
          workspace: session.workspace,
          own,
          confined: Boolean(session.confined),
          isBackends: isBackends(session),
        },
        session.active_turn_id,
      );
      if (stored && isCurrent(stored, offered)) return stored;
      const scope = await store.read((db) => scopeOf(db, session));
      const system = await systemPrompt(scope, session.created_at, instructions, sandbox.state().active) +
        offered.section;
      const kept = builtIn.filter(({ name }) => keeps(scope, name)).map((tool) => tool.spec());
      return { system, tools: [...kept, ...(tools ?? []).map(ownSpec), ...offered.tools] };
    },

    async find(name, scope) {
      const tool = builtInNamed(name);
      if (tool) return keeps(scope, name) ? tool : undefined;
      const { mcp_servers, tools } = await store.read((db) => getSetup(db, scope.sessionId));
      const definition = tools?.find((it) => it.name === name);
      if (definition) return (await import("./own/tool.ts")).ownTool(definition);
      return await mcp.find(name, {
        sessionId: scope.sessionId,
        workspace: scope.workspace,
        own: mcp_servers,
        confined: Boolean(scope.confinedTo),
        isBackends: scope.isBackends,
      });
    },

    runsCommand: (name) => builtInNamed(name)?.isRunning !== undefined,
    isRunning: (call, scope) => builtInNamed(call.name)?.isRunning?.(call.run!, scope) ?? false,

    release: (sessionId) => mcp.release(sessionId),

    async remove(sessionId) {
      await mcp.release(sessionId);
      await processes.stopAll(sessionId);
      await host.removeFolders(sessionId);
      await snapshots.release(sessionId);
    },

    async close() {
      processes.close();
      await mcp.close();
      await snapshots.close();
    },
  };
}
