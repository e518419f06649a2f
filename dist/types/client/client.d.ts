// Built from src/ by `deno task build`. Do not edit.
import type * as Api from "../contract/mod.js";
import { type AskOptions, type GatedWork, type GateOptions, type GateResult } from "./ask.js";
import { type FollowOptions } from "./follow.js";
import { type Call, type ClientOptions } from "./transport.js";
import { type Handler, type WorkOptions } from "./work.js";
type Paging = Partial<Api.PageQuery>;
type RetryOptions = Pick<Call, "key" | "signal">;
/**
 * The HTTP API, typed. One session, one turn and a stream come with
 * all of their open requests; only the items of a list may say `truncated`.
 */
export declare class Client {
    #private;
    readonly options: ClientOptions;
    constructor(options: ClientOptions);
    /** Calls any route. Returns its JSON, or undefined for a 204. */
    call<T>(method: string, route: string, call?: Call): Promise<T>;
    server(): Promise<Api.ServerInfo>;
    createToken(body: Api.NewToken): Promise<Api.CreatedToken>;
    tokens(query?: Paging): Promise<Api.Page<Api.Token>>;
    /** The token keeps its id, threads and keys. Its old secret ends at once. */
    rotateToken(id: string): Promise<Api.CreatedToken>;
    logins(query?: Paging & {
        person?: string;
    }): Promise<Api.Page<Api.BrowserLogin>>;
    endLogin(id: string): Promise<void>;
    revokeToken(id: string): Promise<void>;
    mcpLogins(): Promise<Api.McpLogins>;
    startMcpLogin(server: string, body: Api.NewMcpLogin): Promise<Api.StartedMcpLogin>;
    finishMcpLogin(server: string, body: Api.McpLoginCallback): Promise<Api.McpLogin>;
    deleteMcpLogin(server: string): Promise<void>;
    /** A ticket lets an EventSource open the stream at `path`, as `?ticket=`. */
    createTicket(body: Api.NewTicket): Promise<Api.Ticket>;
    me(): Promise<Api.Me>;
    createPerson(body: Api.NewPerson): Promise<Api.Person>;
    people(query?: Paging): Promise<Api.Page<Api.Person>>;
    updatePerson(name: string, body: Api.PersonPatch): Promise<Api.Person>;
    /** Whoever sends the code to the bot in Slack or Telegram has that account linked to the person. */
    createLinkCode(name: string): Promise<Api.LinkCode>;
    invitePerson(name: string): Promise<Api.Invite>;
    deletePerson(name: string): Promise<void>;
    createSessionToken(sessionId: string, body?: Api.NewSessionToken): Promise<Api.SessionToken>;
    createSession(body?: Api.NewSession, retry?: RetryOptions): Promise<Api.Session>;
    sessions(query?: Partial<Api.SessionQuery>): Promise<Api.Page<Api.Session>>;
    session(id: string): Promise<Api.Session>;
    updateSession(id: string, body: Api.SessionPatch): Promise<Api.Session>;
    closeSession(id: string): Promise<void>;
    deleteSession(id: string): Promise<void>;
    preamble(id: string): Promise<Api.Preamble>;
    messages(id: string, query?: Paging): Promise<Api.MessagePage>;
    grants(id: string, query?: Paging): Promise<Api.Page<Api.Grant>>;
    revokeGrant(id: string, grantId: string): Promise<void>;
    changes(id: string, query?: Partial<Api.ChangesQuery>): Promise<Api.ChangePage>;
    /** Throws the Problem `changed_since` if someone has changed one of the files since. Safe to repeat. */
    revert(id: string, turnId: string, body?: Api.RevertOptions): Promise<Api.Revert>;
    /** Undoes `revert`, and throws as that does. Safe to repeat. */
    unrevert(id: string, turnId: string, body?: Api.RevertOptions): Promise<Api.Unrevert>;
    processes(id: string): Promise<Api.Page<Api.BackgroundProcess>>;
    stopProcess(id: string, processId: string): Promise<void>;
    prompt(id: string, body: Api.NewPrompt, { key, signal, ...query }?: Api.TurnWait & RetryOptions): Promise<Api.Turn>;
    turns(id: string, query?: Paging & Pick<Api.TurnsQuery, "with">): Promise<Api.Page<Api.Turn>>;
    turn(id: string, turnId: string, query?: Api.TurnWait): Promise<Api.Turn>;
    /** An image that was sent with the turn's prompt. */
    image(id: string, turnId: string, position: number): Promise<Api.Image>;
    cancel(id: string, turnId: string): Promise<Api.Turn>;
    events(id: string, query?: Paging & {
        after?: number;
        wait?: number;
    }): Promise<Api.EventPage>;
    /** The session's stream. It reconnects by cursor, and throws only a refusal, such as a 401 or a 404. */
    follow(id: string, options?: FollowOptions): AsyncGenerator<Api.Frame>;
    inbox(query?: Partial<Api.InboxQuery>): Promise<Api.Page<Api.InboxRequest>>;
    followInbox(options?: Omit<FollowOptions, "after">): AsyncGenerator<Api.Frame>;
    request(id: string, query?: {
        wait?: number;
    }): Promise<Api.InboxRequest>;
    /** Files a request from outside. `ask` also waits for its answer. */
    file(body: Api.NewRequest, { key, signal, wait }?: {
        wait?: number;
    } & RetryOptions): Promise<Api.InboxRequest>;
    /** Stores a file. A request of the same token shows it by naming its id in `attachments`. */
    upload(name: string, content: string | Uint8Array | Blob, { signal }?: Pick<Call, "signal">): Promise<Api.Attachment>;
    /** The bytes of a file that a request names. */
    attachment(requestId: string, fileId: string): Promise<Uint8Array>;
    withdraw(id: string): Promise<Api.InboxRequest>;
    reassign(id: string, body: Api.Reassignment): Promise<Api.InboxRequest>;
    claim(id: string, body: Api.NewClaim): Promise<Api.InboxRequest>;
    reportOutcome(id: string, body: Api.NewOutcome): Promise<Api.InboxRequest>;
    /** Files a request, and gives it once it has closed. It rides out restarts. */
    ask(request: Api.NewRequest, options?: AskOptions): Promise<Api.InboxRequest>;
    /** Asks, and runs `work` if it is allowed. With a `key`, that happens once however often this is called. */
    gate<T>(request: Api.NewRequest, work: GatedWork<T>, options?: GateOptions<T>): Promise<GateResult<T>>;
    /** Throws the Problem `already_closed` if the answer is too late. `closedFirst` gets the closed request from it. */
    resolve(id: string, body: Api.Answer, retry?: RetryOptions): Promise<Api.InboxRequest>;
    /** Runs the calls of sessions' own tools, each with the handler of its name, until `options.signal` aborts. */
    work(handlers: Record<string, Handler>, options?: WorkOptions): Promise<void>;
    /** A page may be short, or even empty, and still have a `next_cursor`. */
    audit(query?: Partial<Api.AuditQuery>): Promise<Api.Page<Api.AuditEntry>>;
    /** The last decided first. A page may be short, or even empty, and still have a `next_cursor`. */
    history(query?: Partial<Api.HistoryQuery>): Promise<Api.Page<Api.HistoryItem>>;
    auditHead(): Promise<Api.AuditHead>;
    policy(): Promise<Api.LoadedPolicy>;
    /** Throws the Problem `invalid_policy` if config.toml is bad, and then nothing has changed. */
    reloadPolicy(): Promise<Api.LoadedPolicy>;
    checkPolicy(body: Api.PolicyQuestion): Promise<Api.PolicyAnswer>;
    /** One page. Ask again with its `next_cursor`, and add up the counts. */
    replayPolicy(body: Api.NewReplay): Promise<Api.ReplayPage>;
    policyUsage(query?: Partial<Api.PolicyUsageQuery>): Promise<Api.PolicyUsage>;
    suggestRules(query?: Api.PastQuery): Promise<Api.Suggestions>;
}
export {};
