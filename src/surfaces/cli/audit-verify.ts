import type { AuditEntry, AuditHead, AuditTrim } from "../../contract/mod.ts";
import { ChainCheck, type Fault } from "./audit-chain.ts";
import { BrokenExport, entriesInFile } from "./audit-file.ts";
import { connect, type ServerOptions } from "./connect.ts";
import { usage } from "./failure.ts";
import { print, tell } from "./terminal/output.ts";
import { inline } from "./terminal/text.ts";

export interface VerifyOptions extends ServerOptions {
  head?: string;
  json?: boolean;
}

const PROGRESS_MS = 2000;

function headText({ seq, hash }: AuditHead): string {
  return `${seq}:${hash}`;
}

function readHead(given: string): AuditHead {
  const [, seq, hash] = /^(\d{1,15}):([0-9a-f]{64})$/.exec(given.trim().toLowerCase()) ?? [];
  if (!hash) throw usage(`--head must be SEQ:HASH, as holdpoint audit head prints it; not ${JSON.stringify(given)}`);
  return { seq: Number(seq), hash };
}

function counted(count: number): string {
  return `${count.toLocaleString("en")} ${count === 1 ? "entry" : "entries"}`;
}

async function feed(check: ChainCheck, entries: AsyncIterable<AuditEntry>): Promise<void> {
  let toldAt = performance.now();
  for await (const entry of entries) {
    check.add(entry);
    if (check.isSettled) return;
    if (performance.now() - toldAt < PROGRESS_MS) continue;
    toldAt = performance.now();
    tell(`Checked ${counted(check.count)}, up to entry ${check.last.seq}`);
  }
}

async function checkFile(path: string, heads: AuditHead[]): Promise<ChainCheck> {
  const check = new ChainCheck(heads);
  await feed(check, entriesInFile(path)).catch((error) => {
    if (!(error instanceof BrokenExport)) throw error;
    check.note({ seq: check.last.seq + 1, kind: "unreadable" });
  });
  return check;
}

/** The server counts its entries apart from the log, which shows what was cut from the end or added there. */
async function checkServer(options: ServerOptions, heads: AuditHead[]): Promise<ChainCheck> {
  const client = connect(options);
  const check = new ChainCheck([...heads, await client.auditHead()]);
  async function* entries(): AsyncGenerator<AuditEntry> {
    let cursor: string | undefined;
    do {
      const page = await client.audit({ limit: 1000, cursor });
      yield* page.items;
      cursor = page.next_cursor ?? undefined;
    } while (cursor);
  }
  await feed(check, entries());
  const { seq } = await client.auditHead();
  if (check.last.seq > seq) check.note({ seq: seq + 1, kind: "put_in" });
  return check;
}

function explain({ seq, kind, through = seq }: Fault, isFile: boolean): string {
  const missing = through === seq ? `Entry ${seq} was removed` : `Entries ${seq} to ${through} were removed`;
  const filtered = isFile
    ? " An export that was made with a filter, or by a member, lacks entries too: only the whole log can be checked."
    : "";
  return {
    changed: `Entry ${seq} was changed or put in: its hash does not fit its content and the hash before it.`,
    put_in: `Entry ${seq} was put in: the log has no place for it there.`,
    removed: `${missing}, and not by retention.${filtered}`,
    cut_short: `${missing} from the end: the log was cut short, or is older than the head.`,
    rewritten: `Entry ${seq} does not have the head's hash: the log was rewritten, or restored, at or before it.`,
    unreadable: `Entry ${seq} cannot be read: the file was cut short or changed there, and is not whole JSON.`,
  }[kind];
}

function summary({ count, last, trim }: ChainCheck): string {
  const lines = [`The log is intact: ${counted(count)}, with the head ${headText(last)}`];
  if (trim) {
    const { through_seq, audit_days } = trim.arguments as AuditTrim;
    const setting = audit_days === undefined ? "" : `, with audit_days = ${audit_days}`;
    lines.push(inline(`Retention removed entries up to ${through_seq} at ${trim.at}${setting} (entry ${trim.seq}).`));
  }
  return lines.join("\n");
}

export async function head(options: VerifyOptions): Promise<void> {
  const newest = await connect(options).auditHead();
  print(options.json ? JSON.stringify(newest) : headText(newest));
}

/** Gives the exit code. */
export async function verify(path: string | undefined, options: VerifyOptions): Promise<number> {
  const filter = ["since", "until", "actor", "session", "type", "csv"].find((name) => name in options);
  if (filter) throw usage(`audit verify checks the whole log, and takes no --${filter}`);
  const heads = options.head === undefined ? [] : [readHead(options.head)];
  const check = await (path === undefined ? checkServer(options, heads) : checkFile(path, heads));
  const fault = check.finish();
  const [kept] = heads;
  if (!fault && kept && !check.hasSeen(kept)) {
    throw usage(`retention has removed entry ${kept.seq}, so give a newer --head. ${summary(check)}`);
  }
  const ending = kept
    ? `It has the head that you gave, at entry ${kept.seq}.`
    : "To find a log that was cut short or rewritten whole, give --head.";
  if (options.json) print(JSON.stringify({ entries: check.count, head: fault ? null : check.last, fault }));
  else print(fault ? explain(fault, path !== undefined) : `${summary(check)}\n${ending}`);
  return fault ? 1 : 0;
}
