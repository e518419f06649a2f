import { Client } from "../src/client/mod.ts";
import { sleep } from "../src/support/clock.ts";
import { median, millisecondsOf, perSecond, repeat } from "./measure.ts";
import type { Model } from "./model.ts";
import { copySession, shareOut } from "./rows.ts";
import { Server } from "./server.ts";

const PEOPLE = 1000;
const REQUESTS = 100_000;

/** Person N is `pN`. Each is in five groups, whose inboxes a first page must read too. */
async function addPeople(server: Server): Promise<string[]> {
  const tokens: string[] = [];
  let next = 0;
  await perSecond(PEOPLE, 16, async () => {
    const number = next++;
    const name = `p${number}`;
    await server.client.createPerson({ name, groups: [0, 1, 2, 3, 4].map((at) => `g${(number + at) % 100}`) });
    tokens[number] = (await server.client.createToken({ name, scope: "member", person: name })).token;
  });
  return tokens;
}

function get(server: Server, token: string, path: string, init: RequestInit = {}): Promise<Response> {
  return fetch(server.url + path, { ...init, headers: { ...init.headers, Authorization: `Bearer ${token}` } });
}

/** Gives every other person a long poll, and the rest a stream. `news` counts the replies and events that they get. */
async function waitOnInboxes(server: Server, tokens: string[], signal: AbortSignal): Promise<{ news: number }> {
  const heard = { news: 0 };
  for (const [at, token] of tokens.entries()) {
    if (at % 2 === 0) {
      const first = await get(server, token, "/v1/inbox?limit=1");
      await first.text();
      const headers = { "If-None-Match": first.headers.get("etag")! };
      get(server, token, "/v1/inbox?wait=600", { headers, signal }).then(() => heard.news++, () => {});
      continue;
    }
    const { body } = await get(server, token, "/v1/inbox/events", { signal });
    const count = (text: string): void => void (heard.news += text.split("event: request_").length - 1);
    body!.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write: count })).catch(() => {});
  }
  return heard;
}

/** 1,000 people with 100 pending requests each. */
export async function team(model: Model): Promise<object> {
  await using server = new Server(model);
  await server.start();
  const [token, ...others] = await addPeople(server) as [string, ...string[]];
  const file = (): Promise<{ id: string; session_id: string }> =>
    new Client({ url: server.url, token }).call("POST", "/v1/inbox", { body: { title: "Refund the order?" } });
  const { id, session_id } = await file();
  await server.stop();
  copySession(server.databasePath, [session_id, id], REQUESTS - 1);
  shareOut(server.databasePath, PEOPLE);
  await server.start();

  let items = 0;
  const firstPage = async (): Promise<void> => {
    items = (await (await get(server, others[0]!, "/v1/inbox")).json()).items.length;
  };
  const firstPageMs = median(await repeat(200, () => millisecondsOf(firstPage)));
  const cpuMsPerRequest = async (): Promise<number> => {
    const before = server.gauges.cpuMs().own;
    await repeat(200, file);
    return (server.gauges.cpuMs().own - before) / 200;
  };
  await cpuMsPerRequest();
  const cpuMsAlone = await cpuMsPerRequest();
  const leave = new AbortController();
  const heard = await waitOnInboxes(server, others, leave.signal);
  await sleep(1000);
  const cpuMsWhileOthersWait = await cpuMsPerRequest();
  leave.abort();
  return { items, firstPageMs, cpuMsAlone, cpuMsWhileOthersWait, newsToOthers: heard.news };
}
