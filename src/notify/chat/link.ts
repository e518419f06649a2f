/** Linking a chat account to a person, by a code that the person sends to the bot. */
import { LIMITS, type LinkCode, Problem } from "../../contract/mod.ts";
import { appendAudit } from "../../store/audit.ts";
import { peopleAt, saveLinkCode, takeLinkCode } from "../../store/chat.ts";
import { findPerson, lockPeople, savePerson } from "../../store/people.ts";
import type { Store } from "../../store/store.ts";
import { timestamp } from "../../support/clock.ts";
import { sha256 } from "../../support/ids.ts";
import type { Format } from "./channel.ts";

/** A code has 64 random bits, in four groups, so that it can be typed on a phone. */
export function newLinkCode(store: Store, name: string): Promise<LinkCode> {
  const digits = crypto.getRandomValues(new Uint8Array(8)).toHex();
  return store.write(async (db, now) => {
    const person = await findPerson(db, name);
    if (!person) {
      throw new Problem(404, "not_found", `There is no person named ${name}. Add them with "holdpoint people add".`);
    }
    const expires_at = now + LIMITS.chatLinkMinutes * 60_000;
    await saveLinkCode(db, { person_id: person.id, hash: sha256(digits), expires_at }, now);
    return { code: digits.match(/.{4}/g)!.join("-"), expires_at: timestamp(expires_at) };
  });
}

/** The code in a message, in whatever case and with whatever around it, such as Telegram's /start. */
export function linkCodeIn(text: string): string | undefined {
  return /\b([\da-f]{4}[- ]?){3}[\da-f]{4}\b/i.exec(text)?.[0].replace(/[- ]/g, "").toLowerCase();
}

/** Gives what to tell the account's user. A refusal leaves the code unused. */
export function linkAccount(store: Store, format: Format, user: string, code: string): Promise<string> {
  return store.write(async (db, now) => {
    await lockPeople(db);
    const person = await takeLinkCode(db, sha256(code), now);
    const other = (await peopleAt(db, format.addressField, user)).find(({ id }) => id !== person?.id);
    // One account must not be able to cast two people's votes.
    if (other) throw new Problem(409, "already_linked", `This account is already linked to ${other.name}.`);
    if (!person) throw new Problem(403, "forbidden", "That code is wrong, used or expired. Make a new one.");
    const { name } = person;
    const linked = { [format.addressField]: user };
    await savePerson(db, { ...person, ...linked });
    await appendAudit(db, now, [{
      type: "person_changed",
      actor: { kind: "user", name, person: name, person_id: person.id },
      arguments: { name, ...linked },
      surface: format.name,
    }]);
    return `This account is linked to ${name}. New requests will arrive here.`;
  });
}
