import { join } from "node:path";
import { tempFolder } from "../support/files.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { shared } from "../support/shared.ts";
import { startSqld, testOnSqld } from "../support/sqld.ts";
import { openStore } from "../support/store.ts";

/** Two stores on one database, each with its own connections as two processes would have, for all of a file's tests. */
export function sharedStores(createDatabase: () => Promise<string>) {
  return shared(async () => {
    const url = await createDatabase();
    const resources = new AsyncDisposableStack();
    const a = resources.use(await openStore(url));
    const b = resources.use(await openStore(url));
    return Object.assign(resources, { url, a, b });
  });
}

/** Ways to declare a test once for each kind of database. Call it once, at the top of a test file. */
export function everyDatabase() {
  const folder = shared(tempFolder);
  const postgres = shared(() => startPostgres());
  // An sqld serves one database, so each new database needs a new one.
  const sqlds = shared(() => new AsyncDisposableStack());
  const kinds = [
    {
      kind: "a libSQL file",
      test: Deno.test,
      create: async () => `file:${join((await folder()).path, crypto.randomUUID())}`,
    },
    { kind: "PostgreSQL", test: testOnPostgres, create: async () => await (await postgres()).database() },
    { kind: "a libSQL server", test: testOnSqld, create: async () => (await sqlds()).use(await startSqld()).url },
  ].map((each) => ({ ...each, stores: sharedStores(each.create) }));

  return {
    /** `behaviour` gets the two shared stores, and so must not count on the tables being empty. */
    testStores(name: string, behaviour) {
      for (const { kind, test, stores } of kinds) {
        test(`${name} (${kind})`, async () => {
          const { a, b } = await stores();
          await behaviour(a, b);
        });
      }
    },
    /** `behaviour` gets the URL of a database that has never been opened. */
    testNewDatabase(name: string, behaviour) {
      for (const { kind, test, create } of kinds) {
        test(`${name} (${kind})`, async () => await behaviour(await create()));
      }
    },
  };
}
