// deno-lint-ignore-file no-explicit-any
import { until } from "../../support/wait.ts";

export const SLACK_BOT_TOKEN = "xoxb-slack-test-token";
export const SLACK_APP_TOKEN = "xapp-slack-test-token";

const keysOf = (message: any): any[] => message.blocks.find(({ type }) => type === "actions")?.elements ?? [];
const piecesOf = (message: any): any[] =>
  message.blocks.filter(({ type }) => type === "rich_text").flatMap((it) => it.elements).flatMap((it) => it.elements);

/** Which of Block Kit's documented limits a message breaks, if any. */
function faultIn(message: any) {
  if (!message.text) return "no text";
  if (message.blocks.length > 50) return "more than 50 blocks";
  if (message.blocks.some(({ elements }) => elements.length === 0)) return "an empty block";
  const texts = piecesOf(message).filter(({ type }) => type === "text");
  if (texts.some(({ text }) => !text || text.length > 3000)) return "a text is empty or over 3,000 characters";
  const keys = keysOf(message);
  if (keys.length > 25 || new Set(keys.map((key) => key.action_id)).size < keys.length) return "bad actions";
  if (keys.some(({ text, value }) => text.text.length > 75 || value.length > 2000)) return "a button is too long";
}

/** Slack's Web API and Socket Mode on loopback. An envelope goes to one connection, and to the next if that one closes. */
export function mockSlack() {
  let count = 0;
  const unacknowledged = new Map<string, object>();
  const ok = (more = {}) => Response.json({ ok: true, ...more });
  const fail = (error: string) => Response.json({ ok: false, error });

  function connect(request: Request) {
    const { socket, response } = Deno.upgradeWebSocket(request);
    socket.onopen = () => {
      mock.sockets.push(socket);
      for (const it of [{ type: "hello" }, ...mock.afterHello, ...unacknowledged.values()]) {
        socket.send(JSON.stringify(it));
      }
    };
    socket.onmessage = ({ data }) => unacknowledged.delete(JSON.parse(data).envelope_id);
    socket.onclose = () => mock.sockets = mock.sockets.filter((it) => it !== socket);
    return response;
  }

  const methods = {
    "auth.test": () => ok({ user: "holdpoint", team: "Test" }),
    "apps.connections.open": () => ok({ url: `${mock.url.replace("http", "ws")}/socket` }),
    "chat.postMessage"(body: any) {
      const posted = { channel: body.channel.replace(/^U/, "D"), ts: `${++count}.000100` };
      mock.messages.push({ ...body, ...posted });
      return ok(posted);
    },
    "chat.update"(body: any) {
      const message = mock.messages.find(({ channel, ts }) => channel === body.channel && ts === body.ts);
      return message ? ok(Object.assign(message, body)) : fail("message_not_found");
    },
    "chat.postEphemeral"(body: any) {
      mock.notices.push(body);
      return ok();
    },
  };

  const stopping = new AbortController();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, signal: stopping.signal }, async (it) => {
    const method = new URL(it.url).pathname.slice(1);
    if (method === "socket") return connect(it);
    const token = method === "apps.connections.open" ? SLACK_APP_TOKEN : SLACK_BOT_TOKEN;
    if (it.headers.get("authorization") !== `Bearer ${token}`) return fail("invalid_auth");
    const body = await it.json();
    const fault = method.startsWith("chat.") && faultIn(body);
    if (fault) mock.violations.push(fault);
    return fault ? fail("invalid_blocks") : mock.intercept(method) ?? methods[method](body);
  });

  const mock = {
    url: `http://127.0.0.1:${server.addr.port}`,
    messages: [] as any[],
    notices: [] as any[],
    violations: [] as string[],
    /** Sent on each new connection. */
    afterHello: [] as object[],
    sockets: [] as WebSocket[],
    /** May answer a call in the service's place. */
    intercept: (_method: string): Response | undefined => undefined,
    pieces: piecesOf,
    textOf: (message: any): string => piecesOf(message).map(({ text, url }) => text ?? url).join("\n"),
    buttons: (message: any): string[] => keysOf(message).map(({ text }) => text.text),
    /** `to` is a user or a channel. */
    message: (to: string, text: string) =>
      until(
        `Slack has "${text}"`,
        () => mock.messages.find((it) => it.channel === to.replace(/^U/, "D") && mock.textOf(it).includes(text)),
      ),
    notice: async (user: string) =>
      mock.textOf(await until("Slack has a notice", () => mock.notices.find((it) => it.user === user))),
    /** Sends an envelope, and waits for its acknowledgement. */
    async deliver(type: string, payload: object) {
      const envelope = { envelope_id: `envelope${++count}`, type, payload };
      unacknowledged.set(envelope.envelope_id, envelope);
      mock.sockets.findLast(({ readyState }) => readyState === WebSocket.OPEN)?.send(JSON.stringify(envelope));
      await until("the envelope is acknowledged", () => !unacknowledged.has(envelope.envelope_id));
    },
    pressOf(user: string, message: any, label: string) {
      const { action_id, value } = keysOf(message).find(({ text }) => text.text === label);
      const actions = [{ action_id, value, action_ts: `${++count}.000200` }];
      return { type: "block_actions", user: { id: user }, channel: { id: message.channel }, actions };
    },
    press: (user: string, message: any, label: string) =>
      mock.deliver("interactive", mock.pressOf(user, message, label)),
    say(user: string, text: string, parent?: any) {
      const channel = parent?.channel ?? user.replace(/^U/, "D");
      const where = { channel, channel_type: channel.startsWith("D") ? "im" : "channel", thread_ts: parent?.ts };
      return mock.deliver("events_api", { event: { type: "message", user, text, ts: `${++count}.000300`, ...where } });
    },
    [Symbol.dispose]() {
      for (const socket of mock.sockets) socket.close();
      stopping.abort();
    },
  };
  return mock;
}
