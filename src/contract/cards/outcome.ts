import type { Answer, InboxRequest } from "../request.ts";
import type { Outcome } from "./card.ts";
import { listed, utcTime } from "./words.ts";

/** Several choices as one line. Where a comma in one would blur them, each is quoted. */
export function choicesText(choices: string[]): string {
  if (choices.length === 0) return "None of these";
  const wouldBlur = choices.length > 1 && choices.some((choice) => choice.includes(","));
  return choices.map((choice) => wouldBlur ? JSON.stringify(choice) : choice).join(", ");
}

function answersIn({ answer, answers, values }: Answer): string {
  if (values) return Object.entries(values).map(([name, value]) => `${name}: ${[value].flat().join(", ")}`).join("; ");
  const given = answer === undefined ? Object.values(answers ?? {}) : [answer];
  return given.map((choice) => choicesText([choice].flat())).join("; ");
}

function closingOf({ status, answer, resolved_by, surface, origin, votes }: InboxRequest): Outcome | null {
  if (status === "pending") return null;
  if (status === "cancelled" && origin !== "agent") return { result: "withdrawn" };
  if (status !== "resolved") return { result: status };
  if (!answer || !resolved_by) return { result: "cancelled" };
  // A member names their own tokens, so only the person's name says who it was.
  const last = { ...resolved_by, name: resolved_by.person ?? resolved_by.end_user ?? resolved_by.name };
  const voters = answer.decision === "allow" ? votes.flatMap(({ by }) => by.person ?? []) : [];
  const by = voters.length > 1 ? { kind: last.kind, name: listed(voters, "and") } : last;

  const reason = answer.reason ?? "";
  if (answer.decision === "deny") return { result: "denied", phrase: "denied", by, surface, said: reason };
  const answers = answersIn(answer);
  if (answers) return { result: "answered", phrase: "answered", by, surface, said: answers };
  let phrase = "allowed";
  if (answer.arguments) phrase += " with an edit";
  else if (answer.pattern) phrase += ` ${answer.pattern} for the session`;
  else if (answer.scope === "session") phrase += " for the session";
  return { result: "allowed", phrase, by, surface, said: reason };
}

/** How a request was closed, or null while it is pending. */
export function describeOutcome(request: InboxRequest): Outcome | null {
  const outcome = closingOf(request);
  if (!outcome || !request.voided) return outcome;
  const { by } = request.voided;
  const yes = by ? `the yes of ${by.person ?? by.name}` : "its yes";
  return { ...outcome, voided: `${yes} was ${outcome.result === "expired" ? "not used in time" : "never used"}` };
}

/** Whether a request from outside has been allowed, and its asker has not yet claimed that. */
export function hasUnusedYes({ origin, kind, status, answer, claimed_at }: InboxRequest): boolean {
  const isAllowed = kind === "approval" && status === "resolved" && answer?.decision === "allow";
  return origin === "outside" && isAllowed && !claimed_at;
}

/** Until when an unused yes holds, as a sentence. Null if there is none, or it has no limit. */
export function describeValidity(request: InboxRequest): string | null {
  const { valid_until } = request;
  return valid_until && hasUnusedYes(request) ? `The yes can be used until ${utcTime(valid_until)}.` : null;
}

/** The title of a closed request. Where the answer changed what was asked, it names what was really allowed. */
export function describeDecided(request: InboxRequest): string {
  const { answer, title, tool } = request;
  if (answer?.decision !== "allow") return title;
  if (request.kind === "directory") {
    const { path, writable } = request.detail;
    return `${answer.writable ?? writable ? "Read and write" : "Read"} ${answer.path ?? path}`;
  }
  if (!answer.arguments) return title;
  const { command, path, url } = answer.arguments;
  if (typeof command === "string") return `Run ${clipped(command)}`;
  const subject = [path, url].find((it) => typeof it === "string") ?? JSON.stringify(answer.arguments);
  return `${tool || title}: ${clipped(subject)}`;
}

const SHOWN_CHARS = 200;

function clipped(text: string): string {
  return text.length > SHOWN_CHARS ? `${text.slice(0, SHOWN_CHARS)}…` : text;
}

/** What became of the action that a request was about, as a sentence. Null until then. */
export function describeAction({ origin, claimed_at, outcome }: InboxRequest): string | null {
  if (!outcome) return claimed_at ? "It was started and has not reported back, so it may have happened." : null;
  const { status, result } = outcome;
  // A call of the gateway may fail after its start and before it is sent, and its result then says so.
  const ran = origin === "gateway" && status === "failed" ? "It failed" : `It ran, and ${status}`;
  const wasRun = claimed_at || status === "succeeded";
  const words = wasRun ? ran : "It was not run";
  if (result === null || result === undefined || result === "") return `${words}.`;
  const text = typeof result === "string" ? result : JSON.stringify(result);
  const [, exitCode] = /^\{"exit_code":(\d+)\}$/.exec(text) ?? [];
  if (exitCode) return exitCode === "0" ? `${words}.` : `${words} with exit code ${exitCode}.`;
  return `${words}: ${clipped(wasRun ? text : text.replace(/^Not run: /, ""))}`;
}
