import type { Redactor } from "../../config/secrets.ts";
import { invalid, LIMITS, siteOf } from "../../contract/mod.ts";
import type { Scope } from "../../policy/scope.ts";
import { checkName } from "../../support/net/addresses.ts";
import { get, type Page } from "../../support/net/get.ts";
import { decide } from "../../policy/decide.ts";
import type { Intent } from "../../policy/intent.ts";
import { ruleOf, type Verdict } from "../../inbox/verdict.ts";
import { oneLine } from "../../support/text.ts";
import { pageText } from "./page-text.ts";
import { type Outcome, type RunContext } from "../tool.ts";

type Fetch = Intent & { effect: "fetch" };

const REDIRECTS = [301, 302, 303, 307, 308];

export function fetchIntent(given: string, privateSites: string[]): Fetch {
  const url = URL.parse(given);
  if (!url || !/^https?:$/.test(url.protocol)) throw invalid("arguments.url", "must begin with https:// or http://");
  if (url.username || url.password) throw invalid("arguments.url", "must not hold a user name or password");
  const site = siteOf(url);
  checkName(site, privateSites);
  return { effect: "fetch", url: url.href, site };
}

/** To a person, http://example.com and https://www.example.com are one site. */
function sameToAPerson(a: Fetch, b: Fetch): boolean {
  const bare = ({ site }: Fetch): string => site.replace(/^www\.|:(80|443)$/g, "");
  return bare(a) === bare(b);
}

/** Consent was for the site that was shown. A redirect elsewhere is followed only if it would run unasked. */
function nextHop(first: Fetch, from: string, location: string, scope: Scope, privateSites: string[]): Fetch {
  const target = URL.parse(location, from)?.href ?? location;
  const stopped = (why: string): Error => new Error(`${from} redirects to ${oneLine(target, 2000)}. ${why}`);
  let hop: Fetch;
  try {
    hop = fetchIntent(target, privateSites);
  } catch (error) {
    throw stopped(`It was not followed: ${(error as Error).message.replace("arguments.url:", "a URL")}`);
  }
  const judged = (intent: Fetch): Verdict => decide({ tool: "web_fetch", args: { url: intent.url }, intent }, scope);
  const verdict = judged(hop);
  if (verdict.kind === "refuse") throw stopped(`It was not followed: ${verdict.reason}.`);
  const consented = sameToAPerson(first, hop) && [null, ruleOf(judged(first))].includes(ruleOf(verdict));
  if (verdict.kind === "ask" && !consented) throw stopped("That needs its own approval: call web_fetch with it.");
  return hop;
}

function outcomeOf(page: Page, text: string, url: string, redirected: boolean): Outcome {
  const ok = page.status >= 200 && page.status < 300;
  const result = [
    redirected && `[Redirected to ${url}]`,
    !ok && `The server answered ${page.status}.`,
    text || "[The page has no text.]",
    page.cut && `[The page was cut at the limit of ${LIMITS.fetchBytes} bytes.]`,
  ];
  return { status: ok ? "succeeded" : "failed", result: result.filter(Boolean).join("\n") };
}

export interface FetchOptions {
  privateSites: string[];
  redactor: Redactor;
  seconds?: number;
}

export async function fetchPage(
  first: Fetch,
  context: RunContext,
  { privateSites, redactor, seconds = LIMITS.fetchSeconds }: FetchOptions,
): Promise<Outcome> {
  const timeout = AbortSignal.timeout(seconds * 1000);
  const signal = AbortSignal.any([context.signal, timeout]);
  for (let hop = first, hops = 0; hops <= LIMITS.redirects; hops++) {
    const page = await get(new URL(hop.url), privateSites, signal).catch((error) => {
      throw timeout.aborted ? new Error(`${first.url} timed out after ${seconds} s.`) : error;
    });
    const { location } = page.headers;
    if (!location || !REDIRECTS.includes(page.status)) {
      return outcomeOf(page, await pageText(page, hop.url, redactor, context.signal), hop.url, hops > 0);
    }
    hop = nextHop(first, hop.url, location, context, privateSites);
  }
  throw new Error(`${first.url} redirects more than ${LIMITS.redirects} times.`);
}
