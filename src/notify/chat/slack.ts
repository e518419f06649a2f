/** Slack's Web API, and Socket Mode for what people do. */
import type { ChatConfig } from "../../config/chat.ts";
import type { Environment } from "../../config/providers.ts";
import { LIMITS } from "../../contract/mod.ts";
import type { ChatMessageRow } from "../../store/rows.ts";
import { waitAtMost } from "../../support/clock.ts";
import { oneLine } from "../../support/text.ts";
import { callService, withTimeLimit } from "./call.ts";
import { buttonData, type Channel, ChannelError, type ChatMessage, type Format, OWN_WORDS_SIZE } from "./channel.ts";
import type { Incoming, Receive } from "./channel.ts";

const FORMAT: Format = {
  name: "slack",
  addressField: "slack",
  roomBeside: () => LIMITS.slackChars - OWN_WORDS_SIZE,
  sizeOf: (text) => text.length,
  buttons: 25,
  takesReplies: true,
};

/** Slack wants an acknowledgement within three seconds. */
const ACK_MS = 2500;
/**
 * A WebSocket shows no pings, so a dead connection cannot be told from a quiet one. Each is replaced after this long.
 */
const SOCKET_MS = 120_000;
/** How long the old connection stays open beside the new one. */
const OVERLAP_MS = 10_000;
/** The reasons for a `disconnect` that only ask for a new connection. */
const ROUTINE = /^(warning|refresh_requested)$/;
const PLAIN = { unfurl_links: false, unfurl_media: false, mrkdwn: false, parse: "none" };
const FUTILE = /^((channel|user|message)_not_found|is_archived|user_disabled|cant_update_message|invalid_blocks)$/;
const BAD_TOKEN = /^(invalid_auth|not_authed|token_revoked|account_inactive|not_allowed_token_type)$/;

interface Envelope {
  type: string;
  reason?: string;
  envelope_id?: string;
  payload?: {
    user?: { id: string };
    channel?: { id: string };
    actions?: { value?: string; action_ts: string }[];
    event?: Record<"type" | "channel" | "ts", string> & Partial<Record<MessageField, string>>;
  };
}
type MessageField = "channel_type" | "subtype" | "bot_id" | "user" | "text" | "thread_ts";

/** The text elements of rich text are shown as they are: Slack looks for no markup, mention or link in them. */
function literal(type: "section" | "preformatted", text: string, bold = false): object {
  return { type: `rich_text_${type}`, elements: [{ type: "text", text, ...bold && { style: { bold } } }] };
}

function draw(row: ChatMessageRow, { heading, parts, hint, link, buttons }: ChatMessage): object {
  const elements = [
    literal("section", heading, true),
    ...parts.flatMap((
      { label, text },
    ) => [...label ? [literal("section", `${label}:`)] : [], literal("preformatted", text)]),
    ...hint ? [literal("section", hint)] : [],
    ...link ? [{ type: "rich_text_section", elements: [{ type: "link", url: link }] }] : [],
  ];
  const keys = buttons.map(({ choice, label }) => ({
    type: "button",
    action_id: choice,
    text: { type: "plain_text", text: label, emoji: false },
    value: buttonData(row, choice),
  }));
  const blocks = [{ type: "rich_text", elements }, ...keys.length > 0 ? [{ type: "actions", elements: keys }] : []];
  // `text` is for notifications. Slack does parse that, so it has nothing of the request's.
  return { text: heading, blocks, ...PLAIN };
}

/** A message as it was typed, without Slack's brackets around links and its escapes. */
function typed(text: string): string {
  return text.replace(/<(?:https?|mailto|tel):[^<>|]*\|([^<>]*)>/g, "$1").replace(/<(https?:[^<>]*)>/g, "$1")
    .replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

/** Text counts only in a direct message, so that talk in a shared channel's thread denies nothing. */
function incomingOf({ payload = {} }: Envelope): { incoming: Incoming; channel?: string; thread_ts?: string } | null {
  const { user, actions: [press] = [], event } = payload;
  if (user && press) {
    const incoming: Incoming = { type: "press", eventId: press.action_ts, user: user.id, data: press.value ?? "" };
    return { incoming, channel: payload.channel?.id };
  }
  if (event?.type !== "message" || event.channel_type !== "im" || event.bot_id || !event.user || !event.text) {
    return null;
  }
  if (event.subtype && event.subtype !== "thread_broadcast") return null;
  const { channel, thread_ts } = event;
  const repliesTo = thread_ts ? `${channel}:${thread_ts}` : null;
  const incoming: Incoming = { type: "text", eventId: event.ts, user: event.user, text: typed(event.text), repliesTo };
  return { incoming, channel, thread_ts };
}

/** Passes on a connection's envelopes. It settles when the next connection is due. */
function follow(
  url: string,
  take: (envelope: Envelope, ack: () => void) => Promise<void>,
  signal: AbortSignal,
  onConnected: () => void,
): Promise<void> {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const socket = new WebSocket(url);
  const close = (): void => socket.close();
  let timer = setTimeout(close, LIMITS.deliverySeconds * 1000);
  const after = (ms: number, next: () => void): void => {
    clearTimeout(timer);
    timer = setTimeout(next, ms);
  };
  const retire = (): void => {
    after(OVERLAP_MS, close);
    resolve();
  };
  const stop = (): void => {
    close();
    resolve();
  };
  signal.addEventListener("abort", stop);
  socket.onclose = () => {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
    reject(new ChannelError("The connection to Slack closed"));
  };
  const onMessage = async (data: string): Promise<void> => {
    const envelope: Envelope = JSON.parse(data);
    const { type, reason = "no reason", envelope_id } = envelope;
    if (type === "hello") {
      after(SOCKET_MS, retire);
      onConnected();
    } else if (type === "disconnect" && ROUTINE.test(reason)) {
      retire();
    } else if (type === "disconnect") {
      reject(new ChannelError(`Slack ended the connection: ${oneLine(reason, 200)}`));
      close();
    }
    if (envelope_id) await take(envelope, () => socket.send(JSON.stringify({ envelope_id })));
  };
  // What fails before its acknowledgement is sent again by Slack, or shown to the person as failed.
  socket.onmessage = ({ data }) => void onMessage(data).catch(() => {});
  return promise;
}

export function openSlack(config: NonNullable<ChatConfig["slack"]>, env: Environment): Channel {
  async function call<T>(
    method: string,
    body: object,
    signal: AbortSignal,
    variable = config.bot_token_env,
  ): Promise<T> {
    const token = env[variable]!.trim();
    const reply = await callService<{ ok: boolean; error: string }>(`${config.api_url}/${method}`, {
      token,
      body,
      signal,
    });
    const { ok, error = `HTTP ${reply.status}` } = reply.json;
    if (ok) return reply.json as T;
    if (BAD_TOKEN.test(error)) throw new ChannelError(`Slack refuses the token in ${variable} (${error})`);
    const retry = { isFutile: FUTILE.test(error), afterSeconds: reply.retryAfterSeconds };
    throw new ChannelError(`Slack replied to ${method}: ${oneLine(error, 200)}`, retry);
  }

  async function socketUrl(signal: AbortSignal): Promise<string> {
    return (await call<{ url: string }>("apps.connections.open", {}, signal, config.app_token_env)).url;
  }

  async function take(envelope: Envelope, ack: () => void, receive: Receive, signal: AbortSignal): Promise<void> {
    const event = incomingOf(envelope);
    if (!event) return ack();
    const { incoming, channel, thread_ts } = event;
    const received = receive(incoming);
    await waitAtMost(ACK_MS, received);
    ack();
    const { text, isRefusal } = await received.catch(() => ({
      text: "The server could not store that. Try again.",
      isRefusal: true,
    }));
    const blocks = [{ type: "rich_text", elements: [literal("section", text)] }];
    const notice = { channel, thread_ts, text: isRefusal ? "Nothing was changed" : "Done", blocks, ...PLAIN };
    if (incoming.type === "text") await call("chat.postMessage", notice, withTimeLimit(signal));
    else if (isRefusal) await call("chat.postEphemeral", { ...notice, user: incoming.user }, withTimeLimit(signal));
  }

  return {
    format: FORMAT,
    sharedAddress: config.channel,

    async show(row, message, signal) {
      const [channel, ts] = row.ref?.split(":") ?? [row.address];
      const body = { channel, ts, ...draw(row, message) };
      const sent = await call<{ channel: string; ts: string }>(ts ? "chat.update" : "chat.postMessage", body, signal);
      return row.ref ?? `${sent.channel}:${sent.ts}`;
    },

    async listen(receive, signal, onConnected) {
      const url = await socketUrl(withTimeLimit(signal));
      signal.throwIfAborted();
      await follow(url, (envelope, ack) => take(envelope, ack, receive, signal), signal, onConnected);
      return false;
    },

    async check(signal) {
      const { user, team } = await call<{ user: string; team: string }>("auth.test", {}, signal);
      await socketUrl(signal);
      return `The bot is @${user} in ${team}, and Socket Mode is on.`;
    },
  };
}
