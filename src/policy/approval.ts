import type { Detail } from "../contract/mod.ts";
import type { Ask } from "../inbox/ask.ts";
import type { Offer } from "../store/rows.ts";
import { oneLine } from "../support/text.ts";
import { exactLine } from "../support/visible.ts";
import { shownPath } from "./fit.ts";
import type { Intent } from "./intent.ts";
import { patternsFor } from "./patterns.ts";

export type Gated = Exclude<Intent, { effect: "ask" | "none" }>;

function ask(title: string, offer: Offer | null, detail: Partial<Detail<"approval">> = {}): Ask {
  return { kind: "approval", title, reason: null, detail: { grant: offer?.description ?? null, ...detail }, offer };
}

/** The request for a call, with the grant that scope "session" would make. */
export function approvalFor(tool: string, intent: Gated, workspace: string): Ask {
  switch (intent.effect) {
    case "command": {
      const { command, cwd } = intent;
      const folder = cwd !== workspace && { cwd };
      const background = intent.background && { background: true as const };
      const how = (background ? " in the background" : "") +
        (folder ? ` in ${exactLine(shownPath(cwd, workspace), 120)}` : "");
      const offer: Offer = {
        description: `Run this exact command${how}: ${exactLine(command, 500)}`,
        covers: { kind: "command", command, ...folder, ...background },
      };
      const unconfined = intent.unconfined && { unconfined: true as const };
      const detail = { command, cwd, patterns: patternsFor(intent.line), ...background, ...unconfined };
      return ask(`Run${how && `${how}:`} ${exactLine(command, 120)}`, offer, detail);
    }
    case "read":
    case "write": {
      const offer: Offer = { description: `Use ${tool} inside the granted folders`, covers: { kind: "tool", tool } };
      return ask(`${tool}: ${exactLine(shownPath(intent.path, workspace), 120)}`, offer, { path: intent.path });
    }
    case "fetch": {
      const { site, url } = intent;
      const offer: Offer = { description: `Fetch any page of ${site}`, covers: { kind: "fetch", site } };
      return ask(`Fetch ${oneLine(url, 120)}`, offer);
    }
    case "connector":
      return ask(oneLine(intent.title, 120), null);
  }
}

/** The same request, for a call that no grant can cover. */
export function onceOnly(request: Ask, reason: string): Ask {
  const detail = { ...request.detail, grant: null, ..."patterns" in request.detail && { patterns: [] } };
  return { ...request, reason, offer: null, detail };
}
