import type { Client } from "../../client/mod.ts";
import type { ApprovalMode, Session, SessionPatch } from "../../contract/mod.ts";
import { invalidParams } from "./errors.ts";

/** A config option. The protocol's versions name the id field differently, so each maps this to its own. */
export interface Setting {
  type: "select";
  category: "mode" | "model";
  name: string;
  currentValue: string;
  options: { value: string; name: string; description?: string }[];
}

const MODES: Record<ApprovalMode, Setting["options"][number]> = {
  "ask": { value: "build", name: "Build", description: "Asks before it changes a file or runs a command" },
  "plan": { value: "plan", name: "Plan", description: "Reads and asks questions, and changes nothing" },
  "auto-approve": {
    value: "auto-approve",
    name: "Auto-approve",
    description: "A reviewing model allows what is safe, and you are asked about the rest",
  },
  "bypass-approvals": {
    value: "bypass-approvals",
    name: "Bypass approvals",
    description: "Asks only where a rule or a protected file requires it",
  },
  "sandboxed": {
    value: "sandboxed",
    name: "Sandboxed",
    description: "Edits files and runs sandboxed commands unasked, and asks about the rest",
  },
};

const NO_MODEL = "none";

/** Models worth offering: Holdpoint keeps no list of them, so these are the default and those of recent sessions. */
export async function knownModels(client: Client): Promise<string[]> {
  const [{ model }, { items }] = await Promise.all([client.server(), client.sessions()]);
  const names = new Set([model, ...items.map((session) => session.model), "demo"]);
  return [...names].filter((name) => name !== null).filter((name) => name !== "scripted");
}

export function settingsOf({ approval_mode, model }: Session, known: string[]): [mode: Setting, model: Setting] {
  const current = model ?? NO_MODEL;
  const models = [...new Set([current, ...known])].map((value) => ({ value, name: value }));
  return [
    {
      type: "select",
      category: "mode",
      name: "Mode",
      currentValue: MODES[approval_mode].value,
      options: Object.values(MODES),
    },
    { type: "select", category: "model", name: "Model", currentValue: current, options: models },
  ];
}

export function patchOf(id: string, value: unknown): SessionPatch {
  if (id !== "mode" && id !== "model") {
    throw invalidParams(`There is no option ${JSON.stringify(id)}: only mode and model.`);
  }
  if (typeof value !== "string") throw invalidParams(`The value of ${id} must be a string.`);
  if (id === "model") return value === NO_MODEL ? {} : { model: value };
  const mode = Object.entries(MODES).find(([, option]) => option.value === value)?.[0];
  if (mode) return { approval_mode: mode as ApprovalMode };
  const modes = Object.values(MODES).map((option) => option.value).join(", ");
  throw invalidParams(`There is no mode ${JSON.stringify(value)}. The modes are ${modes}.`);
}
