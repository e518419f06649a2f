import { type Client, persistently } from "../../src/client/mod.ts";
import { sleep } from "../../src/support/clock.ts";
import { writeFiles } from "../support/files.ts";
import { BYPASS } from "../support/outside.ts";
import type { Random } from "../support/random.ts";
import { call, calls, say, shell } from "../support/script.ts";
import { type TestServer, TOKEN } from "../support/server.ts";

/** The fake model answers this prompt with a 429 and a long Retry-After. */
export const RATE_LIMITED = "rate-limited";

/** A client and its sessions that do all they can to hold up everybody else, until `enough`. Gives its count of tries. */
export async function badNeighbour(client: Client, servers: TestServer[], random: Random, enough: () => boolean) {
  writeFiles(servers[0].workspace, {
    "neighbour/quarterly_report_final_version_2024.docx": `${"word ".repeat(40)}!\n`,
  });
  const begun: string[] = [];
  const begin = async (options: object, prompt = "go") => {
    const { id } = await persistently((once) => client.createSession(options, once));
    await persistently((once) => client.prompt(id, { prompt }, once));
    begun.push(id);
    // It leaves its worst running for a while, and no longer, so that a long run stays bounded.
    if (begun.length > 4) await persistently(() => client.closeSession(begun[0])).then(() => begun.shift());
  };
  const play = (made, more = {}) => begin({ script: [calls(made), say("done")], ...more });

  const abandonPolls = async () => {
    const init = { headers: { Authorization: `Bearer ${TOKEN}` }, signal: AbortSignal.timeout(100) };
    const poll = () =>
      fetch(`${random.pick(servers).url}/v1/inbox?kind=install&wait=600`, init).then((it) => it.text());
    await Promise.allSettled(Array.from({ length: 50 }, poll));
  };
  const misdeeds = [
    () => play(call("list_files", { path: "neighbour", glob: "*(*).pdf" })),
    () => play(call("search_files", { path: "neighbour", pattern: "^(\\w+\\s*)+$" })),
    () => play(call("write_file", { path: "neighbour/large", content: "line\n".repeat(100_000) })),
    () => play(shell("yes | head -c 5000000"), BYPASS),
    () => begin({}, RATE_LIMITED),
    abandonPolls,
  ];

  let count = 0;
  for (; !enough(); count++) {
    await misdeeds[count % misdeeds.length]();
    await sleep(200 + random.below(400));
  }
  for (const id of begun) await persistently(() => client.closeSession(id));
  return count;
}
