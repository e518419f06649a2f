import { recheckMs } from "../../config/oidc.ts";
import type { Settings } from "../../config/settings.ts";
import { SettingsError } from "../../config/file.ts";
import { applyRecheck, hasAccounts } from "../../store/company-accounts.ts";
import { lockPeople } from "../../store/people.ts";
import type { Store } from "../../store/store.ts";
import { demoteLoginsTokens } from "../../store/tokens.ts";
import type { Issuer } from "./issuer.ts";

/** Null without `[oidc]`. It asks the issuer nothing, so one that is down does not stop the start. */
export async function openIssuer({ config: { oidc, public_url }, env }: Settings): Promise<Issuer | null> {
  if (!oidc) return null;
  if (!public_url) {
    throw new SettingsError("[oidc] needs public_url in config.toml: the issuer sends people back to it.");
  }
  const variable = oidc.client_secret_env;
  if (variable && !env[variable]) {
    throw new SettingsError(`${variable} is not set, and oidc.client_secret_env names it.`);
  }
  const { Issuer } = await import("./issuer.ts");
  return new Issuer(oidc, public_url, variable && env[variable]);
}

/** Also puts `recheck_days`, and the end of `admin_groups`, in force for those who logged in under other settings. */
export async function openCompanyLogin(settings: Settings, store: Store): Promise<Issuer | null> {
  const issuer = await openIssuer(settings);
  if (!await store.read(hasAccounts)) return issuer;
  await store.write(async (db) => {
    await lockPeople(db);
    await applyRecheck(db, issuer && recheckMs(issuer.settings));
    if (!issuer?.settings.admin_groups.length) await demoteLoginsTokens(db);
  });
  return issuer;
}
