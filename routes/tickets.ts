import { invalid, NewTicket, Ticket } from "../src/contract/mod.ts";
import { authorize } from "../src/http/authorize.ts";
import { isStream, matchPath, type Route, route } from "../src/http/route.ts";

/** `routes` gives those that a ticket might be for. */
export function ticketRoute(routes: () => Route[]): Route {
  return route({
    method: "POST",
    path: "/v1/tickets",
    name: "createTicket",
    summary: "Make a ticket, with which an EventSource opens one stream as ?ticket=",
    access: "ticket",
    body: NewTicket,
    verbatim: "all",
    reply: Ticket,
    status: 201,
    async handle({ services, body, caller }) {
      const [path] = body.path.split("?") as [string];
      const streams = routes().filter(isStream);
      for (const stream of streams) {
        const params = matchPath(stream, path);
        if (!params) continue;
        if (stream.access !== "anyone") await authorize(services.store, caller, stream.access, params);
        return await services.access.createTicket(caller, path);
      }
      throw invalid("path", `must be the path of a stream: ${streams.map((it) => it.path).join(" or ")}`);
    },
  });
}
