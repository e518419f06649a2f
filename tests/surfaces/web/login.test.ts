import assert from "node:assert/strict";
import { join } from "node:path";
import { Client } from "../../../src/client/mod.ts";
import { assertAccessible, browserTest, button, sees, sharedBrowser } from "../../support/browser.ts";
import { startOidcProvider } from "../../support/oidc-provider.ts";
import { startServer } from "../../support/server.ts";

const openProfile = sharedBrowser();

browserTest(
  "a person logs in at another site, comes back to their view, and makes a token for the terminal",
  async () => {
    await using server = await startServer({ kills: 1 });
    const url = server.url.replace("127.0.0.1", "localhost");
    await using provider = await startOidcProvider({
      accounts: { fay: { email: "fay@example.com", email_verified: true } },
      clients: [{
        client_id: "holdpoint",
        token_endpoint_auth_method: "none",
        redirect_uris: [`${url}/auth/callback`],
      }],
    });
    const oidc = `issuer = "${provider.issuer}"\nclient_id = "holdpoint"\nallow_domains = ["example.com"]`;
    Deno.writeTextFileSync(join(server.home, "config.toml"), `public_url = "${url}"\n[oidc]\n${oidc}\n`);
    await server.restart();

    await using profile = await openProfile({ url }, { token: "", extraHTTPHeaders: { "x-account": "fay" } });
    const page = await profile.open("#/devices");
    await page.getByRole("link", { name: "Log in with your company account" }).click();
    await sees(page, "You are fay");
    await sees(page, "This browser");
    await page.getByLabel("Used by").fill("laptop");
    await button(page, "Make a token").click();
    const [, token] = (await page.locator("pre").textContent()).split("=");
    assert.equal((await new Client({ url: server.url, token }).me()).person.name, "fay");
    await sees(page, "laptop (member)");
    await assertAccessible(page);
  },
);
