import { sleep } from "../src/support/clock.ts";
import type { HostileCase } from "./hostile-cases.ts";
import { HEADERS, type Server } from "./server.ts";

const MB = 1024 * 1024;
const encoder = new TextEncoder();

/** The status and the size of a reply. It is not parsed, since that would delay this process's own health checks. */
export async function send(server: Server, path: string, body?: Uint8Array, headers = {}): Promise<string> {
  const init = { method: body ? "POST" : "GET", headers: { ...HEADERS, ...headers }, body: body as BodyInit };
  // A server that refuses a body unread may close the connection before all of it is sent.
  const response = await fetch(`${server.url}/v1${path}`, init).catch(() => null);
  if (!response) return "closed";
  let bytes = 0;
  for await (const chunk of response.body ?? []) bytes += chunk.length;
  return `${response.status} ${Math.floor(bytes / MB)} MB`;
}

/** Gives the different endings. */
export async function atOnce(count: number, request: (at: number) => Promise<string>): Promise<string> {
  return [...new Set(await Promise.all(Array.from({ length: count }, (_, at) => request(at))))].join();
}

/** Opens sockets that send `head` and never read, and then has a turn run. */
async function holdSockets(server: Server, count: number, head: string, seconds = 0): Promise<string> {
  using sockets = new DisposableStack();
  for (let opened = 0; opened < count; opened++) {
    const socket = sockets.use(await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(server.url).port) }));
    if (head) await socket.write(encoder.encode(head));
  }
  await sleep(seconds * 1000);
  await server.turn();
  return "a turn ran";
}

function getRequest(path: string): string {
  return `GET ${path} HTTP/1.1\r\nHost: x\r\nAuthorization: ${HEADERS.Authorization}\r\n\r\n`;
}

const largeFile = (): Record<string, string> => ({ "big.txt": `${"x".repeat(999)}\n`.repeat(1000) });

/** Has one reply ask for writes whose diffs are 1 MB each. Gives the session's path. */
async function openLargeRequests(server: Server, count: number): Promise<string> {
  const write = (at: number) => ({ name: "write_file", arguments: { path: "big.txt", content: `${at}\n` } });
  const { id } = await server.client.createSession({
    script: [{ tool_calls: Array.from({ length: count }, (_, at) => write(at)) }],
  });
  await send(server, `/sessions/${id}/prompts?wait=60`, encoder.encode('{"prompt":"go"}'));
  return `/sessions/${id}`;
}

function promptWithImage(megabytes: number): Uint8Array {
  const images = [{ media_type: "image/png", data: "AAAA".repeat(megabytes * MB / 3) }];
  return encoder.encode(JSON.stringify({ prompt: "look", images }));
}

async function newPromptsPath(server: Server, script?: []): Promise<string> {
  return `/sessions/${(await server.client.createSession({ script, approval_mode: "bypass-approvals" })).id}/prompts`;
}

/** What a client can do to the server, as opposed to a model or a file. */
export const CLIENT_CASES: HostileCase[] = [
  { name: "idle-sockets", run: (server) => holdSockets(server, 1100, ""), expected: /a turn ran/ },
  {
    name: "held-polls",
    run: (server) => holdSockets(server, 1100, getRequest("/v1/inbox?kind=install&wait=600")),
    expected: /a turn ran/,
  },
  {
    name: "large-diffs",
    files: largeFile,
    async run(server) {
      const session = await openLargeRequests(server, 128);
      const lists = await atOnce(6, (at) => send(server, ["/sessions", `${session}/turns`, "/inbox"][at % 3]!));
      return `${lists}; ${await send(server, `${session}/close`, encoder.encode("{}"))}`;
    },
    expected: /^(,?200 (1|15) MB)+; 204/,
  },
  {
    name: "summary-polls",
    files: largeFile,
    async run(server) {
      await openLargeRequests(server, 16);
      const first = await fetch(`${server.url}/v1/inbox?view=summary`, { headers: HEADERS });
      await first.text();
      const unchanged = { "If-None-Match": first.headers.get("ETag") };
      const polls = atOnce(200, () => send(server, "/inbox?view=summary&wait=60", undefined, unchanged));
      await sleep(500);
      await openLargeRequests(server, 1);
      return await polls;
    },
    expected: /^200 0 MB$/,
  },
  {
    name: "unread-replies",
    files: largeFile,
    async run(server) {
      const session = await openLargeRequests(server, 16);
      return await holdSockets(server, 40, getRequest(`/v1${session}`), 4);
    },
    expected: /a turn ran/,
  },
  {
    name: "history-images",
    async run(server) {
      const [path, body] = [await newPromptsPath(server), promptWithImage(3)];
      for (let sent = 0; sent < 25; sent++) await send(server, `${path}?wait=60`, body);
      return `the last model call had ${Math.floor((await server.model.latestCall()).bytes / MB)} MB`;
    },
    expected: /had 20 MB/,
  },
  {
    name: "large-login",
    run(server) {
      const body = new Uint8Array(29 * MB).fill(32);
      return atOnce(3, () => send(server, "/login", body));
    },
    expected: /^(,?(413 0 MB|closed))+$/,
  },
  {
    name: "many-values",
    async run(server) {
      const path = await newPromptsPath(server);
      const images = (count: number) => encoder.encode(`{"prompt":"x","images":[${"{},".repeat(count)}{}]}`);
      return `${await send(server, path, images(10 * MB))}; ${await send(server, path, images(99_000))}`;
    },
    expected: /^413 0 MB; 422/,
  },
  {
    name: "large-bodies",
    async run(server) {
      const body = promptWithImage(21);
      return await atOnce(8, async () => await send(server, await newPromptsPath(server, []), body));
    },
    expected: /^202 0 MB$/,
  },
  {
    name: "odd-bodies",
    async run(server) {
      const path = await newPromptsPath(server, []);
      const post = (json: string) =>
        send(server, path, encoder.encode(json), { "Idempotency-Key": crypto.randomUUID() });
      const image = (data: string) => `{"prompt":"x","images":[{"media_type":"image/png","data":"${data}"}]}`;
      const prompt = (text: string) => `{"prompt":"${text}"}`;
      const bodies = [
        image("AAA ".repeat(7 * MB)),
        prompt('\\"'.repeat(15 * MB)),
        prompt("€".repeat(10 * MB)),
        image("AAAA".repeat(7.9 * MB)).replace('"x"', '"€","steer":null'),
      ];
      const endings = [];
      for (const body of bodies) endings.push(await post(body));
      return endings.join();
    },
    expected: /^202 0 MB,413 0 MB,413 0 MB,202 0 MB$/,
  },
  {
    name: "large-deletion",
    async run(server) {
      const path = await newPromptsPath(server, []);
      for (let sent = 0; sent < 8; sent++) {
        const data = crypto.randomUUID().replaceAll("-", "").padEnd(100_003, "A").repeat(210);
        await send(
          server,
          path,
          encoder.encode(JSON.stringify({ prompt: "", images: [{ media_type: "image/png", data }] })),
        );
      }
      await server.client.deleteSession(path.split("/")[2]!);
      return "deleted";
    },
    expected: /deleted/,
  },
];
