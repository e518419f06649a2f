import type { ScriptEntry } from "../contract/mod.ts";
import type { HistoryEntry } from "../store/history.ts";
import type { Model } from "./model.ts";
import { play } from "./scripted.ts";

function nextEntry(history: HistoryEntry[]): ScriptEntry {
  const call = history.at(-1)?.calls[0];
  if (!call) {
    const question = { question: "Which greeting shall I print?", options: ["Hello", "Bonjour", "Hola"] };
    return {
      text: "This is the demo: a fixed script, not a model. It asks you a question, then for one approval.",
      tool_calls: [{ name: "ask_user", arguments: question }],
    };
  }
  if (call.name === "ask_user") {
    const answer: string = call.status === "succeeded" ? JSON.parse(call.result!).answer : "";
    // A long answer, such as the one that a rule gives, is no greeting.
    const greeting = (answer.length <= 40 && answer.replace(/[^\p{L}\p{N} ]/gu, "").trim()) || "Hello";
    return {
      text: "Printing it takes a command, and a command waits for your approval, even across a restart.",
      tool_calls: [{ name: "run_shell", arguments: { command: `echo '${greeting} from Holdpoint'` } }],
    };
  }
  const what = call.status === "succeeded" ? "The command ran, once." : `The command ended as "${call.status}".`;
  return { text: `${what} That is the end of the demo script. For real work, set \`model\` in config.toml.` };
}

/** Plays the same round trip in every turn, so that a newcomer can try it with no key. */
export const demoModel: Model = { name: "demo", reply: (request) => play(nextEntry(request.history), request) };
