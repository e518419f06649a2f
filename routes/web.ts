import { Problem } from "../src/contract/mod.ts";
import { route } from "../src/http/route.ts";

const PATHS = ["/", "/sw.js", "/web/{file}", "/web/{folder}/{file}", "/web/{folder}/{subfolder}/{file}"];

/** The page holds no data, so anyone may fetch it. */
export const webRoutes = PATHS.map((path) =>
  route({
    method: "GET",
    path,
    name: "webPage",
    access: "anyone",
    async handle({ http }) {
      const { serveAsset } = await import("../src/http/web-page.ts");
      const response = serveAsset(http.req.path, http.req.header("if-none-match"));
      if (!response) throw new Problem(404, "not_found", "The web page has no such file.");
      return response;
    },
  })
);
