/** Telegram's Bot API, by long polling. */
import type { ChatConfig } from "../../config/chat.ts";
import type { Environment } from "../../config/providers.ts";
import { LIMITS } from "../../contract/mod.ts";
import type { ChatMessageRow } from "../../store/rows.ts";
import { oneLine } from "../../support/text.ts";
import { callService, withTimeLimit } from "./call.ts";
import { buttonData, type Channel, ChannelError, type ChatMessage, type Format, OWN_WORDS_SIZE } from "./channel.ts";
import type { Incoming, Notice } from "./channel.ts";

const FORMAT: Format = {
  name: "telegram",
  addressField: "telegram",
  roomBeside: () => LIMITS.telegramChars - OWN_WORDS_SIZE,
  sizeOf: (text) => text.length,
  buttons: 25,
  takesReplies: true,
};

const POLL_SECONDS = 25;
const UPDATES_AT_ONCE = 20;
const NOTICE_CHARS = 200;
const NO_PREVIEW = { link_preview_options: { is_disabled: true } };

interface Envelope<T> {
  ok: boolean;
  result: T;
  description: string;
  parameters: { retry_after?: number };
}

interface Update {
  update_id: number;
  callback_query?: { id: string; from: { id: number }; data?: string };
  message?: {
    from?: { id: number };
    chat: { id: number; type: string };
    text?: string;
    reply_to_message?: { message_id: number };
  };
}

interface Entity {
  type: "bold" | "pre";
  offset: number;
  length: number;
}

/**
 * There is no parse mode, so nothing is markup. Telegram finds mentions, commands and links in plain text by itself,
 * except inside a `pre` entity, so a request's text goes into those.
 */
function draw(row: ChatMessageRow, { heading, parts, hint, link, buttons }: ChatMessage): object {
  let text = heading;
  const entities: Entity[] = [{ type: "bold", offset: 0, length: heading.length }];
  for (const part of parts) {
    text += part.label ? `\n${part.label}:\n` : "\n";
    entities.push({ type: "pre", offset: text.length, length: part.text.length });
    text += part.text;
  }
  // The link is text, because Telegram refuses a whole message whose button leads to a private address.
  text = [text, hint, link].filter(Boolean).join("\n");
  const keys = buttons.map(({ choice, label }) => ({ text: label, callback_data: buttonData(row, choice) }));
  const inline_keyboard = keys.length === 2 ? [keys] : keys.map((key) => [key]);
  return { chat_id: row.address, text, entities, reply_markup: { inline_keyboard }, ...NO_PREVIEW };
}

function incomingOf({ update_id, callback_query: press, message }: Update): Incoming | null {
  const eventId = String(update_id);
  if (press) return { type: "press", eventId, user: String(press.from.id), data: press.data ?? "" };
  if (message?.chat.type !== "private" || !message.from || !message.text) return null;
  const repliesTo = message.reply_to_message ? `${message.chat.id}:${message.reply_to_message.message_id}` : null;
  return { type: "text", eventId, user: String(message.from.id), text: message.text, repliesTo };
}

export function openTelegram(config: NonNullable<ChatConfig["telegram"]>, env: Environment): Channel {
  const token = env[config.token_env]!.trim();
  /** Asking from here tells Telegram that the earlier updates have arrived. After a crash it sends them again. */
  let offset: number | undefined;

  async function call<T>(method: string, body: object, signal: AbortSignal): Promise<T> {
    const reply = await callService<Envelope<T>>(`${config.api_url}/bot${token}/${method}`, { body, signal });
    const { status, json: { ok, result, description = `HTTP ${status}`, parameters } } = reply;
    if (ok) return result as T;
    if (status === 401 || status === 404) {
      throw new ChannelError(`Telegram refuses the token. Put the one from @BotFather in ${config.token_env}`);
    }
    if (status === 409) {
      throw new ChannelError(
        `Another program takes this bot's updates. Stop it, or make another bot: ${oneLine(description, 200)}`,
      );
    }
    const afterSeconds = parameters?.retry_after ?? reply.retryAfterSeconds;
    const isFutile = status === 400 || status === 403;
    throw new ChannelError(`Telegram replied: ${oneLine(description, 200)}`, { isFutile, afterSeconds });
  }

  function tell({ callback_query: press, message }: Update, notice: Notice, signal: AbortSignal): Promise<unknown> {
    const text = oneLine(notice.text, NOTICE_CHARS);
    if (press) {
      return call("answerCallbackQuery", { callback_query_id: press.id, text, show_alert: notice.isRefusal }, signal);
    }
    const entities = [{ type: "pre", offset: 0, length: text.length }];
    return call("sendMessage", { chat_id: message!.chat.id, text, entities, ...NO_PREVIEW }, signal);
  }

  return {
    format: FORMAT,
    hasOneListener: true,

    async show(row, message, signal) {
      if (row.ref === null) {
        const { message_id } = await call<{ message_id: number }>("sendMessage", draw(row, message), signal);
        return `${row.address}:${message_id}`;
      }
      const message_id = Number(row.ref.split(":")[1]);
      await call("editMessageText", { ...draw(row, message), message_id }, signal).catch((error) => {
        if (!/message is not modified/.test(error.message)) throw error;
      });
      return row.ref;
    },

    async listen(receive, signal, onConnected) {
      const asked = {
        offset,
        limit: UPDATES_AT_ONCE,
        timeout: POLL_SECONDS,
        allowed_updates: ["message", "callback_query"],
      };
      const updates = await call<Update[]>("getUpdates", asked, withTimeLimit(signal, POLL_SECONDS));
      onConnected();
      // After a quiet week Telegram numbers its updates anew, perhaps lower, so an offset is sent only until it is
      // taken.
      offset = undefined;
      const notices: Promise<unknown>[] = [];
      for (const update of updates) {
        const incoming = incomingOf(update);
        // A notice that is lost loses no answer, and the request's own message is updated from the outbox.
        if (incoming) notices.push(tell(update, await receive(incoming), withTimeLimit(signal)).catch(() => {}));
        offset = update.update_id + 1;
      }
      await Promise.all(notices);
      return updates.length > 0;
    },

    async check(signal) {
      const { username } = await call<{ username: string }>("getMe", {}, signal);
      const { url } = await call<{ url: string }>("getWebhookInfo", {}, signal);
      if (url) throw new Error(`@${username} has a webhook, so it cannot be polled. Delete that, or make another bot`);
      return `The bot is @${username}.`;
    },
  };
}
