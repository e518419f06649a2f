import { z } from "zod";
import type { Redactor } from "../../config/secrets.ts";
import type { Settings } from "../../config/settings.ts";
import { LIMITS, VERSION } from "../../contract/mod.ts";
import { sha256 } from "../../support/ids.ts";
import { neverSent, rootMessage } from "../../support/net/errors.ts";
import { readAtMost } from "../../support/net/read.ts";
import { abortableFetch } from "../../support/net/fetch.ts";
import { oneLine } from "../../support/text.ts";
import { defineTool, DETACH, LOST, succeeded, type Tool } from "../tool.ts";

const Connection = z.object({ token: z.string().trim().regex(/^[!-~]+$/), enabled: z.literal(true) });

/** The token, if secrets.json connects GitHub. */
export function githubToken({ secrets }: Settings): string | undefined {
  return Connection.safeParse(secrets["github:default"]).data?.token;
}

const Name = z.string().regex(/^(?!\.+$)[\w.-]{1,100}$/, "must be one name of letters, digits and . _ -");
const Created = z.object({ number: z.number(), html_url: z.string().optional() });
const Refusal = z.object({ message: z.string(), errors: z.unknown().optional() });

async function jsonOf(response: Response): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder().decode((await readAtMost(response.body ?? [], LIMITS.fetchBytes)).bytes));
  } catch {
    return null;
  }
}

function rateLimit({ status, headers }: Response, message: string): string | null {
  const spent = headers.get("x-ratelimit-remaining") === "0";
  const after = Number(headers.get("retry-after"));
  if (status !== 429 && !(status === 403 && (spent || after > 0 || /rate limit/i.test(message)))) return null;
  const reset = spent ? Number(headers.get("x-ratelimit-reset")) - Date.now() / 1000 : 0;
  const seconds = Math.ceil(after > 0 ? after : reset > 0 ? reset : 60);
  return `GitHub's rate limit was reached. Do not try again for ${seconds} seconds.`;
}

function advice(status: number, repository: string): string {
  if (status === 401) return "GitHub rejected the token. The user must put a valid one in secrets.json.";
  if (status === 403) return `The token may not create issues in ${repository}. It needs write permission for issues.`;
  if (status === 404) return `The repository ${repository} was not found, or the token cannot see it.`;
  if (status === 410) return `Issues are turned off in ${repository}.`;
  if (status < 400) return `The repository ${repository} has moved. Call again with its new owner and name.`;
  return "GitHub did not accept the issue.";
}

export function githubCreateIssue(baseUrl: string, token: string, redactor: Redactor): Tool {
  return defineTool({
    name: "github_create_issue",
    description: "Create an issue in a GitHub repository, as the user. Gives its number and URL.",
    schema: z.object({
      owner: Name,
      repo: Name,
      title: z.string().regex(/\S/, "is empty").max(256),
      body: z.string().max(65_536).optional().describe("Markdown"),
    }),
    intent: ({ owner, repo, title }) => ({
      effect: "connector" as const,
      title: `Create an issue in ${owner}/${repo}: ${title}`,
      service: sha256(baseUrl),
      subject: `${owner}/${repo}`,
    }),

    /** One attempt. GitHub takes no idempotency key, so wherever the issue may exist a person decides what is next. */
    async run({ owner, repo, title, body }, _intent, { signal }) {
      let response: Response;
      try {
        response = await abortableFetch(`${baseUrl}/repos/${owner}/${repo}/issues`, {
          method: "POST",
          headers: {
            Authorization: `Bearer ${token}`,
            Accept: "application/vnd.github+json",
            "Content-Type": "application/json",
            "User-Agent": `holdpoint/${VERSION}`,
            "X-GitHub-Api-Version": "2022-11-28",
          },
          body: JSON.stringify({ title, body }),
          redirect: "manual",
          signal: AbortSignal.any([signal, AbortSignal.timeout(LIMITS.fetchSeconds * 1000)]),
        });
      } catch (error) {
        if (signal.reason === DETACH) throw error;
        if (!neverSent(error)) return LOST;
        return {
          status: "failed",
          result: `GitHub could not be reached: ${rootMessage(error)}. No issue was created.`,
        };
      }
      const json = await jsonOf(response);
      const created = response.ok && Created.safeParse(json).data;
      if (created) return succeeded(JSON.stringify({ number: created.number, url: created.html_url }));
      if (response.ok || response.status >= 500) return LOST;
      const { message = "", errors } = Refusal.safeParse(json).data ?? {};
      const said = oneLine(
        redactor.redact(`${response.status} ${message} ${errors ? JSON.stringify(errors) : ""}`),
        1000,
      );
      const why = rateLimit(response, message) ?? advice(response.status, `${owner}/${repo}`);
      return { status: "failed", result: `${why} No issue was created. GitHub said: ${said}` };
    },
  });
}
