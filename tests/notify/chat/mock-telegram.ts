// deno-lint-ignore-file no-explicit-any
import { Buffer } from "node:buffer";
import { until } from "../../support/wait.ts";

export const TELEGRAM_TOKEN = "123456:telegram-test-token";

/** Which of the Bot API's documented limits a message breaks, if any. */
function faultIn({ text, entities = [], reply_markup }: any) {
  if (!text?.trim()) return "message text is empty";
  if (text.length > 4096) return "message is too long";
  if (entities.length > 100) return "too many entities";
  if (entities.some(({ offset, length }) => length < 1 || offset + length > text.length)) return "bad entity";
  const keys = reply_markup?.inline_keyboard.flat() ?? [];
  if (keys.some((key) => !key.text || !key.callback_data || Buffer.byteLength(key.callback_data) > 64)) {
    return "BUTTON_DATA_INVALID";
  }
}

/** Telegram's Bot API on loopback. An update is sent again until a poll asks from beyond it, and one poll ends another. */
export function mockTelegram() {
  let count = 0;
  let updates: any[] = [];
  let endPoll: ((response: Response) => void) | null = null;
  const ok = (result: unknown) => Response.json({ ok: true, result });
  const fail = (status: number, description: string, parameters?: object) =>
    Response.json({ ok: false, error_code: status, description, parameters }, { status });
  const refuse = (fault: string) => {
    mock.violations.push(fault);
    return fail(400, `Bad Request: ${fault}`);
  };

  function push(update: object) {
    const made = { update_id: ++count, ...update };
    mock.redeliver(made);
    return made;
  }

  const methods = {
    getMe: () => ok({ id: 1, is_bot: true, username: "holdpoint_test_bot" }),
    getWebhookInfo: () => ok({ url: "" }),
    getUpdates({ offset = 0, limit = 100 }, signal: AbortSignal) {
      if (endPoll) mock.conflicts++;
      endPoll?.(fail(409, "Conflict: terminated by other getUpdates request"));
      updates = updates.filter(({ update_id }) => update_id >= offset);
      if (updates.length > 0) return ok(updates.slice(0, limit));
      return new Promise<Response>((resolve) => {
        const end = endPoll = (response) => {
          if (endPoll === end) endPoll = null;
          resolve(response);
        };
        signal.addEventListener("abort", () => end(ok([])));
      });
    },
    sendMessage(body: any) {
      if (faultIn(body)) return refuse(faultIn(body)!);
      mock.messages.push({ ...body, chat_id: String(body.chat_id), message_id: ++count });
      return ok({ message_id: count });
    },
    editMessageText(body: any) {
      const message = mock.messages.find((it) => it.message_id === body.message_id && it.chat_id === body.chat_id);
      if (!message || faultIn(body)) return refuse(faultIn(body) ?? "message to edit not found");
      Object.assign(message, { reply_markup: undefined }, body);
      return ok(true);
    },
    answerCallbackQuery(body: any) {
      if (body.text.length > 200) return refuse("MESSAGE_TOO_LONG");
      mock.notices.push(body);
      return ok(true);
    },
  };

  const stopping = new AbortController();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, signal: stopping.signal }, async (it) => {
    const [, bot, method] = new URL(it.url).pathname.split("/");
    if (bot !== `bot${TELEGRAM_TOKEN}`) return fail(401, "Unauthorized");
    const body = await it.json();
    return await mock.intercept(method, body) ?? await methods[method](body, it.signal);
  });

  const mock = {
    url: `http://127.0.0.1:${server.addr.port}`,
    messages: [] as any[],
    notices: [] as any[],
    violations: [] as string[],
    conflicts: 0,
    fail,
    /** May answer a call in the service's place. */
    intercept: (_method: string, _body: any): Response | undefined | Promise<Response | undefined> => undefined,
    unconfirmed: () => updates,
    buttons: (message: any): string[] => message.reply_markup?.inline_keyboard.flat().map(({ text }) => text) ?? [],
    message: (user: string, text: string) =>
      until(`Telegram has "${text}"`, () => mock.messages.find((it) => it.chat_id === user && it.text.includes(text))),
    dataOf: (message: any, label: string): string =>
      message.reply_markup.inline_keyboard.flat().find(({ text }) => text === label).callback_data,
    redeliver(update: object) {
      updates.push(update);
      endPoll?.(ok(updates));
    },
    startPress: (user: string, data: string): any =>
      push({ callback_query: { id: `query${++count}`, from: { id: Number(user) }, data } }),
    noticesOf: (update: any) => mock.notices.filter((it) => it.callback_query_id === update.callback_query.id),
    /** Presses a button, and gives what the person is told. */
    async press(user: string, data: string): Promise<string> {
      const update = mock.startPress(user, data);
      return (await until("the press is answered", () => mock.noticesOf(update)[0])).text;
    },
    say(user: string, text: string, reply_to_message?: object) {
      const id = Number(user);
      push({ message: { message_id: ++count, from: { id }, chat: { id, type: "private" }, text, reply_to_message } });
    },
    [Symbol.dispose]() {
      endPoll?.(ok([]));
      stopping.abort();
    },
  };
  return mock;
}
