import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { Time } from "./page.ts";

/** The name of a person or a group. It appears in URLs and in config.toml, so it needs no quoting in either. */
export const PersonName = z.string().regex(
  new RegExp(`^[A-Za-z0-9][\\w.-]{0,${LIMITS.personNameChars - 1}}$`),
  `must start with a letter or a digit, and have at most ${LIMITS.personNameChars} letters, digits, dots, - and _`,
);

const ChatId = z.string().regex(/^[\w-]{1,64}$/, "must be 1 to 64 letters, digits, - and _");

/** One bare address, with nothing that a mail header would read as a name, a list or a new line. */
export const Email = z.email({ pattern: z.regexes.html5Email, error: "must be an address such as name@example.com" })
  .max(254);

export const PersonPatch = z.strictObject({
  groups: z.array(PersonName).max(LIMITS.personGroups).optional(),
  folders: z.array(z.string().min(1).max(LIMITS.pathChars)).max(LIMITS.personFolders).optional()
    .describe("The folders of the server's machine in which the person's sessions may work"),
  email: Email.nullish().describe("No two people have the same, whatever its case"),
  slack: ChatId.nullish().describe("Their user id in Slack"),
  telegram: ChatId.nullish().describe("Their user id in Telegram"),
  ntfy_topic: ChatId.nullish(),
});
export type PersonPatch = z.infer<typeof PersonPatch>;

export const NewPerson = PersonPatch.extend({ name: PersonName });
export type NewPerson = z.infer<typeof NewPerson>;

export const Person = z.object({
  id: z.string().describe("Never given to anybody else, as their name can be"),
  name: z.string(),
  groups: z.array(z.string()),
  folders: z.array(z.string()),
  email: z.string().nullable(),
  slack: z.string().nullable(),
  telegram: z.string().nullable(),
  ntfy_topic: z.string().nullable(),
  created_at: Time,
});
export type Person = z.infer<typeof Person>;
