import { policyOf } from "../../../config/policy.ts";
import { readConfig } from "../../../config/settings.ts";
import type { ReplayPage } from "../../../contract/mod.ts";
import { readTime } from "../audit.ts";
import { connect, type ServerOptions } from "../connect.ts";
import { usage } from "../failure.ts";
import { print } from "../terminal/output.ts";
import { Screen } from "../terminal/screen.ts";
import { brief, inline, plural, visibleJson } from "../terminal/text.ts";

export interface PastOptions extends ServerOptions {
  since: string;
  json?: boolean;
}

type Totals = Omit<ReplayPage, "let_through" | "next_cursor">;

function add(totals: Totals, page: ReplayPage): void {
  totals.calls += page.calls;
  totals.unchanged += page.unchanged;
  for (const change of page.changed) {
    const known = totals.changed.find(({ from, to }) => from === change.from && to === change.to);
    if (known) known.count += change.count;
    else totals.changed.push(change);
  }
  for (const group of page.unjudged) {
    const known = totals.unjudged.find(({ reason, tool }) => reason === group.reason && tool === group.tool);
    if (known) Object.assign(known, { count: known.count + group.count, denied: known.denied + group.denied });
    else totals.unjudged.push(group);
  }
}

function deniedLine({ entry, by }: ReplayPage["let_through"][number]): string {
  const { at, actor, request_id, tool, call, reason } = entry;
  const what = [tool, call?.command ?? call?.paths?.join(" ") ?? JSON.stringify(entry.arguments)].filter(Boolean);
  const denial = `denied by ${actor?.person ?? actor?.name}${reason ? ` (${brief(reason, 80)})` : ""}`;
  return `${inline(`${at}  ${request_id}`)}  ${brief(what.join(" "), 160)}\n  ${
    inline(`${denial}; let through by ${by}`)
  }`;
}

const WAS = { allow: "ran unasked", ask: "asked", deny: "refused" };
const WOULD = { allow: "run unasked", ask: "ask", deny: "be refused" };

function summary({ calls, unchanged, changed, unjudged }: Totals, letThrough: number, since: string): string {
  const row = (count: number, text: string): string =>
    `  ${String(count).padStart(String(calls).length)}  ${inline(text)}`;
  return [
    `${plural(calls, "call")} since ${since}:`,
    row(unchanged, "unchanged"),
    ...changed.map(({ from, to, count }) =>
      row(count, `${WAS[from]}, and would ${WOULD[to]}${from === to ? " under another rule" : ""}`)
    ),
    ...unjudged.map(({ reason, tool, count, denied }) =>
      row(
        count,
        `not judged${tool && ` (${tool})`}: ${reason}${denied > 0 ? `. A person denied ${denied} of them` : ""}`,
      )
    ),
    letThrough > 0
      ? `It would let through ${plural(letThrough, "call")} that a person denied.`
      : `It would let through no call that a person denied${unjudged.length > 0 ? ", of those that were judged" : ""}.`,
  ].join("\n");
}

/** Prints the denied calls as they come, since there may be more than fit in memory. Gives the exit code. */
export async function replay(file: string, options: PastOptions): Promise<number> {
  const since = readTime("--since", options.since, Date.now());
  const config = await readConfig(file);
  if (!config) throw usage(`there is no file ${file}`);
  const client = connect(options);
  const screen = new Screen();
  const totals: Totals = { calls: 0, unchanged: 0, changed: [], unjudged: [] };
  let letThrough = 0;
  let cursor: string | undefined;
  do {
    screen.status(`Replaying, ${plural(totals.calls, "call")} so far`);
    const page = await client.replayPolicy({ policy: policyOf(config), since, cursor }).finally(() =>
      screen.status(null)
    );
    if (options.json && cursor === undefined) print('{"let_through":[');
    for (const denied of page.let_through) {
      print(options.json ? (letThrough > 0 ? "," : "") + visibleJson(denied) : deniedLine(denied));
      letThrough++;
    }
    add(totals, page);
    cursor = page.next_cursor ?? undefined;
  } while (cursor !== undefined);
  print(options.json ? `],${visibleJson(totals).slice(1)}` : summary(totals, letThrough, since));
  return letThrough > 0 ? 1 : 0;
}
