import { Sandbox } from "./sandbox/sandbox.ts";
import { getSetup } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import type { Log } from "../support/log.ts";
import { askUser } from "./ask/ask-user.ts";
import { editFile } from "./files/edit-file.ts";
import { githubCreateIssue, githubToken } from "./web/github-create-issue.ts";
import { listFiles } from "./files/list-files.ts";
import { McpPool } from "./mcp/pool.ts";
import { readFile } from "./files/read-file.ts";
import { requestDirectory } from "./ask/request-directory.ts";
import { requestNetworkAccess } from "./ask/request-network-access.ts";
import { requestToolInstall } from "./ask/request-tool-install.ts";
import { shellTool } from "./shell/run-shell.ts";
import { searchFiles } from "./files/search-files.ts";
import { systemPrompt } from "./system-prompt.ts";
import type { Host, Tool, Toolbox } from "./tool.ts";
import { webFetch } from "./web/web-fetch.ts";
import { writeFile } from "./files/write-file.ts";

export function openToolbox(host: Host, store: Store, log: Log): Promise<Toolbox> {
  const sandbox = new Sandbox(host, store);
  const mcp = new McpPool(log);
  const tools: Tool[] = [
    readFile,
    listFiles,
    searchFiles,
    writeFile,
    editFile,
    shellTool(sandbox),
    askUser,
    requestDirectory,
    requestNetworkAccess,
    requestToolInstall,
    webFetch,
    ...githubToken(host) ? [githubCreateIssue] : [],
  ];
  return Promise.resolve({
    host,
    sandbox: () => sandbox.state(),

    async preamble(scope, { instructions, mcp_servers }) {
      const { tools: more, faults } = await mcp.list(scope, mcp_servers);
      const system = [await systemPrompt(scope, instructions), ...faults.sort()].join("\n\n");
      return { system: host.held.redact(system), tools: [...tools, ...more].map((tool) => tool.spec()) };
    },

    async find(name, scope) {
      if (!name.startsWith("mcp__")) return tools.find((tool) => tool.name === name);
      const { mcp_servers } = await store.read((db) => getSetup(db, scope.session.id));
      return await mcp.find(name, scope, mcp_servers);
    },

    release: (sessionId) => mcp.release(sessionId),
    close: () => mcp.close(),
  });
}
