/** Email. A mail cannot be edited and has no way back, so each is sent once, with a link to a page of this server's. */
import { createTransport } from "nodemailer";
import type { ChatConfig } from "../../config/chat.ts";
import type { Environment } from "../../config/providers.ts";
import { parseSmtpUrl } from "../../config/smtp.ts";
import { LIMITS } from "../../contract/mod.ts";
import { messageOf } from "../../support/log.ts";
import { oneLine } from "../../support/text.ts";
import { type Channel, ChannelError, type Format } from "./channel.ts";
import { drawMail } from "./email-draw.ts";

const FORMAT: Format = {
  name: "email",
  addressField: "email",
  roomBeside: () => LIMITS.emailChars,
  sizeOf: (text) => text.length,
  buttons: 0,
  takesReplies: false,
};

/** The enhanced codes of RFC 3463 for a mailbox that does not exist. Any other refusal may be mended at the server. */
const NO_SUCH_MAILBOX = /^5\d\d[ -]5\.1\.(1|2|3|6|10)\b/;

/** nodemailer's names for the steps of greeting and logging in. */
const BEFORE_ANY_MAIL = /^(EHLO|HELO|STARTTLS|AUTH)/;

/** Keeps out-of-office replies, which would quote the link, from being sent. */
const HEADERS = { "Auto-Submitted": "auto-generated", "X-Auto-Response-Suppress": "All" };

export function openEmail(config: NonNullable<ChatConfig["email"]>, env: Environment, publicUrl: string): Channel {
  const server = parseSmtpUrl(env[config.smtp_url_env])!;
  const where = `${server.servername ?? server.host}:${server.port}`;

  function transport(seconds: number): ReturnType<typeof createTransport> {
    const ms = seconds * 1000;
    const timeouts = { dnsTimeout: ms, connectionTimeout: ms, greetingTimeout: ms, socketTimeout: ms };
    return createTransport({ ...server, ...timeouts, tls: { rejectUnauthorized: true } });
  }

  function failure(error: unknown): string {
    return `The mail server ${where} failed: ${oneLine(messageOf(error), 300)}`;
  }

  return {
    format: FORMAT,
    sendsOnce: true,
    pace: { attemptSeconds: LIMITS.emailAttemptSeconds, atOnce: LIMITS.emailsAtOnce },

    async show(row, message, signal, thread) {
      const messageId = `<${row.id}@${new URL(publicUrl).hostname}>`;
      try {
        await transport(LIMITS.emailReplySeconds).sendMail({
          from: config.from,
          to: { name: "", address: row.address },
          messageId,
          ...thread && { inReplyTo: thread, references: thread },
          headers: HEADERS,
          ...drawMail(message, row.person!, thread !== undefined),
          signal,
        });
      } catch (error) {
        const { command = "", response = "", syscall } = error as Record<string, string | undefined>;
        const isFutile = command === "RCPT TO" && NO_SUCH_MAILBOX.test(response);
        const isDown = syscall === "connect" || BEFORE_ANY_MAIL.test(command);
        throw new ChannelError(`${failure(error)} (the mail to ${row.person})`, { isFutile, isDown });
      }
      return messageId;
    },

    async check() {
      await transport(LIMITS.deliverySeconds).verify().catch((error: unknown) => {
        throw new Error(`${failure(error).replace(/\.$/, "")}. Check the URL in ${config.smtp_url_env}`);
      });
      return `${where} answers.`;
    },
  };
}
