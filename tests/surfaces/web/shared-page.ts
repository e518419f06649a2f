import { showView } from "../../support/browser.ts";
import { shared } from "../../support/shared.ts";

/**
 * One admin's page for the tests of a file, since loading it in a new profile costs more than most tests do. `ready`
 * gives the server once the page has seen its inbox empty, and `visit` draws a view afresh.
 */
export function sharedPage(idleServer, openProfile, options = {}) {
  let server;
  const profile = shared(() => openProfile(server, options));
  const counted = async (page) => {
    const { length } = (await server.client.inbox()).items;
    await page.waitForFunction((title) => document.title === title, length ? `(${length}) Holdpoint` : "Holdpoint");
  };
  return {
    async ready() {
      server = await idleServer();
      const { page, go } = await profile();
      await go("#/history");
      await page.getByRole("heading", { name: "History" }).waitFor();
      await counted(page);
      return server;
    },
    async visit(hash = "#/inbox") {
      const { page, go } = await profile();
      await counted(page);
      await showView(page, hash);
      return { page, go };
    },
  };
}
