/** @import { InboxRequest, RequestOf } from "../../../../contract/mod.ts" */
/** @import { Answering } from "./card.js" */
import { draft } from "../state/drafts.js";
import { tags } from "../tags.js";
import { ago, duration } from "../text/format.js";
import { hasHidden, visible, visibleProse } from "../text/visible.js";
import { textField } from "../views/controls.js";
import { commandBlock } from "./approval.js";
import { argumentList } from "./arguments.js";
import { checkbox, decision, reasonGiven } from "./decision.js";

const { code, li, p, small, span, ul } = tags;

/** @param {RequestOf<"directory">} request @param {Answering} answering */
export function directory(request, answering) {
  const { id, detail } = request;
  const [path, setPath] = draft(id, "path", detail.path ?? "");
  const [writable, setWritable] = draft(id, "writable", detail.writable);
  const chosen = path === detail.path ? path : path.trim();
  return [
    p(
      "ask",
      detail.writable ? "Read and write " : "Read ",
      detail.path ? code("exact", visible(detail.path)) : "a folder of your choice",
      " for the rest of this session",
    ),
    reasonGiven(request),
    textField("Folder", [path, setPath], { hint: hasHidden(path) && span("exact", visible(path)) }),
    checkbox("Writable", "The agent may change what is in it", [writable, setWritable]),
    decision(request, answering, chosen ? { path: chosen, writable } : null),
  ];
}

/** @param {RequestOf<"network">} request @param {Answering} answering */
export function network(request, answering) {
  const hosts = request.detail.hosts.map(({ host, blocked_seconds_ago: seconds }) =>
    li(
      null,
      code("exact", visible(host)),
      small(null, seconds === null ? "No command has tried it" : `Blocked ${duration(seconds)} before this request`),
    )
  );
  return [
    p("ask", "Let commands reach these sites for the rest of this session"),
    ul("block hosts", hosts),
    reasonGiven(request),
    decision(request, answering),
  ];
}

/** @param {RequestOf<"install">} request @param {Answering} answering */
export function install(request, answering) {
  const { name, version, summary } = request.detail;
  return [
    p("ask", "Install ", code("exact", visible(`${name} ${version}`))),
    p("hint", visibleProse(summary)),
    reasonGiven(request),
    decision(request, answering),
  ];
}

/** @param {RequestOf<"recovery">} request @param {Answering} answering */
export function recovery(request, answering) {
  const { command } = request.arguments;
  const shell = request.tool === "run_shell" && typeof command === "string";
  return [
    p("ask", "Run ", code(null, visible(request.tool)), " again?"),
    shell && commandBlock(command),
    argumentList(request.arguments, shell ? ["command"] : []),
    p(
      "caution",
      `It was started ${ago(request.detail.started_at)} and its result was lost, so it may have taken effect. `,
      "Allow runs it a second time. Deny tells the agent that the outcome is unknown.",
    ),
    decision(request, answering),
  ];
}

/** For a page that was loaded before its server was upgraded. @param {InboxRequest} request @param {Answering} it */
export function unknownKind(request, it) {
  return [p("ask", visible(request.title)), argumentList(request.detail), reasonGiven(request), decision(request, it)];
}
