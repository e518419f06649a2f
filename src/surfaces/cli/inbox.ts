import { allPages, type Client, closedFirst } from "../../client/mod.ts";
import {
  describeCard,
  type Field,
  initialValues,
  stillNeeded,
  type Value,
  type Values,
} from "../../contract/cards/mod.ts";
import type { Answer, InboxRequest } from "../../contract/mod.ts";
import { readField } from "./cards/fields.ts";
import { outcomeText, voteText } from "./cards/mod.ts";
import { CardPrompter } from "./cards/prompter.ts";
import { connect, type ServerOptions } from "./connect.ts";
import { Failure, usage } from "./failure.ts";
import { paint, personIsThere, print, tell } from "./terminal/output.ts";
import { Screen } from "./terminal/screen.ts";
import { ago, brief, inline, plural, shortPath, table, visibleJson } from "./terminal/text.ts";

const EMPTY = "Nothing is waiting for an answer.";
const LOST = "The connection to the server is lost. Trying again.";

/** An outside request has no workspace, so its asker stands in that place. */
function whence({ workspace, requested_by }: InboxRequest): string {
  return requested_by ? `(from ${brief(requested_by.name, 40)})` : shortPath(workspace);
}

function row(request: InboxRequest): string[] {
  const { id, kind, created_at, title } = request;
  return [inline(id), inline(kind), ago(created_at), whence(request), brief(title, 200)];
}

/** Prints each request once: those that are pending, and then each as it opens. */
async function watch(client: Client, json: boolean): Promise<void> {
  const printed = new Set<string>();
  for await (const frame of client.followInbox({ onDisconnect: () => tell(LOST) })) {
    if (frame.type === "request_closed") printed.delete(frame.data.request.id);
    const opened = frame.type === "open_requests"
      ? frame.items
      : frame.type === "request_opened"
      ? [frame.data.request]
      : [];
    for (const request of opened.filter(({ id }) => !printed.has(id))) {
      printed.add(request.id);
      if (!print(json ? visibleJson(request) : row(request).join("  "))) return;
    }
  }
}

/** Gives the exit code. */
async function answerByHand(client: Client, stay: boolean): Promise<number> {
  const screen = new Screen();
  const done = new AbortController();
  let failure: { error: unknown } | undefined;
  let exitCode = 0;
  const prompter = new CardPrompter(client, screen, {
    wanted: () => true,
    mayLeave: true,
    context: ({ session_title, workspace, created_at }) => {
      const whose = [session_title && brief(session_title, 60), shortPath(workspace), ago(created_at)];
      return [paint.dim(whose.filter(Boolean).join(" · "))];
    },
    onIdle: () => stay ? screen.status("Watching for requests (Ctrl-C ends)") : done.abort(),
    onKeyboardClosed: () => done.abort(),
    onError(error) {
      failure = { error };
      done.abort();
    },
  });
  Deno.addSignalListener("SIGINT", () => {
    exitCode = 130;
    done.abort();
  });
  try {
    const frames = client.followInbox({ signal: done.signal, onDisconnect: () => screen.line(LOST) });
    for await (const frame of frames) prompter.onFrame(frame);
  } finally {
    await prompter.stop();
    screen.status(null);
  }
  if (failure) throw failure.error;
  return exitCode || Number(prompter.lostRace);
}

export async function inbox(options: ServerOptions & { json?: boolean; watch?: boolean }): Promise<number> {
  const client = connect(options);
  const pending = await allPages((page) => client.inbox(page));
  const byHand = !options.json && personIsThere() && Deno.stdout.isTerminal();
  if (options.watch && !byHand) await watch(client, options.json ?? false);
  else if (options.json) print(visibleJson(pending, 2));
  else if (pending.length === 0) tell(EMPTY);
  else print(table([["ID", "KIND", "OPENED", "WORKSPACE", "REQUEST"], ...pending.map(row)]));
  return byHand && (options.watch || pending.length > 0) ? await answerByHand(client, options.watch ?? false) : 0;
}

function tooLate(request: InboxRequest): Failure {
  return new Failure(`${request.id} was already ${outcomeText(request)}`);
}

async function resolve(client: Client, id: string, answer: Answer): Promise<void> {
  const request = await client.resolve(id, answer).catch((error) => {
    const winner = closedFirst(error);
    throw winner ? tooLate(winner) : error;
  });
  print(`${brief(request.title, 200)}: ${request.status === "pending" ? voteText(request) : outcomeText(request)}`);
}

export async function decide(
  decision: "allow" | "deny",
  id: string,
  options: ServerOptions & { reason?: string; session?: boolean; pattern?: string },
): Promise<void> {
  const client = connect(options);
  const request = await client.request(id);
  const card = describeCard(request);
  if (card.asks === "input" && request.status === "pending" && decision === "allow") {
    const [what, words] = card.form.named ? ["form", "NAME=VALUE..."] : ["question", "TEXT"];
    throw usage(`${id} is a ${what}. Use: holdpoint inbox answer ${id} ${words}`);
  }
  const { reason, pattern } = options;
  const scope = pattern !== undefined || (options.session && !card.alwaysForSession) ? "session" : undefined;
  const offered = card.actions.find((action) => action.id === decision)?.answer;
  await resolve(client, id, { ...offered, decision, reason, scope, pattern });
}

export async function reassign(id: string, options: ServerOptions & { to: string[]; reason: string }): Promise<void> {
  const request = await connect(options).reassign(id, { to: options.to, reason: options.reason });
  print(`${brief(request.title, 200)}: it waits for ${inline(stillNeeded(request))}`);
}

function readValue(field: Field, given: string): Value {
  const text = given.trim();
  const options = field.type === "choice" ? field.options : [];
  // A script sees no numbered list, so here a label such as "2" wins over the second option.
  const named = options.find(({ value }) => value === text) ?? options.find(({ label }) => label === text);
  const reading = named ? { answer: named.label } : readField(field, text);
  if (reading && "answer" in reading) return reading.answer;
  const listed = options.map(({ label }, at) => `\n  ${at + 1}. ${inline(label)}`).join("");
  throw usage(`${reading && "hint" in reading ? reading.hint : "The answer is empty."}${listed}`);
}

/** A group takes one of `texts` for each question; a single question takes them all as one. */
function valuesInOrder(id: string, fields: Field[], texts: string[]): Values {
  const given = fields.length === 1 ? [texts.join(" ")] : texts;
  if (given.length !== fields.length) {
    const asked = fields.map(({ label }) => `\n  ${brief(label, 200)}`).join("");
    throw usage(`${id} has ${plural(fields.length, "question")}. Give one answer for each, in quotes:${asked}`);
  }
  return Object.fromEntries(fields.map((field, at) => [field.id, readValue(field, given[at]!)]));
}

/** Each of `texts` is NAME=VALUE. A list takes its name once for each choice, and other fields keep their defaults. */
function valuesByName(id: string, fields: Field[], texts: string[]): Values {
  const entered = new Map<string, Value>();
  for (const text of texts) {
    const field = fields.find((it) => text.startsWith(`${it.id}=`));
    if (!field) {
      const names = fields.map((it) => `\n  ${brief(it.id, 80)}: ${brief(it.label, 200)}`).join("");
      throw usage(`${id} is a form. Give each value as NAME=VALUE, with one of these names:${names}`);
    }
    const value = readValue(field, text.slice(field.id.length + 1));
    const isList = field.type === "choice" && field.multi;
    entered.set(field.id, isList ? [entered.get(field.id) ?? [], value].flat().map(String) : value);
  }
  return { ...initialValues(fields), ...Object.fromEntries(entered) };
}

export async function answer(id: string, texts: string[], options: ServerOptions): Promise<void> {
  const client = connect(options);
  const request = await client.request(id);
  if (request.status !== "pending") throw tooLate(request);
  const { asks, form } = describeCard(request);
  if (asks !== "input") throw usage(`${id} is not a question. Use: holdpoint inbox allow|deny ${id}`);
  const values = form.named ? valuesByName(id, form.fields, texts) : valuesInOrder(id, form.fields, texts);
  await resolve(client, id, form.answer(values));
}
