/** The hook's entries in an agent's settings. Both agents list hooks by event, in groups. */
import { fileURLToPath } from "node:url";
import { SettingsError } from "../../config/file.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Agent } from "./agents.ts";
import { isObject } from "./input.ts";
import { notesFolder } from "./notes.ts";

export interface Handler {
  type: "command";
  command: string;
  timeout: number;
  statusMessage?: string;
  onFailure?: "block";
}

/** By event. */
export type Handlers = Record<string, Handler>;
export type Settings = Record<string, unknown>;

/** How much longer the agent waits than the hook, so that the hook's denial comes first. */
const MARGIN_SECONDS = 60;
const LATER_HOOK_SECONDS = 10;
const ROOT = new URL("../../../", import.meta.url);

/** Ends each command that `connect` writes. A hook that the user wrote lacks it, and is left alone. */
const MARK = " # added by holdpoint connect";

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** As bin/holdpoint starts Deno, but with full paths, since an agent that an editor starts may have another PATH. */
function hookCommand(agent: Agent, home: string): string {
  const env = ["/usr/bin/env", `HOLDPOINT_HOME=${home}`, "DENO_NO_PACKAGE_JSON=1", "DENO_NO_UPDATE_CHECK=1"];
  const flags = ["-A", "--quiet", "--no-check", "--frozen", "--unstable-npm-lazy-caching"];
  // Otherwise Deno looks, at each start, through the modules that only a call that asks will need.
  flags.push("--unstable-lazy-dynamic-imports");
  const [config, main] = ["deno.json", "src/surfaces/hooks/main.ts"].map((name) => fileURLToPath(new URL(name, ROOT)));
  return [...env, Deno.execPath(), "run", ...flags, `--config=${config}`, main!, agent.id].map(quoted).join(
    " ",
  );
}

export function handlersFor(agent: Agent, home: string, everyCall: boolean, project?: string): Handlers {
  const command = hookCommand(agent, home);
  // The shell denies where the hook cannot: when it has been killed or uninstalled. Codex needs the reason too.
  const reason = `The Holdpoint hook failed, so this did not run. If it goes on, run: holdpoint connect ${agent.id}`;
  const orBlock = `/bin/sh -c ${quoted(`echo "${reason}" >&2; exit 2`)}`;
  const scope = project ? ` ${quoted(`--project=${project}`)}` : "";
  const asking = (flags = ""): Handler => ({
    type: "command",
    command: `${command}${flags}${scope} || ${orBlock}${MARK}`,
    timeout: LIMITS.hookWaitSeconds + MARGIN_SECONDS,
    statusMessage: "Waiting for an answer in Holdpoint",
    // For when not even the shell starts, as in a folder that has been moved.
    onFailure: "block",
  });
  // One of these events follows every call, and there is work only if a request waits. So the shell looks first.
  const anyWaits = ["/bin/sh", "-c", 'set -- "$0"/*; test -e "$1"', notesFolder(home, "waiting")].map(quoted).join(" ");
  const later: Handler = {
    type: "command",
    // The input is read in any case. Exit code 2 would drop a prompt, or keep the agent from stopping.
    command: `${anyWaits} && ${command} || cat >/dev/null || true${MARK}`,
    timeout: LATER_HOOK_SECONDS,
  };
  return {
    PreToolUse: asking(everyCall ? "" : " --policy-only"),
    PermissionRequest: asking(),
    ...Object.fromEntries(agent.laterEvents.map((event) => [event, later])),
  };
}

export function isOurCommand(command: unknown): boolean {
  return typeof command === "string" && command.endsWith(MARK);
}

export function isOurs(handler: unknown): handler is Handler {
  return isObject(handler) && isOurCommand(handler.command);
}

export function handlersIn(group: unknown): unknown[] {
  return isObject(group) && Array.isArray(group.hooks) ? group.hooks : [];
}

/** The groups of each event. Throws if the file has something else there, which must not be overwritten. */
export function groupsByEvent(path: string, { hooks = {} }: Settings): Record<string, unknown[]> {
  if (!isObject(hooks)) throw new SettingsError(`${path}: "hooks" must be an object, with a list for each event.`);
  for (const [event, groups] of Object.entries(hooks)) {
    if (!Array.isArray(groups)) throw new SettingsError(`${path}: hooks.${event} must be a list in [brackets].`);
  }
  return hooks as Record<string, unknown[]>;
}

function withoutOurs(groups: unknown[]): unknown[] {
  return groups.flatMap((group) => {
    if (!handlersIn(group).some(isOurs)) return [group];
    const others = handlersIn(group).filter((handler) => !isOurs(handler));
    return others.length > 0 ? [{ ...group as object, hooks: others }] : [];
  });
}

/**
 * `settings` with `handlers` in place of whatever an earlier `connect` added. The user's handlers stay the same
 * objects.
 */
export function withHandlers(path: string, settings: Settings, handlers: Handlers): Settings {
  const hooks = { ...groupsByEvent(path, settings) };
  for (const event of new Set([...Object.keys(hooks), ...Object.keys(handlers)])) {
    const before = hooks[event] ?? [];
    const after = [...withoutOurs(before), ...Object.hasOwn(handlers, event) ? [{ hooks: [handlers[event]] }] : []];
    if (after.length === 0 && before.length > 0) delete hooks[event];
    else hooks[event] = after;
  }
  const merged: Settings = { ...settings, hooks };
  if (Object.keys(hooks).length === 0) delete merged.hooks;
  return merged;
}
