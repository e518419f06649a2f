import { unescape } from "node:querystring";
import { isLoopback } from "../support/net/proxy.ts";

/** A mail server, in nodemailer's terms. */
export interface SmtpServer {
  host: string;
  port: number;
  /** The name that its certificate must have, where that is not `host`. */
  servername?: string;
  /** Whether it speaks TLS from the first byte. Otherwise STARTTLS is used wherever it is offered. */
  secure: boolean;
  requireTLS: boolean;
  auth?: { user: string; pass: string };
}

export const SMTP_URL_FORM = "smtp://USER:PASSWORD@HOST:PORT or smtps://…, with nothing after the port";

/** Undefined unless it has that form. nodemailer would take options from a query, even ones that turn TLS off. */
export function parseSmtpUrl(text = ""): SmtpServer | undefined {
  const url = URL.parse(text.trim());
  if (!url?.hostname || !/^smtps?:$/.test(url.protocol) || !/^\/?$/.test(url.pathname + url.search + url.hash)) return;
  const secure = url.protocol === "smtps:" || url.port === "465";
  const auth = url.username || url.password
    ? { user: unescape(url.username), pass: unescape(url.password) }
    : undefined;
  const isLocal = isLoopback(url);
  // nodemailer asks DNS even for localhost, and a password in clear must not go wherever that points.
  const address = isLocal && url.hostname.includes("localhost")
    ? { host: "127.0.0.1", servername: url.hostname }
    : { host: url.hostname.replace(/^\[|\]$/g, "") };
  return { ...address, port: Number(url.port) || (secure ? 465 : 587), secure, requireTLS: !!auth && !isLocal, auth };
}
