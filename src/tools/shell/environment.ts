import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Scope } from "../../policy/scope.ts";
import { realPathOrSame } from "../real-paths.ts";

/**
 * Nobody is there to close an editor, leave a pager or type a password. Git's own variables are always set, because
 * they also override the user's git config.
 */
const UNATTENDED = {
  EDITOR: "true",
  VISUAL: "true",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  PAGER: "cat",
  GIT_PAGER: "cat",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  SSH_ASKPASS_REQUIRE: "never",
  GCM_INTERACTIVE: "never",
  GH_PROMPT_DISABLED: "1",
  DEBIAN_FRONTEND: "noninteractive",
};

/** Variables that would take the place of those above for some program, or lead it to the user's own terminal. */
const NEEDS_PERSON = /(EDITOR|PAGER|ASKPASS)$|^GPG_TTY$/;

/** All that a member's command is told of the server's environment, any other part of which may be a secret. */
const FOR_MEMBERS = /^(LANG|LANGUAGE|LC_\w+|TZ|TERM)$/;

/** What a command is started with. `inherited` is the server's environment, without its secrets. */
export function commandEnvironment(
  inherited: Record<string, string>,
  { folders, confinedTo }: Scope,
  cwd: string,
  toolsFolder: string,
): Record<string, string> {
  const installed = join(existsSync(toolsFolder) ? realPathOrSame(toolsFolder) : toolsFolder, "bin");
  const isPassedOn = (name: string): boolean => confinedTo ? FOR_MEMBERS.test(name) : !NEEDS_PERSON.test(name);
  return {
    ...Object.fromEntries(Object.entries(inherited).filter(([name]) => isPassedOn(name))),
    ...confinedTo && { HOME: folders.scratch },
    ...UNATTENDED,
    PATH: installed + delimiter + (inherited.PATH ?? "/usr/bin:/bin"),
    PWD: cwd,
    HOLDPOINT_SCRATCH: folders.scratch,
  };
}
