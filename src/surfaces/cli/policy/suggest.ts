import { readTime } from "../audit.ts";
import { connect } from "../connect.ts";
import { print, tell } from "../terminal/output.ts";
import { Screen } from "../terminal/screen.ts";
import { visibleJson } from "../terminal/text.ts";
import type { PastOptions } from "./replay.ts";

export async function suggest(options: PastOptions): Promise<void> {
  const since = readTime("--since", options.since, Date.now());
  const client = connect(options);
  const screen = new Screen();
  screen.status("Reading the audit log");
  const { items, toml } = await client.suggestRules({ since }).finally(() => screen.status(null));
  if (options.json) print(visibleJson(items, 2));
  else if (items.length === 0) {
    tell("No narrow rule covers calls that were allowed often, and never refused or edited.");
  } else print(toml);
}
