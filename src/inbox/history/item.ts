/** A past decision as it is listed: what the audit log has, and what its request adds while that exists. */
import { choicesText, describeCard, describeDecided, type Field } from "../../contract/cards/mod.ts";
import type { Arguments, FormValue, HistoryItem, InboxRequest, RequestOf } from "../../contract/mod.ts";
import { isRef } from "../../store/blob-format.ts";
import type { PastDecision } from "../../store/decisions.ts";
import type { AuditRow, RequestRow } from "../../store/rows.ts";
import { requestView } from "../../store/views.ts";
import { timestamp } from "../../support/clock.ts";

const RESULTS = {
  allow: "allowed",
  deny: "denied",
  answered: "answered",
  expired: "expired",
  cancelled: "cancelled",
} as const;

function answerTo(field: Field, given: FormValue | undefined): HistoryItem["answers"][number] {
  const options = field.type === "choice" ? field.options : [];
  const labelOf = (value: string | number | boolean): string =>
    typeof value === "boolean"
      ? value ? "Yes" : "No"
      : options.find((it) => it.value === value)?.label ?? String(value);
  const header = field.type === "choice" && field.header;
  return {
    question: header ? `${header}: ${field.label}` : field.label,
    answer: given === undefined ? "" : choicesText([given].flat().map(labelOf)),
    options: options.map(({ label }) => label),
  };
}

/** Each question or field as its card put it, with what was answered, if anything. */
function answersOf(request: InboxRequest): HistoryItem["answers"] {
  if (request.kind !== "question" && request.kind !== "form") return [];
  const { answer, answers, values } = request.answer ?? {};
  const given = new Map(Object.entries(values ?? answers ?? {}));
  return describeCard(request).form.fields.map((field) => answerTo(field, given.get(field.id) ?? answer));
}

function textOf(...candidates: unknown[]): string | null {
  return candidates.find((it): it is string => typeof it === "string" && it !== "") ?? null;
}

function fromLog({ seq, at, request_id, session_id, call, request, ...entry }: AuditRow): Omit<HistoryItem, "outcome"> {
  const given = entry.arguments ?? {};
  const shown = request?.command_sha256 ? `${request.command}…` : request?.command ?? call?.command;
  const command = call?.edited ? textOf(given.command) : textOf(shown, given.command);
  const subject = textOf(command, call?.paths?.[0], given.path, given.url, given.question);
  return {
    seq,
    at: timestamp(at),
    request_id,
    session_id,
    has_request: false,
    origin: call?.origin ?? null,
    kind: call ? "approval" : null,
    result: request_id ? RESULTS[entry.decision!] : "unasked",
    title: request?.title ?? ([entry.tool, subject].filter(Boolean).join(" ") || "A request"),
    tool: entry.tool,
    command,
    folder: request?.folder ?? call?.folder ?? null,
    arguments: given,
    proposed_arguments: call?.edited ? call.asked_arguments ?? {} : null,
    answers: [],
    asker: textOf(call?.person, call?.token),
    by: entry.actor,
    surface: entry.surface,
    scope: null,
    reason: entry.reason,
    votes: request?.votes ?? [],
  };
}

function askerOf({ origin, requested_by, session_title, context }: InboxRequest): string | null {
  if (origin === "gateway" && requested_by?.person) return `${requested_by.name} of ${requested_by.person}`;
  return textOf(session_title?.trim(), requested_by?.name, context?.task);
}

/** Large content is not read, so the log's start of it stands in. */
export function historyItem(
  { entry, request: row }: Pick<PastDecision, "entry" | "request">,
): Omit<HistoryItem, "outcome"> {
  const logged = fromLog(entry);
  if (!row) return logged;
  const request = requestView(row as RequestRow, row);
  const { kind, origin, answer, detail } = request as RequestOf<"approval">;
  const whole = (given?: Arguments): Arguments | undefined =>
    given && !isRef(given) && Object.keys(given).length > 0 ? given : undefined;
  const answers = answersOf(request);
  const given = whole(answer?.arguments ?? request.arguments) ?? logged.arguments;
  const isEdited = entry.call ? entry.call.edited : answer?.arguments;
  return {
    ...logged,
    has_request: true,
    origin,
    kind,
    result: logged.result === "allowed" && answers.length > 0 ? "answered" : logged.result,
    title: request.kind === "directory" ? describeDecided(request) : request.title,
    command: isEdited ? textOf(given.command) : textOf(detail.command, logged.command),
    arguments: given,
    proposed_arguments: isEdited ? whole(request.arguments) ?? {} : null,
    answers,
    asker: askerOf(request) ?? logged.asker,
    scope: answer?.pattern ?? (answer?.scope === "session" ? "session" : null),
    votes: request.votes.map(({ by, decision, at }) => ({ by, decision, at })),
  };
}
