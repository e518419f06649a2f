import type { AuditEntry, AuditQuery, AuditType } from "../../contract/mod.ts";
import { visible } from "../../support/visible.ts";
import { connect, type ServerOptions } from "./connect.ts";
import { usage } from "./failure.ts";
import { print, tell } from "./terminal/output.ts";
import { brief, inline, visibleJson } from "./terminal/text.ts";

export interface AuditOptions extends ServerOptions {
  since?: string;
  until?: string;
  actor?: string;
  session?: string;
  type?: AuditType;
  json?: boolean;
  csv?: boolean;
}

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** An age such as 7d, or a date or time. One without a zone is in UTC, as the log's own times are. */
export function readTime(flag: string, given: string, now: number): string {
  const text = given.trim();
  const [, count, unit] = /^(\d+(?:\.\d+)?) ?([smhdw])$/i.exec(text) ?? [];
  const [, day, time = "00:00", zone = "Z"] = /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+) ?(Z|[+-][\d:]+)?)?$/i.exec(text) ??
    [];
  const date = new Date(
    unit ? now - Number(count) * UNIT_SECONDS[unit.toLowerCase()]! * 1000 : `${day}T${time}${zone}`,
  );
  if ((unit || day) && date.getTime() >= 0) return date.toISOString();
  throw usage(`${flag} must be an age such as 12h or 7d, or a date such as 2026-03-01; not ${JSON.stringify(given)}`);
}

/**
 * A spreadsheet runs a cell that begins with = + - or @, or their full-width forms, so an apostrophe goes before it.
 * The same is done after a semicolon, a tab or a line end, where one that is set for another separator begins a cell.
 */
export function csvCell(value: string | number | null | undefined): string {
  const text = visible(String(value ?? "")).replace(/(^|[;\t\n])(?=[ "]*[=+\-@＝＋－＠])/g, "$1'");
  return /[",;\t\n]|^ /.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const CSV_COLUMNS: Record<string, (entry: AuditEntry) => string | number | null | undefined> = {
  seq: (it) => it.seq,
  at: (it) => it.at,
  type: (it) => it.type,
  person: (it) => it.actor?.person,
  actor: (it) => it.actor?.name,
  actor_kind: (it) => it.actor?.kind,
  session_id: (it) => it.session_id,
  request_id: (it) => it.request_id,
  tool: (it) => it.tool,
  arguments: (it) => it.arguments && visibleJson(it.arguments),
  decision: (it) => it.decision,
  reason: (it) => it.reason,
  surface: (it) => it.surface,
  rule: (it) => it.rule,
  policy: (it) => it.policy,
  request: (it) => it.request && visibleJson(it.request),
  hash: (it) => it.hash,
};

function csvRow(entry: AuditEntry): string {
  return Object.values(CSV_COLUMNS).map((read) => csvCell(read(entry))).join(",");
}

function line({ at, type, actor, tool, arguments: given, decision, reason }: AuditEntry): string {
  const who = actor?.kind === "rule" ? `rule ${actor.name}` : actor?.person ?? actor?.name ?? "-";
  const what = [decision, tool, given && JSON.stringify(given), reason && `(${reason})`].filter(Boolean).join(" ");
  return [inline(at), inline(type).padEnd(15), brief(who, 40).padEnd(12), brief(what, 160)].join("  ").trimEnd();
}

/** Prints page by page, since a log may be far larger than memory. */
export async function audit(options: AuditOptions): Promise<void> {
  const { since, until, actor, session: session_id, type, json, csv } = options;
  const query: Partial<AuditQuery> = { actor, session_id, type, limit: 1000 };
  if (since !== undefined) query.since = readTime("--since", since, Date.now());
  if (until !== undefined) query.until = readTime("--until", until, Date.now());
  const client = connect(options);
  let page = await client.audit(query);
  if (csv) print(Object.keys(CSV_COLUMNS).join(","));
  if (json) print("[");

  // Each entry is held back until the next is known, since in JSON all but the last take a comma.
  let held: string | undefined;
  while (true) {
    for (const entry of page.items) {
      if (held !== undefined && !print(json ? `${held},` : held)) return;
      held = json ? visibleJson(entry) : csv ? csvRow(entry) : line(entry);
    }
    if (page.next_cursor === null) break;
    page = await client.audit({ ...query, cursor: page.next_cursor });
  }
  if (held !== undefined) print(held);
  else if (!json && !csv) tell("The audit log has no such entries.");
  if (json) print("]");
}
