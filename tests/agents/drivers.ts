// deno-lint-ignore-file no-explicit-any
/** How to start each agent against a fake model that makes the given calls, one a reply, and then stops. */
import { join } from "node:path";
import { chatReply, namedEvents, sse } from "../support/fake-model.ts";
import { writeFiles } from "../support/files.ts";

export interface Call {
  name: string;
  input: object;
  namespace?: string;
}

function claudeReply(call: Call | undefined, position: number) {
  const usage = { input_tokens: 10, output_tokens: 10 };
  const message = { id: `msg_${position}`, type: "message", role: "assistant", model: "m", content: [], usage };
  const block = call
    ? { type: "tool_use", id: `toolu_${position}`, name: call.name, input: {} }
    : { type: "text", text: "" };
  const delta = call
    ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
    : { type: "text_delta", text: "done" };
  return sse(namedEvents([
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ]));
}

export const CLAUDE_CODE = {
  id: "claude-code",
  name: "Claude Code",
  shell: (command: string): Call => ({ name: "Bash", input: { command } }),
  results: (body: any): string[] =>
    (body.messages ?? []).flatMap(({ content }: any) => content)
      .filter(({ type }: any) => type === "tool_result").map(({ content }: any) => JSON.stringify(content)),
  reply: claudeReply,
  configure(_home: string, _modelUrl: string, _project: string) {},
  env: (modelUrl: string) => ({
    ANTHROPIC_BASE_URL: new URL(modelUrl).origin,
    ANTHROPIC_API_KEY: "fake",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_AUTOUPDATER: "1",
  }),
  /** It needs permission for a command. */
  asking: ["-p", "go", "--permission-mode", "default"],
  /** It would run a command unasked, so only the hook stands in the way. */
  unasking: ["-p", "go", "--permission-mode", "default", "--allowedTools", "Bash"],
  mcpCall: (tool: string, input: object): Call => ({ name: `mcp__holdpoint__${tool}`, input }),
  usingMcp: ["-p", "go", "--permission-mode", "default", "--allowedTools", "mcp__holdpoint"],
};

function codexReply(call: Call | undefined, position: number) {
  const item = call
    ? {
      type: "function_call",
      call_id: `call_${position}`,
      name: call.name,
      namespace: call.namespace,
      arguments: JSON.stringify(call.input),
    }
    : { type: "message", role: "assistant", id: "msg", content: [{ type: "output_text", text: "done" }] };
  const response = { id: `resp_${position}` };
  return sse(namedEvents([
    { type: "response.created", response },
    { type: "response.output_item.done", item },
    { type: "response.completed", response },
  ]));
}

export const CODEX = {
  id: "codex",
  name: "Codex",
  shell: (cmd: string): Call => ({ name: "exec_command", input: { cmd } }),
  /** A command for which Codex needs permission, since it is to run outside the sandbox. */
  escalated: (cmd: string): Call => ({
    name: "exec_command",
    input: { cmd, sandbox_permissions: "require_escalated", justification: "To write" },
  }),
  results: (body: any): string[] =>
    (body.input ?? []).filter(({ type }: any) => type === "function_call_output")
      .map(({ output }: any) => JSON.stringify(output)),
  reply: codexReply,
  configure(home: string, modelUrl: string, project: string) {
    writeFiles(join(home, ".codex"), {
      "config.toml": `model = "m"
model_provider = "fake"
check_for_update_on_startup = false
analytics.enabled = false

[features]
plugins = false
apps = false

[model_providers.fake]
name = "fake"
base_url = "${modelUrl}"
wire_api = "responses"

[projects."${project}"]
trust_level = "trusted"
`,
    });
  },
  env: (_modelUrl: string) => ({}),
  unasking: ["exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", "go"],
  mcpCall: (name: string, input: object): Call => ({ namespace: "mcp__holdpoint", name, input }),
  usingMcp: ["exec", "--skip-git-repo-check", "go"],
};

const OPENCODE_OFF = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE", "EXTERNAL_SKILLS"];

export const OPENCODE = {
  id: "opencode",
  name: "opencode",
  results: (body: any): string[] =>
    body.messages.filter(({ role }: any) => role === "tool").map(({ content }: any) => JSON.stringify(content)),
  reply: (call: Call | undefined, _position: number) =>
    chatReply(call ? { tool_calls: [{ name: call.name, arguments: call.input }] } : { text: "done" }),
  configure(home: string, _modelUrl: string, _project: string) {
    // It installs its plugin package from the registry unless that looks done.
    writeFiles(join(home, ".config/opencode"), {
      "node_modules/.keep": "",
      "package-lock.json": JSON.stringify({ packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } }),
    });
  },
  env: (baseURL: string) => ({
    ...Object.fromEntries(OPENCODE_OFF.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      enabled_providers: ["fake"],
      model: "fake/m",
      snapshot: false,
      provider: { fake: { npm: "@ai-sdk/openai-compatible", options: { baseURL, apiKey: "fake" }, models: { m: {} } } },
    }),
  }),
  mcpCall: (tool: string, input: object): Call => ({ name: `holdpoint_${tool}`, input }),
  usingMcp: ["run", "--title", "test", "go"],
};
