import { siteOffer } from "../../policy/grants.ts";
import type { StoredRequestOf } from "../../store/rows.ts";
import { succeeded } from "../../tools/tool.ts";
import type { AnswerEffect } from "./effect.ts";

function sitesOf({ detail }: StoredRequestOf<"network">): string[] {
  return detail.hosts.map(({ host }) => host);
}

export const network: AnswerEffect<"network"> = {
  accept(request) {
    const hosts = sitesOf(request);
    return { outcome: succeeded(JSON.stringify({ granted: true, hosts })), grants: hosts.map(siteOffer) };
  },

  refuse: (reason, request) => ({
    status: "denied",
    result: JSON.stringify({ granted: false, hosts: sitesOf(request), reason }),
  }),
};
