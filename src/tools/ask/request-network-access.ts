import { z } from "zod";
import { LIMITS, Site } from "../../contract/mod.ts";
import { grantedSites } from "../../policy/grants.ts";
import { readBlocked } from "../sandbox/blocked.ts";
import { oneLine } from "../../support/text.ts";
import { type Asking, Reason, reportOnly } from "./requesting.ts";
import { defineTool, runAgain } from "../tool.ts";

const COUNT = `must list from 1 to ${LIMITS.requestedSites} sites`;

export const requestNetworkAccess = defineTool({
  name: "request_network_access",
  widensScope: true,
  description: "Ask the user to let commands reach some sites for the rest of the session. Use it when the sandbox " +
    "has blocked a site that the task needs, then run the command again.",
  schema: z.object({
    hosts: z.array(Site).min(1, COUNT).max(LIMITS.requestedSites, COUNT)
      .describe("Exact names, as host or host:port; the default port is 443. No wildcards or IP addresses"),
    reason: Reason,
  }),

  intent({ hosts: given, reason }, { folders, grants }): Asking {
    const sites = [...new Set<string>(given)];
    const granted = grantedSites(grants);
    if (sites.every((site) => granted.includes(site))) {
      return { effect: "none", result: JSON.stringify({ granted: true, hosts: sites }) };
    }
    const blocked = readBlocked(folders.spool);
    const hosts = sites.map((site) => {
      const at = blocked.get(site);
      const blocked_seconds_ago = at === undefined ? null : Math.max(0, Math.round((Date.now() - at) / 1000));
      return { host: site, blocked_seconds_ago };
    });
    const title = oneLine(`Let commands reach ${sites.map((site) => site.replace(/:443$/, "")).join(", ")}`, 120);
    const subjects = sites.flatMap((site) => [site, site.replace(/:\d+$/, "")]);
    return { effect: "ask", ask: { kind: "network", title, reason, detail: { hosts } }, subjects };
  },
  run: reportOnly,
  recover: runAgain,
});
