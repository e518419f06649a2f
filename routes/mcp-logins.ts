import { McpLogin, McpLoginCallback, McpLogins, NewMcpLogin, StartedMcpLogin } from "../src/contract/mod.ts";
import { route } from "../src/http/route.ts";

const load = () => import("../src/tools/mcp/oauth/manage.ts");

export const mcpLoginRoutes = [
  route({
    method: "GET",
    path: "/v1/mcp-logins",
    name: "listMcpLogins",
    summary: "List the MCP servers that can have an OAuth login, and the state of each",
    access: "admin",
    reply: McpLogins,
    handle: async ({ services }) => ({ items: await (await load()).listLogins(services.mcpLogins) }),
  }),
  route({
    method: "POST",
    path: "/v1/mcp-logins/{server}",
    name: "startMcpLogin",
    summary: "Start an OAuth login to an MCP server, and get the address for a browser",
    access: "admin",
    body: NewMcpLogin,
    verbatim: "all",
    reply: StartedMcpLogin,
    handle: async ({ services, params, body }) =>
      await (await load()).startLogin(services.mcpLogins, params.server, body.redirect_uri),
  }),
  route({
    method: "POST",
    path: "/v1/mcp-logins/{server}/callback",
    name: "finishMcpLogin",
    summary: "Finish an OAuth login to an MCP server",
    access: "admin",
    body: McpLoginCallback,
    verbatim: "all",
    reply: McpLogin,
    handle: async ({ services, params, body, actor }) =>
      await (await load()).finishLogin(services.mcpLogins, params.server, body.callback_url, actor),
  }),
  route({
    method: "DELETE",
    path: "/v1/mcp-logins/{server}",
    name: "deleteMcpLogin",
    summary: "Delete the OAuth login to an MCP server, and ask for its tokens to be revoked",
    access: "admin",
    handle: async ({ services, params, actor }) =>
      await (await load()).logOut(services.mcpLogins, params.server, actor),
  }),
];
