/** Files a call in the inbox, and waits for what becomes of it. */
import { gate } from "../../client/ask.ts";
import { homeFolder } from "../../config/home.ts";
import type { Environment } from "../../config/providers.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Arguments, InboxRequest } from "../../contract/mod.ts";
import { withNumbersBack } from "../../support/long-numbers.ts";
import type { Agent } from "./agents.ts";
import { bindFiles } from "./binding.ts";
import { hookClient, notReached } from "./connection.ts";
import { describeCall } from "./describe.ts";
import type { AskingInput } from "./input.ts";
import { editedFiles, followLinks, realPathRead } from "./paths.ts";
import { refusalOf, refusalOfEdit, type Verdict, verdictOf } from "./verdict.ts";
import { leaveNote } from "./waiting.ts";

export interface Asked {
  verdict: Verdict;
  requestId: string;
}

/** Whether an edit turns the call to a file behind a link, whose real path the server has not judged. */
function leadsThroughNewLink({ call, cwd }: AskingInput, edited: Arguments): boolean {
  const read = realPathRead({ ...call, input: edited }, cwd);
  if (read && read !== realPathRead(call, cwd)) return true;
  const judged = editedFiles(call, cwd);
  return editedFiles({ ...call, input: edited }, cwd).some((path) =>
    !judged.includes(path) && followLinks(path) !== path
  );
}

function verdictOfYes(agent: Agent, input: AskingInput, edited?: Arguments): Verdict {
  const { call, cwd, event } = input;
  const allowed = edited ? withNumbersBack(edited, call.input) : call.input;
  // The outline added this for the policy, and the tool would not take it.
  if (edited && realPathRead(call, cwd)) delete allowed.paths;
  const verdict = verdictOf(agent, event, call.input, allowed);
  if (!verdict.allow || !verdict.edited) return verdict;
  const cannotBeTaken = agent.dialogTools.includes(call.tool) || leadsThroughNewLink(input, verdict.edited);
  return cannotBeTaken ? refusalOfEdit(verdict.edited) : verdict;
}

export async function ask(
  agent: Agent,
  input: AskingInput,
  { env, seconds, stop }: { env: Environment; seconds: number; stop: AbortSignal },
): Promise<Asked> {
  const { call, cwd, event } = input;
  const client = hookClient(agent, env);
  const { scripts, check } = await bindFiles(call, cwd);
  const request = { ...await describeCall(agent, input, call, scripts), timeout_seconds: seconds };
  // Only the reply to the claim has the secrets that the server hid from the person.
  const decide = (allowed: Arguments, { answer }: InboxRequest): Verdict =>
    verdictOfYes(agent, input, answer?.arguments ? allowed : undefined);

  const unreached = new AbortController();
  const failure = notReached(agent, LIMITS.hookReachSeconds);
  const timer = setTimeout(() => unreached.abort(failure), LIMITS.hookReachSeconds * 1000);
  using notes = new DisposableStack();
  const result = await gate(client, request, decide, {
    signal: AbortSignal.any([stop, unreached.signal]),
    check,
    onPending({ id }) {
      clearTimeout(timer);
      if (event === "PermissionRequest") notes.use(leaveNote(homeFolder(env), input, id));
    },
    report: (verdict) =>
      verdict.allow
        ? { status: "succeeded", result: `Handed to ${agent.name}, which runs it.` }
        : { status: "failed", result: verdict.reason },
  });
  return { verdict: result.ran ? result.value : refusalOf(result.request), requestId: result.request.id };
}
