import assert from "node:assert/strict";
import { join } from "node:path";
import { assertAccessible, button, card, CHROMIUM, PHONE, sees, sharedBrowser } from "../../support/browser.ts";
import { textOf, writeFiles } from "../../support/files.ts";
import { MAILPIT, startMailpit } from "../../support/mailpit.ts";
import { testNeeding } from "../../support/needs.ts";
import { startOidcProvider } from "../../support/oidc-provider.ts";
import { holdpoint, startServer } from "../../support/server.ts";
import { until } from "../../support/wait.ts";

const openProfile = sharedBrowser();

/** A card takes no answer in its first moment. */
async function press(within, name) {
  await within.locator("button:not([aria-disabled=true])", { hasText: name }).first().click();
}

testNeeding("mailpit and chromium", MAILPIT && CHROMIUM)(
  "a refund is allowed by a newcomer from her mail and by the one to whom it is handed, and an auditor checks the log [long]",
  async () => {
    await using mailpit = await startMailpit();
    await using server = await startServer({ env: { SMTP_URL: mailpit.smtpUrl } });
    const url = server.url.replace("127.0.0.1", "localhost");
    await using provider = await startOidcProvider({
      accounts: { fay: { email: "fay@example.com", email_verified: true, groups: ["staff", "finance"] } },
      clients: [{
        client_id: "holdpoint",
        token_endpoint_auth_method: "none",
        redirect_uris: [`${url}/auth/callback`],
      }],
    });
    writeFiles(server.home, {
      "config.toml": `public_url = "${url}"
        email = { from = "holdpoint@example.com" }
        oidc = { issuer = "${provider.issuer}", client_id = "holdpoint", groups_claim = "groups", allow_groups = ["staff"] }
        approvals = [{ match = ["refund_order"], to = ["finance"], quorum = 2 }]`,
    });
    await server.reopen();
    await server.client.createPerson({ name: "gil", groups: ["finance"] });
    const { stdout: invited } = await holdpoint(["people", "add", "hal"], { ...server.env, HOLDPOINT_URL: server.url });

    await using fay = await openProfile({ url }, { token: "", extraHTTPHeaders: { "x-account": "fay" } });
    await fay.page.getByRole("link", { name: "Log in with your company account" }).click();
    await until("she has joined", async () => (await server.client.people()).items.find(({ name }) => name === "fay"));
    const { id } = await server.client.file({ title: "Refund A17?", tool: "refund_order", arguments: { usd: 900 } });
    const { link } = await mailpit.mail("fay@example.com", "Refund A17?");
    for (const method of ["HEAD", "GET"]) await (await fetch(link.replace(url, server.url), { method })).text();
    assert.deepEqual((await server.client.request(id)).votes, []);
    await fay.page.goto(link);
    await button(fay.page, "Allow").click();
    await sees(fay.page, "1 of 2 have allowed it");

    await server.client.deletePerson("gil");
    await using admin = await openProfile({ url });
    await admin.go("#/inbox");
    const waiting = card(admin.page, "Refund A17?");
    await sees(waiting, "Too few people could allow this");
    assert.equal(await button(waiting, "Allow").count(), 0);
    await button(waiting, "Reassign…").click();
    await waiting.getByLabel("To", { exact: true }).fill("hal");
    await waiting.getByLabel("Why").fill("Gil has left.");
    await assertAccessible(admin.page);
    // It is where the first button was, so on a fast machine a click would be dropped as half of a double tap.
    await button(waiting, "Reassign").press("Enter");
    await sees(waiting, "Needs hal");

    await using hal = await openProfile({ url }, { token: /#token=(\S+)/.exec(invited)[1], ...PHONE });
    await hal.go("#/inbox");
    await press(card(hal.page, "Refund A17?"), "Allow");
    await until("it is allowed", async () => (await server.client.request(id)).answer?.decision === "allow");
    await server.client.claim(id, { claimant: "job" });

    const { token } = await server.client.createToken({ name: "auditor", scope: "audit" });
    const auditor = {
      HOLDPOINT_HOME: join(server.folder.path, "auditor"),
      HOLDPOINT_TOKEN: token,
      HOLDPOINT_URL: server.url,
    };
    const head = (await holdpoint(["audit", "head"], auditor)).stdout.trim();
    writeFiles(server.workspace, { "audit.json": (await holdpoint(["audit", "--json"], auditor)).stdout });
    await server.close();
    const verify = () => holdpoint(["audit", "verify", "--head", head, join(server.workspace, "audit.json")], auditor);
    assert.equal((await verify()).code, 0);
    const exported = textOf(server.workspace, "audit.json");
    const closing = JSON.parse(exported).find(({ type }) => type === "request_closed");
    assert.deepEqual(closing.request.votes.map(({ by }) => by.person), ["fay", "hal"]);
    writeFiles(server.workspace, { "audit.json": exported.replace("Gil has left.", "Gil agreed.") });
    assert.equal((await verify()).code, 1);
  },
);
