import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { readScript } from "../../src/config/script.ts";
import { loadSettings } from "../../src/config/settings.ts";
import { tempFolder, writeFiles } from "../support/files.ts";
import { holdpoint } from "../support/server.ts";

const CLEAN = `model = "local/qwen3:8b"  # é
[providers.local]
api = "openai-chat"
base_url = "http://127.0.0.1:1/v1/"

[rules]
allow = [
  "run_shell(git status*)",
  "read_file",
]
`;

async function load(files, env = {}) {
  using home = tempFolder();
  writeFiles(home.path, files);
  return await loadSettings(home.path, env);
}

Deno.test("config.toml as people save it reads like a clean one", async () => {
  const { config } = await load({ "config.toml": CLEAN });
  assert.equal(config.providers.local.base_url, "http://127.0.0.1:1/v1");
  const windows = `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`;
  for (const saved of [windows, Buffer.from(windows, "utf16le"), CLEAN.trim(), CLEAN.replaceAll("\n", "\r")]) {
    assert.deepEqual((await load({ "config.toml": saved })).config, config);
  }
});

Deno.test("spaces pasted from a web page are read as plain ones", async () => {
  const { config } = await load({ "config.toml": CLEAN });
  for (const space of ["\u00a0", "\u202f", "\u3000", " \u200b", "\ufeff"]) {
    const pasted = CLEAN.replaceAll(" = ", `${space}=${space}`).replaceAll("  ", space);
    assert.deepEqual((await load({ "config.toml": pasted })).config, config);
  }
});

Deno.test("spaces pasted from a web page are kept inside a string", async () => {
  const strings = `# it's\n[mcp.a]\ncommand = "x"\nargs = ["\\"_#",_'_\\',_"""\n_"_"""",_'''_'\n_''',_]`;
  const { config: { mcp }, secrets } = await load({
    "config.toml": strings.replaceAll("_", "\u00a0"),
    "secrets.json": '{\u00a0"a":\u00a0"b\u00a0c"}',
  });
  assert.deepEqual(mcp.a.args.map((it) => it.replaceAll("\u00a0", "_")), ['"_#', "_\\", '_"_"', "_'\n_"]);
  assert.deepEqual(secrets, { a: "b\u00a0c" });
});

Deno.test("a mistake is named with its line and the nearest right thing", async () => {
  for (
    const [from, to, message] of [
      ["model =", "modle =", /line 1: modle is not a setting\. Did you mean model\?/],
      ["base_url", "baseurl", /line 4: providers\.local\.baseurl .*Did you mean base_url\?/],
      ["openai-chat", "openai_chat", /line 3: .*Did you mean "openai-chat"\?/],
      ["[rules]", "[rule]", /line 6: rule .*Did you mean rules\?/],
      ["[rules]", '[rules]\nsandbox = "off"', /line 7: .*belongs above the first \[table\]/],
      [
        "[rules]",
        '[timeouts]\naproval = 1\nquestion = "5"\n[rules]',
        /line 8: .*without quotes[^]*line 7: .*Did you mean approval/,
      ],
      ['"read_file"', '"read_file(x"', /line 9: rules\.allow\[1\]/],
      ["git status", "git\u00a0status", /line 8: rules\.allow\[0\] has U\+00A0/],
      ["http://", "", /line 4: .*must be a URL/],
      ['"openai-chat"', "“openai-chat”", /line 3, column \d+: .*straight quotes/],
      ["api =", 'api_key_env = "sk-secret-value"\napi =', /^(?!.*sk-secret).*line 3: .*not the secret itself/],
    ]
  ) {
    await assert.rejects(load({ "config.toml": CLEAN.replace(from, to) }), { name: "SettingsError", message });
  }
});

Deno.test("a config.toml that is not UTF-8 is named with its line", async () => {
  await assert.rejects(load({ "config.toml": Buffer.from(`\n${CLEAN}`, "latin1") }), /line 2: this is not UTF-8/);
});

Deno.test("a mistake in secrets.json is named with its position, and the secret is not shown", async () => {
  await assert.rejects(load({ "secrets.json": '{\n"a": hunter2}' }), /^(?!.*hunter2).*line 2, column 6/);
  await assert.rejects(load({ "secrets.json": '{"a": “b”}' }), /column 7: .*straight quotes/);
});

Deno.test("a wrong environment variable is named", async () => {
  await assert.rejects(load({}, { HOLDPOINT_RETRY_DELAYS: "1,soon" }), /HOLDPOINT_RETRY_DELAYS/);
});

Deno.test("a broken script is named with its position", () => {
  using folder = tempFolder();
  const read = (text) => (writeFiles(folder.path, { script: text }), readScript(join(folder.path, "script")));
  assert.deepEqual(read('\ufeff[\r\n{"text": "a"}]\r\n'), [{ text: "a" }]);
  assert.throws(() => read('[\n  {"text": "a"},\n]'), /line 3, column 1/);
  assert.throws(() => read('[{"txt": "a"}]'), /script\[0\]\.txt/);
});

Deno.test("serve refuses wrong settings with exit code 2 and no stack", async () => {
  using home = tempFolder();
  for (
    const [config, message] of [['approval_mode = "aks"', /line 1: .*"ask"/], [
      'model = "opnai/gpt"',
      /Did you mean openai/,
    ]]
  ) {
    writeFiles(home.path, { "config.toml": config });
    const { code, stderr } = await holdpoint(["serve", "--port", "0"], { HOLDPOINT_HOME: home.path });
    assert.equal(code, 2);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /\n\s+at /);
  }
});
