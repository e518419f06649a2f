import type { ChannelName } from "../config/chat.ts";
import type { Settings } from "../config/settings.ts";
import { LIMITS } from "../contract/mod.ts";
import { configuredChannels, openChannel, whyUnusable } from "../notify/chat/channels.ts";
import { addressesIn } from "../store/chat.ts";
import { readIfMigrated } from "../store/open.ts";
import { peopleNamed } from "../store/people.ts";
import { messageOf } from "../support/log.ts";
import type { Check } from "./check.ts";

const LINK = 'Add a person with "holdpoint people add NAME", and run "holdpoint people link NAME".';
const HOW_TO_JOIN: Record<ChannelName, string> = {
  slack: LINK,
  telegram: LINK,
  ntfy: 'Add a person with "holdpoint people add NAME --ntfy-topic TOPIC".',
  email: 'Add a person with "holdpoint people add NAME --email ADDRESS".',
};

async function checkChannel(settings: Settings, databaseUrl: string, name: ChannelName): Promise<Check> {
  const fault = whyUnusable(settings, name);
  if (fault) return { name, ok: false, detail: fault };
  const channel = await openChannel(settings, name);
  const sentences = [await channel.check(AbortSignal.timeout(LIMITS.deliverySeconds * 1000))];

  let linked: string[] = [];
  let approvers: string[] = [];
  await readIfMigrated(databaseUrl, async (db) => {
    linked = (await addressesIn(db, channel.format.addressField)).map(({ person }) => person);
    approvers = await peopleNamed(db, settings.config.approvers);
  });
  if (linked.length === 0) return { name, ok: false, detail: `${sentences[0]} Nobody is linked. ${HOW_TO_JOIN[name]}` };

  sentences.push(linked.length === 1 ? `${linked[0]} is linked.` : `${linked.length} people are linked.`);
  if (!linked.some((person) => approvers.includes(person))) {
    const remedy = 'Name a linked person in approvers = ["NAME"], at the top of config.toml.';
    sentences.push(`Warning: requests of sessions that have no owner reach nobody here. ${remedy}`);
  }
  if (!settings.config.public_url) {
    sentences.push("Without public_url, a request that is too long to show has no link.");
  }
  return { name, ok: true, detail: sentences.join(" ") };
}

/** A line for each chat channel of config.toml. */
export function checkChat(settings: Settings, databaseUrl: string): Promise<Check[]> {
  return Promise.all(
    configuredChannels(settings).map((name) =>
      checkChannel(settings, databaseUrl, name)
        .catch((error) => ({ name, ok: false, detail: messageOf(error).replace(/\.?$/, ".") }))
    ),
  );
}
