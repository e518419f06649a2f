import type { AskOptions, Client } from "../../../client/mod.ts";
import type { Arguments, InboxRequest, NewRequest } from "../../../contract/mod.ts";
import { Problem } from "../../../contract/problem-error.ts";
import { changedScript } from "../../../support/commands/scripts.ts";
import { outcomeText } from "../cards/mod.ts";
import { connectAcrossRestarts, type ServerOptions } from "../connect.ts";
import { Failure, usage } from "../failure.ts";
import { print, tell } from "../terminal/output.ts";
import { inline, visibleJson } from "../terminal/text.ts";
import { editOf } from "./arguments.ts";
import { type Attached, attachFiles, changedAttachment } from "./attach.ts";
import { exitCodeOf, onStopSignal, runCommand } from "./command.ts";
import { hasDiffChanged } from "./diff.ts";
import { requestFrom, type RequestOptions, scriptsOf } from "./request.ts";

const EXIT = { denied: 10, unanswered: 11, claimed: 12, changed: 13, edited: 14 };
const TOKEN_REVOKED = "the token was revoked during the wait, which ends its requests. Ask again with another token.";

/** A loss of the connection is reported again only after this long without one. */
const QUIET_MS = 30_000;
/** How long after its time limit it still waits for a server that cannot be reached. */
const OVERTIME_MS = 10_000;

interface Ending {
  request: InboxRequest;
  exitCode: number;
  /** The arguments that a yes is for. */
  allowed?: Arguments;
}

/** What is asked, and what is to be done with a yes. */
interface Job {
  body: NewRequest;
  command: string[] | null;
  options: RequestOptions;
  attached: Attached[];
}

function exitCodeFor({ status, answer }: InboxRequest): number {
  if (status !== "resolved") return EXIT.unanswered;
  return answer?.decision === "deny" ? EXIT.denied : 0;
}

function tellClosed(request: InboxRequest): void {
  tell(`${inline(request.id)} ${request.status === "expired" ? "has" : "was"} ${outcomeText(request)}`);
}

/** The script, diff or attachment that is not as the person saw it. An earlier `ask` with the same key may have filed the request. */
async function changedFile(
  { body, command, options, attached }: Job,
  { detail }: InboxRequest,
): Promise<string | undefined> {
  if (options.diff && await hasDiffChanged(options.diff, body.detail!.diff!)) return options.diff;
  const shown = ("scripts" in detail ? detail.scripts : body.detail?.scripts) ?? [];
  return (command ? changedScript(shown, await scriptsOf(command)) : undefined) ?? await changedAttachment(attached);
}

/** Throws if the yes is for something other than what would happen next. */
async function checkYes(job: Job, request: InboxRequest): Promise<void> {
  const remedy = "The yes is withdrawn. Ask again, with a new --key if there was one.";
  const edit = editOf(request);
  if (edit && !job.options.acceptEdits) {
    throw new Failure(
      `the yes is for other arguments, ${
        visibleJson(edit)
      }, and there is no --accept-edits, so nothing was run. ${remedy}`,
      EXIT.edited,
    );
  }
  const changed = await changedFile(job, request);
  if (!changed) return;
  throw new Failure(
    `${changed} is not as it was when the request was made, so nothing was run. ${remedy}`,
    EXIT.changed,
  );
}

async function askOnly(client: Client, job: Job, waiting: AskOptions): Promise<Ending> {
  const request = await client.ask(job.body, waiting);
  tellClosed(request);
  if (request.status === "resolved" && request.answer?.decision === "allow") {
    await checkYes(job, request).catch(async (error) => {
      await client.withdraw(request.id).catch(() => {});
      throw error;
    });
  }
  return { request, exitCode: exitCodeFor(request), allowed: job.body.arguments };
}

/** Also for an edit with no command to run, since only a claim gives back the secrets that the person did not see. */
async function askAndClaim(client: Client, job: Job, waiting: AskOptions, interrupted: AbortSignal): Promise<Ending> {
  let allowed = job.body.arguments;
  const work = async (args: Arguments, request: InboxRequest): Promise<number> => {
    tellClosed({ ...request, claimed_at: null });
    if (request.answer?.arguments) allowed = args;
    return job.command ? await runCommand(job.command, allowed ?? {}, interrupted) : 0;
  };
  const result = await client.gate(job.body, work, {
    ...waiting,
    check: (request) => checkYes(job, request),
    report: (exit_code) => ({
      status: exit_code === 0 ? "succeeded" : "failed",
      result: job.command ? { exit_code } : "Handed to the script that asked.",
    }),
  });
  const { request } = result;
  if (result.ran) {
    if (job.command && !request.outcome) tell("The command ran, but its outcome could not be recorded.");
    return { request, exitCode: result.value, allowed };
  }
  tellClosed(request);
  if (result.why !== "claimed") return { request, exitCode: exitCodeFor(request) };
  tell("An approval is good for one run, so nothing was run here.");
  return { request, exitCode: EXIT.claimed };
}

/** Tells of the wait on stderr. With a time limit, it gives up on a server that is away when that has run out. */
function watchWait(client: Client, { timeout_seconds }: NewRequest, interrupted: AbortSignal): AskOptions {
  const giveUpAt = timeout_seconds ? Date.now() + timeout_seconds * 1000 + OVERTIME_MS : Infinity;
  const givenUp = new AbortController();
  let lostAt = -Infinity;
  return {
    signal: AbortSignal.any([interrupted, givenUp.signal]),
    onPending: ({ id }) => tell(`Waiting for an answer to ${inline(id)}, at ${client.options.url}`),
    onRetry(error) {
      const now = Date.now();
      if (now - lostAt > QUIET_MS) tell(`The server at ${client.options.url} does not answer. Trying again.`);
      lostAt = now;
      if (now > giveUpAt) givenUp.abort(error);
    },
  };
}

/** Gives the exit code. */
export async function ask(
  operands: string[],
  command: string[] | null,
  options: RequestOptions & ServerOptions & { json?: boolean },
): Promise<number> {
  const body = await requestFrom(operands, command, options);
  const client = connectAcrossRestarts(options);
  const interruption = new AbortController();
  const { signal } = interruption;
  onStopSignal((name) => interruption.abort(name));
  const watching = watchWait(client, body, signal);
  let hasWaited = false;
  const waiting: AskOptions = {
    ...watching,
    onPending(request) {
      hasWaited = true;
      watching.onPending!(request);
    },
  };

  let ending: Ending;
  try {
    const attached = await attachFiles(client, options.attach ?? [], waiting);
    const attachments = options.attach && attached.map(({ id }) => id);
    const job = { body: { ...body, attachments }, command, options, attached };
    ending = await (command || options.acceptEdits ? askAndClaim : askOnly)(client, job, waiting, signal);
  } catch (error) {
    if (signal.aborted) {
      if (body.key) tell("The request stays in the inbox. Ask again with the same --key to go on waiting.");
      return exitCodeOf(signal.reason);
    }
    if (!(error instanceof Problem)) throw error;
    if (error.status === 422) throw usage(error.message);
    if (error.status === 401 && hasWaited) throw new Failure(TOKEN_REVOKED, EXIT.unanswered);
    if (error.code === "already_claimed") throw new Failure(error.message, EXIT.claimed);
    throw error.code === "not_found" ? new Failure("the request was deleted.", EXIT.unanswered) : error;
  }

  const { request, exitCode, allowed } = ending;
  const isFinal = request.status !== "resolved" || request.answer?.decision === "deny";
  if (body.key && isFinal) tell("Every ask with this --key gets this same ending. To ask anew, use another key.");
  const { answer, answers } = request.answer ?? {};
  const chosen = [answer ?? Object.values(answers ?? {})].flat(2);
  if (allowed && !command) chosen.push(visibleJson(allowed));
  if (options.json) print(visibleJson(request, 2));
  else if (exitCode === 0) { for (const choice of chosen) print(choice); }
  return exitCode;
}
