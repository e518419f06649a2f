import type * as Api from "../contract/mod.ts";
import { abortableFetch } from "../support/net/fetch.ts";
import { ask, type AskOptions, gate, type GatedWork, type GateOptions, type GateResult } from "./ask.ts";
import { toBase64 } from "./base64.ts";
import { follow, type FollowOptions } from "./follow.ts";
import { allPages } from "./patterns.ts";
import { type Call, type ClientOptions, exchange, send, type Transport } from "./transport.ts";
import { type Handler, work, type WorkOptions } from "./work.ts";

type Paging = Partial<Api.PageQuery>;
type RetryOptions = Pick<Call, "key" | "signal">;

/** The path with each `${id}` escaped. An id of only dots would change the route, so `-` takes its place. */
function path(parts: TemplateStringsArray, ...ids: string[]): string {
  return String.raw(parts, ...ids.map((id) => /^\.*$/.test(id) ? "-" : encodeURIComponent(id)));
}

/**
 * The HTTP API, typed. One session, one turn and a stream come with
 * all of their open requests; only the items of a list may say `truncated`.
 */
export class Client {
  constructor(readonly options: ClientOptions) {
    if (typeof options.url !== "string") {
      throw new TypeError("Client needs the option url, such as http://127.0.0.1:4747.");
    }
  }

  get #transport(): Transport {
    const { options } = this;
    return { ...options, fetch: (request, signal) => options.fetch?.(request) ?? abortableFetch(request, { signal }) };
  }

  /** Calls any route. Returns its JSON, or undefined for a 204. */
  async call<T>(method: string, route: string, call?: Call): Promise<T> {
    return (await exchange<T>(this.#transport, method, route, call)).json;
  }

  server(): Promise<Api.ServerInfo> {
    return this.call("GET", "/v1/server");
  }

  createToken(body: Api.NewToken): Promise<Api.CreatedToken> {
    return this.call("POST", "/v1/tokens", { body });
  }

  tokens(query?: Paging): Promise<Api.Page<Api.Token>> {
    return this.call("GET", "/v1/tokens", { query });
  }

  /** The token keeps its id, threads and keys. Its old secret ends at once. */
  rotateToken(id: string): Promise<Api.CreatedToken> {
    return this.call("POST", path`/v1/tokens/${id}/rotate`);
  }

  logins(query?: Paging & { person?: string }): Promise<Api.Page<Api.BrowserLogin>> {
    return this.call("GET", "/v1/logins", { query });
  }

  endLogin(id: string): Promise<void> {
    return this.call("DELETE", path`/v1/logins/${id}`);
  }

  revokeToken(id: string): Promise<void> {
    return this.call("DELETE", path`/v1/tokens/${id}`);
  }

  mcpLogins(): Promise<Api.McpLogins> {
    return this.call("GET", "/v1/mcp-logins");
  }

  startMcpLogin(server: string, body: Api.NewMcpLogin): Promise<Api.StartedMcpLogin> {
    return this.call("POST", path`/v1/mcp-logins/${server}`, { body });
  }

  finishMcpLogin(server: string, body: Api.McpLoginCallback): Promise<Api.McpLogin> {
    return this.call("POST", path`/v1/mcp-logins/${server}/callback`, { body });
  }

  deleteMcpLogin(server: string): Promise<void> {
    return this.call("DELETE", path`/v1/mcp-logins/${server}`);
  }

  /** A ticket lets an EventSource open the stream at `path`, as `?ticket=`. */
  createTicket(body: Api.NewTicket): Promise<Api.Ticket> {
    return this.call("POST", "/v1/tickets", { body });
  }

  me(): Promise<Api.Me> {
    return this.call("GET", "/v1/me");
  }

  createPerson(body: Api.NewPerson): Promise<Api.Person> {
    return this.call("POST", "/v1/people", { body });
  }

  people(query?: Paging): Promise<Api.Page<Api.Person>> {
    return this.call("GET", "/v1/people", { query });
  }

  updatePerson(name: string, body: Api.PersonPatch): Promise<Api.Person> {
    return this.call("PATCH", path`/v1/people/${name}`, { body });
  }

  /** Whoever sends the code to the bot in Slack or Telegram has that account linked to the person. */
  createLinkCode(name: string): Promise<Api.LinkCode> {
    return this.call("POST", path`/v1/people/${name}/link-code`);
  }

  invitePerson(name: string): Promise<Api.Invite> {
    return this.call("POST", path`/v1/people/${name}/invite`);
  }

  deletePerson(name: string): Promise<void> {
    return this.call("DELETE", path`/v1/people/${name}`);
  }

  createSessionToken(sessionId: string, body: Api.NewSessionToken = {}): Promise<Api.SessionToken> {
    return this.call("POST", path`/v1/sessions/${sessionId}/tokens`, { body });
  }

  createSession(body: Api.NewSession = {}, retry?: RetryOptions): Promise<Api.Session> {
    return this.call("POST", "/v1/sessions", { body, ...retry });
  }

  sessions(query?: Partial<Api.SessionQuery>): Promise<Api.Page<Api.Session>> {
    return this.call("GET", "/v1/sessions", { query });
  }

  async session(id: string): Promise<Api.Session> {
    return await this.#whole<Api.Session>(id, await this.call("GET", path`/v1/sessions/${id}`));
  }

  async updateSession(id: string, body: Api.SessionPatch): Promise<Api.Session> {
    return await this.#whole<Api.Session>(id, await this.call("PATCH", path`/v1/sessions/${id}`, { body }));
  }

  closeSession(id: string): Promise<void> {
    return this.call("POST", path`/v1/sessions/${id}/close`);
  }

  deleteSession(id: string): Promise<void> {
    return this.call("DELETE", path`/v1/sessions/${id}`);
  }

  preamble(id: string): Promise<Api.Preamble> {
    return this.call("GET", path`/v1/sessions/${id}/preamble`);
  }

  messages(id: string, query?: Paging): Promise<Api.MessagePage> {
    return this.call("GET", path`/v1/sessions/${id}/messages`, { query });
  }

  grants(id: string, query?: Paging): Promise<Api.Page<Api.Grant>> {
    return this.call("GET", path`/v1/sessions/${id}/grants`, { query });
  }

  revokeGrant(id: string, grantId: string): Promise<void> {
    return this.call("DELETE", path`/v1/sessions/${id}/grants/${grantId}`);
  }

  changes(id: string, query?: Partial<Api.ChangesQuery>): Promise<Api.ChangePage> {
    return this.call("GET", path`/v1/sessions/${id}/changes`, { query });
  }

  /** Throws the Problem `changed_since` if someone has changed one of the files since. Safe to repeat. */
  revert(id: string, turnId: string, body: Api.RevertOptions = {}): Promise<Api.Revert> {
    return this.call("POST", path`/v1/sessions/${id}/turns/${turnId}/revert`, { body });
  }

  /** Undoes `revert`, and throws as that does. Safe to repeat. */
  unrevert(id: string, turnId: string, body: Api.RevertOptions = {}): Promise<Api.Unrevert> {
    return this.call("POST", path`/v1/sessions/${id}/turns/${turnId}/unrevert`, { body });
  }

  processes(id: string): Promise<Api.Page<Api.BackgroundProcess>> {
    return this.call("GET", path`/v1/sessions/${id}/processes`);
  }

  stopProcess(id: string, processId: string): Promise<void> {
    return this.call("DELETE", path`/v1/sessions/${id}/processes/${processId}`);
  }

  async prompt(
    id: string,
    body: Api.NewPrompt,
    { key, signal, ...query }: Api.TurnWait & RetryOptions = {},
  ): Promise<Api.Turn> {
    const turn = await this.call<Api.Turn>("POST", path`/v1/sessions/${id}/prompts`, { body, query, key, signal });
    return await this.#whole(id, turn);
  }

  turns(id: string, query?: Paging & Pick<Api.TurnsQuery, "with">): Promise<Api.Page<Api.Turn>> {
    return this.call("GET", path`/v1/sessions/${id}/turns`, { query });
  }

  async turn(id: string, turnId: string, query?: Api.TurnWait): Promise<Api.Turn> {
    return await this.#whole<Api.Turn>(id, await this.call("GET", path`/v1/sessions/${id}/turns/${turnId}`, { query }));
  }

  /** An image that was sent with the turn's prompt. */
  async image(id: string, turnId: string, position: number): Promise<Api.Image> {
    const response = await send(
      this.#transport,
      "GET",
      path`/v1/sessions/${id}/turns/${turnId}/images/${`${position}`}`,
    );
    const media_type = response.headers.get("Content-Type") as Api.Image["media_type"];
    return { media_type, data: toBase64(new Uint8Array(await response.arrayBuffer())) };
  }

  cancel(id: string, turnId: string): Promise<Api.Turn> {
    return this.call("POST", path`/v1/sessions/${id}/turns/${turnId}/cancel`);
  }

  events(id: string, query?: Paging & { after?: number; wait?: number }): Promise<Api.EventPage> {
    return this.call("GET", path`/v1/sessions/${id}/events`, { query });
  }

  /** The session's stream. It reconnects by cursor, and throws only a refusal, such as a 401 or a 404. */
  follow(id: string, options: FollowOptions = {}): AsyncGenerator<Api.Frame> {
    return follow(this.#transport, path`/v1/sessions/${id}/events`, options, () => this.#pending(id));
  }

  inbox(query?: Partial<Api.InboxQuery>): Promise<Api.Page<Api.InboxRequest>> {
    return this.call("GET", "/v1/inbox", { query });
  }

  followInbox(options: Omit<FollowOptions, "after"> = {}): AsyncGenerator<Api.Frame> {
    return follow(this.#transport, "/v1/inbox/events", options, () => this.#pending());
  }

  request(id: string, query?: { wait?: number }): Promise<Api.InboxRequest> {
    return this.call("GET", path`/v1/inbox/${id}`, { query });
  }

  /** Files a request from outside. `ask` also waits for its answer. */
  file(body: Api.NewRequest, { key, signal, wait }: { wait?: number } & RetryOptions = {}): Promise<Api.InboxRequest> {
    return this.call("POST", "/v1/inbox", { body, query: { wait }, key, signal });
  }

  /** Stores a file. A request of the same token shows it by naming its id in `attachments`. */
  upload(
    name: string,
    content: string | Uint8Array | Blob,
    { signal }: Pick<Call, "signal"> = {},
  ): Promise<Api.Attachment> {
    return this.call("POST", "/v1/files", { query: { name }, content, signal });
  }

  /** The bytes of a file that a request names. */
  async attachment(requestId: string, fileId: string): Promise<Uint8Array> {
    const response = await send(this.#transport, "GET", path`/v1/inbox/${requestId}/attachments/${fileId}`);
    return new Uint8Array(await response.arrayBuffer());
  }

  withdraw(id: string): Promise<Api.InboxRequest> {
    return this.call("POST", path`/v1/inbox/${id}/withdraw`);
  }

  reassign(id: string, body: Api.Reassignment): Promise<Api.InboxRequest> {
    return this.call("POST", path`/v1/inbox/${id}/reassign`, { body });
  }

  claim(id: string, body: Api.NewClaim): Promise<Api.InboxRequest> {
    return this.call("POST", path`/v1/inbox/${id}/claim`, { body });
  }

  reportOutcome(id: string, body: Api.NewOutcome): Promise<Api.InboxRequest> {
    return this.call("POST", path`/v1/inbox/${id}/outcome`, { body });
  }

  /** Files a request, and gives it once it has closed. It rides out restarts. */
  ask(request: Api.NewRequest, options?: AskOptions): Promise<Api.InboxRequest> {
    return ask(this, request, options);
  }

  /** Asks, and runs `work` if it is allowed. With a `key`, that happens once however often this is called. */
  gate<T>(request: Api.NewRequest, work: GatedWork<T>, options?: GateOptions<T>): Promise<GateResult<T>> {
    return gate(this, request, work, options);
  }

  /** Throws the Problem `already_closed` if the answer is too late. `closedFirst` gets the closed request from it. */
  resolve(id: string, body: Api.Answer, retry?: RetryOptions): Promise<Api.InboxRequest> {
    return this.call("POST", path`/v1/inbox/${id}/resolve`, { body, ...retry });
  }

  /** Runs the calls of sessions' own tools, each with the handler of its name, until `options.signal` aborts. */
  work(handlers: Record<string, Handler>, options?: WorkOptions): Promise<void> {
    return work(this, handlers, options);
  }

  /** A page may be short, or even empty, and still have a `next_cursor`. */
  audit(query?: Partial<Api.AuditQuery>): Promise<Api.Page<Api.AuditEntry>> {
    return this.call("GET", "/v1/audit", { query });
  }

  /** The last decided first. A page may be short, or even empty, and still have a `next_cursor`. */
  history(query?: Partial<Api.HistoryQuery>): Promise<Api.Page<Api.HistoryItem>> {
    return this.call("GET", "/v1/history", { query });
  }

  auditHead(): Promise<Api.AuditHead> {
    return this.call("GET", "/v1/audit/head");
  }

  policy(): Promise<Api.LoadedPolicy> {
    return this.call("GET", "/v1/policy");
  }

  /** Throws the Problem `invalid_policy` if config.toml is bad, and then nothing has changed. */
  reloadPolicy(): Promise<Api.LoadedPolicy> {
    return this.call("POST", "/v1/policy/reload");
  }

  checkPolicy(body: Api.PolicyQuestion): Promise<Api.PolicyAnswer> {
    return this.call("POST", "/v1/policy/check", { body });
  }

  /** One page. Ask again with its `next_cursor`, and add up the counts. */
  replayPolicy(body: Api.NewReplay): Promise<Api.ReplayPage> {
    return this.call("POST", "/v1/policy/replay", { body });
  }

  policyUsage(query?: Partial<Api.PolicyUsageQuery>): Promise<Api.PolicyUsage> {
    return this.call("GET", "/v1/policy/usage", { query });
  }

  suggestRules(query?: Api.PastQuery): Promise<Api.Suggestions> {
    return this.call("GET", "/v1/policy/suggestions", { query });
  }

  #pending(session_id?: string): Promise<Api.InboxRequest[]> {
    return allPages((page) => this.inbox({ ...page, session_id }));
  }

  async #whole<T extends Api.Session | Api.Turn>(sessionId: string, reply: T): Promise<T> {
    if (!reply.truncated) return reply;
    const { truncated: _truncated, ...rest } = reply;
    return { ...rest, open_requests: await this.#pending(sessionId) } as T;
  }
}
