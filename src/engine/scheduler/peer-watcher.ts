import type { Company } from "../../store/database.ts";
import { Bell } from "../../support/bell.ts";
import { type Clock, systemClock } from "../../support/clock.ts";
import type { Presence } from "../parts.ts";

/** For a program that writes to the database and is not Holdpoint. */
const BACKSTOP_MS = 10_000;
/** Company is taken to stay this long, since looking for it costs as much as a poll. */
const STAYS_MS = 5000;

/**
 * Lets a process that has a database file to itself sleep until another comes, which it does by making its lock in
 * `folder`. Whatever is in doubt counts as company. The database's own folder must never be watched: Deno may open the
 * files that it reports, and closing one drops SQLite's locks.
 */
export function watchCompany(folder: string, presence: Presence, clock: Clock = systemClock): Company & Disposable {
  const bell = new Bell();
  let watcher: Deno.FsWatcher | null = null;
  let companyUntil = 0;

  const listen = async (): Promise<void> => {
    // Elsewhere a change may be reported too late.
    if (Deno.build.os !== "linux") return;
    watcher = Deno.watchFs(folder, { recursive: false });
    for await (const { kind } of watcher) if (kind !== "access") bell.ring();
  };
  listen().catch(() => {}).finally(() => {
    watcher = null;
    bell.ring();
  });

  const alone = (): boolean => {
    try {
      const living = [...Deno.readDirSync(folder)].filter(({ name }) => !presence.isDead(name));
      return living.length === 1 && living[0]!.name === presence.id;
    } catch {
      return false;
    }
  };
  return {
    async arrival() {
      if (clock.now() < companyUntil) return;
      if (watcher && alone()) await bell.wait(bell.rings, BACKSTOP_MS);
      else companyUntil = clock.now() + STAYS_MS;
    },
    [Symbol.dispose]: () => watcher?.close(),
  };
}
