import type { PermissionOption } from "@agentclientprotocol/sdk";
import type { Answer, InboxRequest } from "../../contract/mod.ts";
import { exact } from "../../support/visible.ts";
import { asTitle, type ShownCall } from "./calls.ts";
import type { Choice, Editor } from "./editor.ts";
import { fenced, literal } from "./markdown.ts";

/** The editor closed a permission request without choosing. */
export const DISMISSED = Symbol("dismissed");

export function denial(reason: string): Answer {
  return { decision: "deny", reason };
}

/** The option that the editor chose, or null if its reply names none of those offered. */
export async function choose(
  editor: Editor,
  choice: Choice,
  signal: AbortSignal,
): Promise<PermissionOption | typeof DISMISSED | null> {
  const { outcome, optionId } = Object(Object(await editor.choose(choice, signal)).outcome);
  if (outcome === "cancelled") return DISMISSED;
  return (outcome === "selected" && choice.options.find((option) => option.optionId === optionId)) || null;
}

/** All that a person must see before deciding, since a title is cut to one line. A file's diff is in the call. */
function particulars(request: InboxRequest, call: ShownCall): string[] {
  const shown = request.tool === "run_shell"
    ? fenced(exact(String(request.arguments.command)), "sh")
    : fenced(exact(JSON.stringify(request.arguments, null, 2)), "json");
  switch (request.kind) {
    case "approval":
      return request.detail.diff ? call.texts : [shown];
    case "recovery":
      return [`This was started at ${request.detail.started_at} and its outcome is unknown. It may have run.`, shown];
    case "directory":
      return [`${request.detail.writable ? "Read and write" : "Read"}:`, fenced(exact(request.detail.path ?? ""))];
    case "network":
      return ["Reach, for this session:", fenced(request.detail.hosts.map(({ host }) => exact(host)).join("\n"))];
    case "install":
      return [literal(`${request.detail.name} ${request.detail.version}: ${request.detail.summary}`)];
    default:
      return [shown];
  }
}

function offers(request: InboxRequest): [PermissionOption, Answer][] {
  const [yes, no] = request.kind === "recovery" ? ["Run it again", "Do not run it again"] : ["Allow", "Deny"];
  const all: [PermissionOption, Answer][] = [[{ optionId: "allow", name: yes, kind: "allow_once" }, {
    decision: "allow",
  }]];
  if (request.kind === "approval" && request.detail.grant) {
    const name = asTitle(`Allow for this session: ${request.detail.grant}`);
    all.push([{ optionId: "allow_session", name, kind: "allow_always" }, { decision: "allow", scope: "session" }]);
  }
  if (request.kind === "directory" && request.detail.writable) {
    const name = "Allow reading only";
    all.push([{ optionId: "allow_read", name, kind: "allow_once" }, { decision: "allow", writable: false }]);
  }
  return [...all, [{ optionId: "deny", name: no, kind: "reject_once" }, { decision: "deny" }]];
}

/** Puts a yes-or-no request to the editor. Only an allow option that was offered allows. */
export async function askPermission(
  editor: Editor,
  request: InboxRequest,
  call: ShownCall,
  signal: AbortSignal,
): Promise<Answer | typeof DISMISSED> {
  const answers = new Map(offers(request));
  const description = [...request.reason ? [literal(request.reason)] : [], ...particulars(request, call)].join("\n\n");
  const choice = {
    title: asTitle(request.title),
    description: description || null,
    call,
    options: [...answers.keys()],
  };
  const chosen = await choose(editor, choice, signal);
  if (chosen === DISMISSED) return chosen;
  return chosen ? answers.get(chosen)! : denial("The editor's reply was not one of the options.");
}
