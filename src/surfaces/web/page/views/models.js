import { h } from "preact";
import { account } from "../state/account.js";
import { tags } from "../tags.js";
import { CodeBlock } from "../text/code.js";

const { code, h2, p, section } = tags;

/** Ollama needs no key, so the server lists it whether or not it is installed. */
export function providersSetUp() {
  return account.server?.providers.filter((name) => name !== "ollama") ?? [];
}

export function modelSetup() {
  const model = account.server?.model;
  const providers = providersSetUp();
  const state = [
    model ? `New sessions use ${model}.` : "The server has no default model.",
    providers.length > 0 ? `Providers that are set up: ${providers.join(", ")}.` : "No provider has a key.",
  ];
  const heading = [h2(null, model ? "Model" : "Set up a model"), p("hint", state.join(" "))];
  if (account.scope !== "admin") return section("panel", heading, p(null, "The server's admin can set one up."));
  return section(
    "panel",
    heading,
    p(null, "Restart the server with a provider's key and a model:"),
    h(CodeBlock, { text: "ANTHROPIC_API_KEY=… holdpoint serve --model anthropic/claude-sonnet-4-5" }),
    p(
      "hint",
      ["The others are ", code(null, "openai/"), " with ", code(null, "OPENAI_API_KEY"), ", "],
      [code(null, "google/"), " with ", code(null, "GEMINI_API_KEY"), ", and "],
      [code(null, "openrouter/"), " with ", code(null, "OPENROUTER_API_KEY"), ". "],
      ["If Ollama runs on the server's machine, ", code(null, "ollama/MODEL"), " needs no key and no restart."],
    ),
  );
}
