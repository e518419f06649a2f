import type { Script } from "../../contract/mod.ts";
import type { Hub } from "../../store/subscriptions/hub.ts";
import type { Catalogue } from "../../models/catalogue.ts";
import type { Store } from "../../store/store.ts";
import type { Toolbox } from "../../tools/tool.ts";

/** What a new session gets where it does not say. */
export interface Defaults {
  workspace: string;
  model: string | null;
  script: Script | null;
}

/** What the operations on sessions work with. */
export interface Core {
  store: Store;
  hub: Hub;
  toolbox: Toolbox;
  models: Pick<Catalogue, "lack" | "misnamed" | "readyProviders">;
  defaults: Defaults;
}
