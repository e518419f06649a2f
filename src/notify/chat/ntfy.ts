/** ntfy. It has no way back, so each button is a URL of this server's. */
import { Buffer } from "node:buffer";
import { createHmac, timingSafeEqual } from "node:crypto";
import type { ChatConfig } from "../../config/chat.ts";
import type { Environment } from "../../config/providers.ts";
import type { ChatMessageRow } from "../../store/rows.ts";
import { oneLine } from "../../support/text.ts";
import { callService } from "./call.ts";
import { type Channel, ChannelError, type ChatMessage } from "./channel.ts";
import { ntfyFormat } from "./ntfy-format.ts";

const PRIORITY = { silent: 1, high: 4 };

/** Makes a URL good for one choice of one message, and so for one person and one request. */
function signatureOf({ secret }: ChatMessageRow, choice: string): string {
  return createHmac("sha256", secret).update(choice).digest("base64url");
}

export function isSigned(row: ChatMessageRow, choice: string, signature: string): boolean {
  const expected = Buffer.from(signatureOf(row, choice));
  const given = Buffer.from(signature);
  return given.length === expected.length && timingSafeEqual(given, expected);
}

function draw(
  row: ChatMessageRow,
  { heading, parts, hint, link, cardUrl, buttons, state }: ChatMessage,
  publicUrl?: string,
): object {
  const lines = parts.map(({ label, text }) => label ? `${label}: ${text}` : text);
  const presses = (publicUrl ? buttons : []).map(({ choice, label }) => {
    const url = `${publicUrl}/chat/ntfy/${row.id}/${choice}/${signatureOf(row, choice)}`;
    return { action: "http", label, url, method: "POST", clear: true };
  });
  return {
    topic: row.address,
    // A later message with the same id takes the place of this one.
    sequence_id: row.id,
    title: heading,
    message: [...lines, hint].filter(Boolean).join("\n"),
    priority: state === "waiting" && row.ref === null ? PRIORITY.high : PRIORITY.silent,
    // On iOS all notifications show the newest one's buttons. The app looks a press up, by an id that ntfy draws at
    // random, among the pressed notification's own. For a button that is another's it finds none, and opens this.
    click: cardUrl ?? undefined,
    actions: link ? [{ action: "view", label: "Open", url: link }, ...presses] : presses,
  };
}

export function openNtfy(config: NonNullable<ChatConfig["ntfy"]>, env: Environment, publicUrl?: string): Channel {
  const token = config.token_env && env[config.token_env]!.trim();

  async function call<T>(method: string, path: string, signal: AbortSignal, body?: object): Promise<Partial<T>> {
    const reply = await callService<T & { error: string }>(config.url + path, { method, token, body, signal });
    const { status, json, retryAfterSeconds: afterSeconds } = reply;
    if (status === 200) return json;
    const remedy = status === 401 || status === 403 ? ". Check token_env under [ntfy] in config.toml" : "";
    const why = `ntfy replied ${status}: ${oneLine(json.error ?? "no reason", 200)}${remedy}`;
    throw new ChannelError(why, { isFutile: status === 400 || status === 413, afterSeconds });
  }

  return {
    format: ntfyFormat(publicUrl),

    async show(row, message, signal) {
      if (message.state === "withdrawn") await call("DELETE", `/${row.address}/${row.id}`, signal);
      else await call("POST", "/", signal, draw(row, message, publicUrl));
      return row.id;
    },

    async check(signal) {
      const { healthy } = await call<{ healthy: boolean }>("GET", "/v1/health", signal);
      if (!healthy) {
        throw new Error(`${config.url} is not a healthy ntfy server. Check url under [ntfy] in config.toml`);
      }
      if (token) await call("GET", "/v1/account", signal);
      if (!publicUrl) throw new Error("Notifications have no buttons until public_url is set in config.toml");
      return `${config.url} answers.`;
    },
  };
}
