/** The channels of config.toml. A channel's code is loaded only if it is configured. */
import { CHANNEL_NAMES, type ChannelName, tokenVariables } from "../../config/chat.ts";
import type { Settings } from "../../config/settings.ts";
import { parseSmtpUrl, SMTP_URL_FORM } from "../../config/smtp.ts";
import type { Inbox } from "../../inbox/inbox.ts";
import type { Store } from "../../store/store.ts";
import type { Log } from "../../support/log.ts";
import type { Target } from "../target.ts";
import type { Channel } from "./channel.ts";
import type { Holder } from "./listen.ts";

type ChatSettings = Pick<Settings, "config" | "env">;

export function configuredChannels({ config }: ChatSettings): ChannelName[] {
  return CHANNEL_NAMES.filter((name) => config[name]);
}

function whyNoEmail({ config: { email, public_url }, env }: ChatSettings): string | undefined {
  if (!public_url) return "[email] needs public_url, for its links. Set it at the top of config.toml.";
  const variable = email!.smtp_url_env;
  if (parseSmtpUrl(env[variable])) return;
  const fault = env[variable]?.trim() ? "is not a mail server's URL" : "is not set";
  return `email.smtp_url_env: the variable ${variable} ${fault}. Set it to ${SMTP_URL_FORM}.`;
}

/** Why this process cannot use a channel, if it cannot. */
export function whyUnusable({ config, env }: ChatSettings, name: ChannelName): string | undefined {
  if (name === "email") return whyNoEmail({ config, env });
  const unset = Object.entries(tokenVariables(config, name)).find(([, variable]) => !env[variable]?.trim());
  return unset && `${name}.${unset[0]}: the variable ${unset[1]} is not set. Put the token in it.`;
}

/** For a channel that is configured and usable. */
export async function openChannel({ config, env }: ChatSettings, name: ChannelName): Promise<Channel> {
  switch (name) {
    case "slack":
      return (await import("./slack.ts")).openSlack(config.slack!, env);
    case "telegram":
      return (await import("./telegram.ts")).openTelegram(config.telegram!, env);
    case "ntfy":
      return (await import("./ntfy.ts")).openNtfy(config.ntfy!, env, config.public_url);
    case "email":
      return (await import("./email.ts")).openEmail(config.email!, env, config.public_url!);
  }
}

/** A process that lacks a channel's token still queues for it, and leaves the sending to others. */
export interface ChatOutlet {
  id: string;
  /** Whether it has no use for an event that only changes what a message would say. */
  sendsOnce: boolean;
  channel?: Channel;
  target?: Target;
}

export function openChat(settings: ChatSettings, store: Store): Promise<ChatOutlet[]> {
  return Promise.all(
    configuredChannels(settings).map(async (name) => {
      const id = `chat_${name}`;
      const sendsOnce = name === "email";
      if (whyUnusable(settings, name)) return { id, sendsOnce };
      const { ChatTarget } = await import("./deliver.ts");
      const channel = await openChannel(settings, name);
      return { id, sendsOnce, channel, target: new ChatTarget(id, store, channel, settings.config.public_url) };
    }),
  );
}

/** Takes presses and replies, until the function that it returns is called. */
export function startListening(outlets: ChatOutlet[], inbox: Inbox, holder: Holder, log: Log): () => Promise<void> {
  const stopping = new AbortController();
  const listening = outlets.map(async ({ channel }) => {
    if (channel?.listen) await (await import("./listen.ts")).listen(channel, inbox, holder, log, stopping.signal);
  });
  return async () => {
    stopping.abort();
    await Promise.all(listening);
  };
}
