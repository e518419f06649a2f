/** Whether an agent will really ask. Both agents run calls unasked, and say nothing, when they skip a hook. */
import type { Environment } from "../../config/providers.ts";
import { Failure } from "../cli/failure.ts";
import { type Agent, ASKING_EVENTS } from "./agents.ts";
import { isOurCommand } from "./entries.ts";
import { listHooks, versionOf } from "./listing.ts";
import { profilesWithoutHooks, whyHooksAreOff } from "./switches.ts";

export function notChecked({ name, program, oldestVersion }: Agent): string {
  return `Not checked: "${program}" is not on the PATH, so ${name} may skip the hook and run calls unasked. ` +
    `Put version ${oldestVersion} or later on the PATH, and run "holdpoint doctor".`;
}

/** False if the agent is not on the PATH. Throws if it is too old. */
export async function checkVersion(agent: Agent, env: Environment): Promise<boolean> {
  const version = await versionOf(agent, env);
  if (version === null) return false;
  if (version.localeCompare(agent.oldestVersion, "en", { numeric: true }) >= 0) return true;
  throw new Failure(
    `${agent.name} ${version} is too old, and can run calls unasked. Upgrade it to ${agent.oldestVersion} or later.`,
  );
}

function gateIsOff(agent: Agent, folder: string, cause: string): Failure {
  return new Failure(`the gate is off in ${folder}: ${agent.name} does not run the hook there. ${cause}`);
}

/** Throws unless the agent says that it runs the hook in `folder`. Gives the known ways to start it that skip the hook. */
export async function checkGate(
  agent: Agent,
  env: Environment,
  folder: string,
  isWanted: (command?: string) => boolean,
): Promise<string[]> {
  const { hooks, remarks } = await listHooks(agent, env, folder);
  if (!ASKING_EVENTS.every((event) => hooks.some((hook) => hook.event === event && isWanted(hook.command)))) {
    const advice = `To mend it, see to any cause named here, and run "holdpoint connect ${agent.id}".`;
    throw gateIsOff(agent, folder, [...new Set(remarks), advice].join(" "));
  }
  const profiles = agent.id === "codex" ? profilesWithoutHooks(env) : [];
  return profiles.map((name) => `The gate is off under --profile ${name}, which turns hooks off.`);
}

/** For an agent that is connected: a sentence that says that it asks in `folder`. Throws if that is not certain. */
export async function checkConnected(agent: Agent, env: Environment, folder: string): Promise<string> {
  const cause = whyHooksAreOff(agent, env, folder);
  if (cause) throw gateIsOff(agent, folder, cause);
  if (!await checkVersion(agent, env)) throw new Failure(notChecked(agent));
  return [`${agent.name} runs the hook in ${folder}.`, ...await checkGate(agent, env, folder, isOurCommand)].join(" ");
}
