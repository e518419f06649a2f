import { resolve } from "node:path";
import { LIMITS } from "../../../contract/limits.ts";
import type { BoundScript, NewRequest } from "../../../contract/mod.ts";
import { boundScripts } from "../../../support/commands/scripts.ts";
import { pathsIn } from "../../../support/diff-paths.ts";
import { followLinks } from "../../hooks/paths.ts";
import { usage } from "../failure.ts";
import { parseArguments } from "./arguments.ts";
import { commandLine, findScript } from "./command.ts";
import { readDiff } from "./diff.ts";

export interface RequestOptions {
  body?: string;
  markdown?: boolean;
  option?: string[];
  key?: string;
  timeoutSeconds?: number;
  validSeconds?: number;
  tool?: string;
  arguments?: string;
  acceptEdits?: boolean;
  to?: string[];
  quorum?: number;
  diff?: string;
  attach?: string[];
  for?: string;
}

async function readBody(): Promise<string> {
  let text = "";
  for await (const piece of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    text += piece;
    if (text.length > LIMITS.filedTextChars) {
      throw usage(`--body is over the limit of ${LIMITS.filedTextChars} characters.`);
    }
  }
  return text;
}

/** The scripts that the command names, as they are now. One that is found on the PATH is among them. */
export function scriptsOf([program, ...args]: string[]): Promise<BoundScript[]> {
  return boundScripts(commandLine([findScript(program!) ?? program!, ...args]), Deno.cwd());
}

function checkOptions(options: RequestOptions): void {
  const { key, tool, to, quorum, diff, attach, validSeconds, acceptEdits } = options;
  const forApprovals = { "valid-seconds": validSeconds, arguments: options.arguments, diff };
  for (const [flag, value] of Object.entries(options.option ? forApprovals : {})) {
    if (value !== undefined) throw usage(`--${flag} is for a yes, and --option asks a question.`);
  }
  // An unset variable must not quietly let a command run twice, or take a request past its approvers.
  for (const [flag, values] of Object.entries({ key, tool, to, diff, attach, for: options.for })) {
    if ([values].flat().some((value) => value?.trim() === "")) throw usage(`--${flag} is empty.`);
  }
  if (quorum !== undefined && quorum > 1 && !to) throw usage("--quorum needs --to, which names who may vote.");
  if (attach && attach.length > LIMITS.attachments) throw usage(`--attach takes up to ${LIMITS.attachments} files.`);
  if (acceptEdits && options.arguments === undefined) throw usage("--accept-edits needs --arguments.");
}

async function detailOf(command: string[] | null, diffFile?: string): Promise<NewRequest["detail"]> {
  if (!command && !diffFile) return undefined;
  const scripts = command ? await scriptsOf(command) : [];
  const diff = diffFile && await readDiff(diffFile);
  const named = new Set(pathsIn(diff ?? "").map((path) => resolve(path)));
  const paths = [...named].map((path) => followLinks(path)).filter((real) => !named.has(real));
  return {
    ...command && { command: commandLine(command) },
    cwd: Deno.cwd(),
    ...scripts.length > 0 && { scripts },
    ...diff && { diff },
    ...paths.length > 0 && { paths },
  };
}

/** `operands` are all the words that are not options. They end with `command`, which is null if there was no `--`. */
export async function requestFrom(
  operands: string[],
  command: string[] | null,
  options: RequestOptions,
): Promise<NewRequest> {
  const [title, ...stray] = operands.slice(0, operands.length - (command?.length ?? 0));
  if (!title?.trim()) throw usage('give a title first, as in: holdpoint ask "Ship it?" -- ./deploy.sh');
  if (stray.length > 0) throw usage("put the title in quotes, and -- before a command.");
  if (command && !command[0]) throw usage("there is no command after --.");
  if (command && options.option) throw usage("--option cannot be used with a command, which needs a yes or a no.");
  checkOptions(options);

  const body = options.body === "-" ? await readBody() : options.body;
  const common: NewRequest = {
    title,
    ...body !== undefined && { body, body_format: options.markdown ? "markdown" : "text" },
    key: options.key,
    timeout_seconds: options.timeoutSeconds,
    valid_seconds: options.validSeconds,
    tool: options.tool,
    arguments: options.arguments === undefined ? undefined : parseArguments(options.arguments),
    to: options.to,
    quorum: options.quorum,
    on_behalf_of: options.for,
  };
  if (!options.option) return { ...common, detail: await detailOf(command, options.diff) };
  return { ...common, kind: "question", questions: [{ question: title, options: options.option, allow_text: false }] };
}
