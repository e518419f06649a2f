import { Problem } from "../../contract/mod.ts";

export function refusal(why: string, status = 403): Problem {
  return new Problem(status, "login_refused", why);
}

/** The reason may quote the issuer or the address, so it is escaped, and the page may load and run nothing. */
export async function refusalPage({ status, message }: Problem): Promise<Response> {
  const { html } = await import("hono/html");
  const page = await html`
    <!doctype html>
    <html lang="en">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta name="color-scheme" content="light dark">
      <title>Not logged in · Holdpoint</title>
      <main>
        <h1>You are not logged in</h1>
        <p>${message}</p>
        <p><a href="../">Back to Holdpoint</a></p>
      </main>
    </html>
  `;
  const headers = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
  };
  return new Response(String(page).trim(), { status, headers });
}
