/** @import { CreatedToken } from "../../../../contract/mod.ts" */
/** @import { McpClient } from "holdpoint/mcp-clients" */
import { MCP_CLIENTS, mcpConfigFor } from "holdpoint/mcp-clients";
import { h } from "preact";
import { useState } from "preact/hooks";
import { account } from "../state/account.js";
import { api } from "../state/api.js";
import { tags } from "../tags.js";
import { CodeBlock } from "../text/code.js";
import { errorNote, Field, onSubmit, textField, useAction } from "./controls.js";
import { useTokens } from "./revocable.js";

const { a, button, code, div, fieldset, form, h2, input, label, legend, option, p, section, select, span } = tags;

const FIRST_SERVER = `[mcp.files]
command = "npx"
args = ["-y", "@modelcontextprotocol/server-filesystem", "/path/to/a/folder"]`;

function noServers() {
  if (account.scope !== "admin") {
    return p(null, "No MCP server is open to members. The admin opens one with ", code(null, "members = true"), ".");
  }
  return [
    p(null, "There is no MCP server yet. Add one to config.toml, and restart Holdpoint:"),
    h(CodeBlock, { text: FIRST_SERVER }),
    p("hint", "With ", code(null, "members = true"), ", members can connect their own agents to it too."),
  ];
}

/** @param {{ url: string, token: string }} props */
function ClientSettings({ url, token }) {
  const [client, setClient] = useState(/** @type {McpClient} */ (MCP_CLIENTS[0]));
  const { where, text } = mcpConfigFor(client, { url, token });
  return [
    p({ role: "status" }, "The token is shown this once, in the settings below."),
    h(Field, {
      name: "Client",
      hint: where,
      control: (link) =>
        select(
          {
            ...link,
            value: client,
            onChange: (event) => setClient(/** @type {McpClient} */ (event.currentTarget.value)),
          },
          MCP_CLIENTS.map((value) => option({ value }, value)),
        ),
    }),
    h(CodeBlock, { text }),
    p(
      "hint",
      "Then ask the agent to use one of those tools. Unless a rule decides the call, it waits in the ",
      [a({ href: "#/inbox" }, "inbox"), ", and runs once when it is allowed."],
    ),
  ];
}

/** @param {{ url: string, servers: string[], onCreated: () => void }} props */
function NewGatewayToken({ url, servers, onCreated }) {
  const name = useState("");
  const [leftOut, setLeftOut] = useState(/** @type {string[]} */ ([]));
  const [token, setToken] = useState("");
  const action = useAction();
  const create = async () => {
    const chosen = servers.filter((it) => !leftOut.includes(it));
    if (!name[0].trim()) throw new Error("Give the token a name.");
    if (chosen.length === 0) throw new Error("Choose at least one server.");
    /** @type {CreatedToken} */
    const created = await api("POST", "tokens", { body: { name: name[0].trim(), scope: "gateway", servers: chosen } });
    setToken(created.token);
    onCreated();
  };
  const tick = (/** @type {string} */ server) => {
    const checked = !leftOut.includes(server);
    const onChange = () => setLeftOut(checked ? [...leftOut, server] : leftOut.filter((it) => it !== server));
    return label("tick", input({ type: "checkbox", checked, onChange }), span(null, server));
  };
  return [
    form(
      { class: "stack", onSubmit: onSubmit(() => action.run(create)) },
      textField("Agent", name, { required: true, placeholder: "cursor", hint: "Its cards say that this is who asks." }),
      fieldset(null, legend("hint", "Servers that it may use"), servers.map(tick)),
      errorNote(action.error),
      div("actions", button({ class: "primary", "aria-disabled": action.busy }, "Make a gateway token")),
    ),
    token && h(ClientSettings, { url, token }),
  ];
}

/** @param {{ url: string }} props `url` is this server's. */
export function Gateway({ url }) {
  const { list, reload } = useTokens(({ scope }) => scope === "gateway", "No agent has a token.");
  const servers = account.server?.mcp_servers;
  return [
    section(
      "panel",
      h2(null, "Any agent's MCP tools"),
      p("hint", "The agent gets its tools from Holdpoint, which holds their credentials and asks before a call runs."),
      servers && (servers.length > 0 ? h(NewGatewayToken, { url, servers, onCreated: reload }) : noServers()),
    ),
    section("panel", h2(null, "Gateway tokens"), list),
  ];
}
