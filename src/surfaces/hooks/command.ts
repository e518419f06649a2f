import { Argument, type Command, InvalidArgumentError } from "commander";
import { LIMITS } from "../../contract/limits.ts";
import { messageOf } from "../../support/log.ts";
import { usage } from "../cli/failure.ts";
import { AGENT_IDS } from "./agents.ts";

function waitSeconds(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= LIMITS.hookWaitSeconds) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${LIMITS.hookWaitSeconds}.`);
}

/** Both agents give a hook 600 seconds unless their settings say otherwise. */
const DEFAULT_WAIT_SECONDS = 570;

export function addHookCommands(holdpoint: Command, exit: (code: number) => void): void {
  const agent = (): Argument => new Argument("<agent>").choices(AGENT_IDS);
  holdpoint.command("connect").description("Make Claude Code or Codex ask in the inbox").addArgument(agent())
    .option("--project <dir>", "only in this project (default: everywhere, for this user)")
    .option("--every-call", "also ask before every other call that changes something")
    .option("--print", "print the hook's settings, and change nothing")
    .option("--remove", "take the hook out again, and revoke its token")
    .option("--server <url>", "the server (default: HOLDPOINT_URL, or the one that is running here)")
    .action(async (id, options) => await (await import("./connect.ts")).connectAgent(id, options));
  holdpoint.command("hook").description("Be the hook that connect installs: ask about the call on stdin")
    .addArgument(agent())
    .option(
      "--timeout-seconds <n>",
      "deny after this; keep it under the agent's limit",
      waitSeconds,
      DEFAULT_WAIT_SECONDS,
    )
    .option("--policy-only", "at PreToolUse, ask only about a call that the server's policy names")
    .action(async (id, options) => {
      // With any exit code but a usage error's, the agent would run the tool.
      const { hook } = await import("./hook.ts").catch((error) => {
        throw usage(`the hook could not be loaded, so this did not run: ${messageOf(error)}`);
      });
      exit(await hook(id, options));
    });
}
