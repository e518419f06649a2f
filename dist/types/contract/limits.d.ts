// Built from src/ by `deno task build`. Do not edit.
/**
 * The bounds of the product. Those that users meet are explained in docs/limits.md, and a test keeps the two alike. Each
 * of the others has a comment here. A status in one is that with which the API refuses whatever is over the limit.
 */
export declare const LIMITS: {
    readonly requestBodyBytes: number;
    /** The body of a request that needs no token, such as a login: 413. */
    readonly anonymousBodyBytes: number;
    /** Nesting of JSON in a body (400), a file or a call's arguments. */
    readonly jsonDepth: 64;
    /** Values in the JSON of a body: 413. */
    readonly jsonValues: 200000;
    /** Keys of over 16,000 characters in the JSON of a body: 413. */
    readonly jsonLongKeys: 100;
    readonly promptChars: 2000000;
    readonly textBytes: number;
    readonly promptImages: 20;
    /** Images from one call. */
    readonly toolImages: 8;
    /** One image from a tool, which as base64 is within the 5 MB that Anthropic takes. */
    readonly toolImageBytes: 3500000;
    /** Images in one model call. Older ones are left out, and the model is told. */
    readonly historyImages: 500;
    /** Results of tools whose images are in one model call. */
    readonly historyImageMessages: 20;
    readonly titleChars: 500;
    /** The name of a model or a token, a question's header, a glob, a `tool`, a `thread` or a worker's `claimant`. */
    readonly nameChars: 200;
    /** A path or a search pattern. */
    readonly pathChars: 4096;
    readonly instructionsChars: number;
    readonly answerChars: 100000;
    /** Entries of a script: 422. */
    readonly scriptEntries: 10000;
    /** Sites in a session's `allowed_sites`. */
    readonly allowedSites: 1000;
    readonly grantChars: 2000000;
    /** Characters of the `rules` that one request gives a session. */
    readonly sessionRulesChars: 16000;
    /** Patterns that a command's approval offers. */
    readonly offeredPatterns: 4;
    readonly keyChars: 255;
    readonly idempotencyHours: 48;
    readonly loginDays: 30;
    /** How long the link that `serve` prints can be used to log in, once, and a company login can take. */
    readonly loginLinkMinutes: 15;
    /** How long an invite can be used to log in, once. */
    readonly inviteDays: 7;
    /** One request to the issuer of the company login. */
    readonly issuerSeconds: 10;
    readonly pageItems: 1000;
    readonly listBytes: number;
    readonly pageBytes: number;
    readonly waitSeconds: 600;
    readonly people: 10000;
    readonly personNameChars: 64;
    readonly personGroups: 20;
    readonly personFolders: 20;
    readonly personTokens: 100;
    /** Names in `approvers` of config.toml. */
    readonly approvers: 100;
    /** Tools that one `service` token names. */
    readonly tokenTools: 256;
    /** Logins, tickets and session tokens of one token; a further one replaces the one that is nearest its end. */
    readonly tokenLogins: 10000;
    /** How far a token's `last_used_at` may be behind. */
    readonly tokenUseMinutes: 5;
    /** How long a ticket opens its stream. */
    readonly ticketHours: 12;
    readonly attachmentBytes: number;
    /** The name of an attached file. */
    readonly attachmentNameChars: 255;
    readonly attachments: 20;
    readonly storedFileBytes: number;
    readonly storedFiles: 20000;
    /** How long after its last use a file that no request names is kept. */
    readonly unnamedFileHours: 24;
    readonly filedPerToken: 1000;
    readonly filedTextChars: 100000;
    readonly filedArgumentsChars: 2000000;
    readonly filedMetadataChars: 16000;
    readonly filedTimeoutDays: 365;
    readonly formFields: 50;
    /** Options of one field of a form: 422. */
    readonly formOptions: 300;
    readonly conditionChars: 2000;
    readonly conditionUnits: 2000000;
    readonly diffPaths: 5000;
    readonly approverNames: 50;
    readonly quorum: 20;
    /** Eligible people whom a card names. With more, it names only their groups. */
    readonly approversNamed: 10;
    readonly auditChars: 4000;
    /** Entries that one page of the audit log looks through. It then ends early, with a cursor. */
    readonly auditScanEntries: 500;
    /** Rules that `policy suggest` counts at once. Past this, it forgets the rarest. */
    readonly suggestionCandidates: 20000;
    /** The days that the counts of rules and requests look back. */
    readonly policyUsageDays: 366;
    /** Rules that `policy suggest` suggests. */
    readonly suggestions: 100;
    readonly openConnections: 30000;
    /** Connections with no authenticated request in progress. A further one closes the longest idle. */
    readonly idleConnections: 4096;
    readonly stallSeconds: 30;
    /** Large bodies in memory. Past it they are read one at a time, and one that keeps the others waiting gets 503. */
    readonly incomingBytes: number;
    /** Long replies that are not yet read. Past it the client that has gone longest without reading is dropped. */
    readonly outgoingBytes: number;
    readonly queuedPrompts: 100;
    readonly unreadSteering: 20;
    readonly steeringChars: 100000;
    /**
     * Corrections of an output that is missing or does not fit `output_schema`, or of calls in a row that are written as
     * text. The turn then fails.
     */
    readonly outputCorrections: 2;
    /** The opening of a prompt, as the `task` of a session or a request. */
    readonly taskChars: 200;
    /** The model's explanation and a tool's description in a request. The middle is cut. */
    readonly explanationChars: 1000;
    readonly sessionMetadataChars: 4000;
    /** Sessions that a list searches before it lets other requests be served, and then goes on. */
    readonly searchedSessions: 2000;
    readonly modelCalls: 1000;
    readonly commands: 256;
    /** Other steps that one process takes at once, such as judging calls, reading a file or calling an MCP tool. */
    readonly otherSteps: 1000;
    /** Crashes or hangs of a server at one step of a turn; a person is then asked whether to try again. */
    readonly takeovers: 3;
    /** Turns that are tried together, to find which one crashes the server. */
    readonly suspectTurns: 16;
    readonly stepsPerTurn: 150;
    /** One reply of the model, and again its names, ids and signatures; a longer one fails the turn. */
    readonly replyChars: 4000000;
    readonly historyBytes: number;
    /** The messages of a history. One with more is summarised. */
    readonly historyMessages: number;
    /** What a summary is made from, if no model could be reached while the history grew. Older messages stay stored. */
    readonly historyReadBytes: number;
    /** The messages that a summary is made from, as `historyReadBytes` is their size. */
    readonly historyReadMessages: number;
    readonly historyImageBytes: number;
    /**
     * JSON values in the arguments of one reply's calls, which then fail. For an edit or an outside request it is a 422.
     */
    readonly argumentValues: 50000;
    /**
     * The commands and questions of one reply that wait for a person at once, with 500 for each approver named. The later
     * ones are asked when these have run.
     */
    readonly askedChars: 1000000;
    readonly callsPerReply: 128;
    /** The same calls with the same results, in a row; the turn then fails with `max_steps`. */
    readonly repeatedCalls: 10;
    /** The longest `Retry-After` that is obeyed in full. */
    readonly retryAfterSeconds: 900;
    /** How many times its limit on silence a reply may go on with nothing but keep-alives. */
    readonly keepAliveFactor: 10;
    /** The summary of a full context. */
    readonly summaryChars: 16000;
    /** Model calls for one summary; after that, excerpts stand in for the rest. */
    readonly summaryCalls: 40;
    /** A claim on a turn, unless it is renewed. */
    readonly leaseSeconds: 15;
    /** One verdict of the reviewer; after that a person is asked. */
    readonly reviewSeconds: 60;
    /** The user's messages that the reviewer sees, and the size of a call that it may judge. */
    readonly reviewChars: 60000;
    readonly heldRequests: 10000;
    /** Events read or kept in memory at a time for one session, or one event if that is larger. */
    readonly streamPageBytes: number;
    /** Between comments on a stream. */
    readonly heartbeatSeconds: 10;
    readonly fileBytes: number;
    /** Files of over 256 KB that file tools hold in memory at once. Other calls wait. */
    readonly largeFilesAtOnce: 2;
    readonly diffChars: 1000000;
    /** Lines from one `read_file`. */
    readonly readLines: 2000;
    readonly resultChars: 30000;
    /** Files from one `list_files`. */
    readonly listedFiles: 1000;
    /** Lines from one `search_files`. */
    readonly searchMatches: 200;
    /** One `list_files` or `search_files`. */
    readonly searchSeconds: 20;
    readonly agentsFileChars: 64000;
    /** AGENTS.md files in the system prompt, or from one read. The innermost are kept. */
    readonly agentsFiles: 5;
    /** Deeper AGENTS.md files that are not given a second time. */
    readonly rememberedAgentsFiles: 100;
    /** Lines that `search_files` shows on each side of a match. */
    readonly searchContextLines: 20;
    /** Places that one `edit_file` with `replace_all` changes. */
    readonly replacedPlaces: 10000;
    readonly questions: 10;
    readonly questionOptions: 30;
    /** Helper processes of one server. Half are kept for jobs in their first second. One more parses bodies over 2 MB. */
    readonly jobProcesses: 4;
    /** The memory of one helper process. */
    readonly jobMemoryBytes: number;
    /** How long a helper process is kept with nothing to do. */
    readonly jobIdleSeconds: 60;
    readonly jobSeconds: 5;
    readonly commandLineSeconds: 2;
    readonly commandLineParts: 5000;
    /** The length of all commands in a line together. Past it, every deny and ask rule for commands applies. */
    readonly commandLineChars: 4000000;
    readonly nestedShells: 8;
    readonly scriptLookups: 100000;
    /** Matching a glob against 100 names. */
    readonly globSeconds: 1;
    /** Folders and links that a path leads through. */
    readonly pathSteps: 256;
    readonly commandBytes: number;
    readonly commandSeconds: number;
    readonly commandSecondsMax: number;
    readonly commandOutputBytes: number;
    /** The start of a command's output, and its end, that are kept however little room the disk has. */
    readonly assuredOutputBytes: number;
    /** Free space in the state folder that any further output leaves alone. */
    readonly databaseReserveBytes: number;
    readonly keptOutputBytes: number;
    /** How much of an output is sent as events. */
    readonly liveOutputBytes: number;
    /** Sites that one `request_network_access` may ask for. */
    readonly requestedSites: 5;
    /** Blocked sites that the sandbox's proxy remembers for a session; the oldest are forgotten. */
    readonly blockedSites: 100;
    /** Connections that one session's commands may have open through the proxy. */
    readonly proxyConnections: 256;
    /** The request line and headers of a request to the proxy. */
    readonly proxyHeadBytes: number;
    readonly guardedRepositories: 100;
    readonly searchedFolders: 20000;
    readonly sessionProcesses: 8;
    readonly serverProcesses: 64;
    /** Ended background processes that a session keeps when it starts another. */
    readonly endedProcesses: 10;
    readonly processHours: 24;
    readonly processLogBytes: number;
    /** The end of a background process's output that the API lists. */
    readonly processTailBytes: number;
    readonly snapshotFileBytes: number;
    readonly snapshotFiles: 10000;
    readonly snapshotBytes: number;
    readonly allSnapshotsBytes: number;
    readonly snapshotSeconds: 60;
    /**
     * The search, after a command, for changes to files that snapshots leave out. Past it, `omitted` says that they are
     * not known.
     */
    readonly unwatchedSeconds: 3;
    /** The omissions that one reply names. */
    readonly omittedChanges: 100;
    readonly fetchBytes: number;
    readonly fetchSeconds: 30;
    /** Redirects that `web_fetch` follows. */
    readonly redirects: 5;
    /** The download of a catalogue tool. */
    readonly installBytes: number;
    /** The time for the download of a catalogue tool. */
    readonly installSeconds: number;
    /** A session's own MCP servers: 422. */
    readonly mcpServers: 100;
    /** The settings of a session's own MCP servers together, as JSON: 422. */
    readonly mcpSettingsChars: 1000000;
    readonly mcpStartSeconds: 30;
    readonly mcpCallSeconds: number;
    readonly mcpMessageBytes: number;
    /** JSON values in one message from an MCP server. */
    readonly mcpMessageValues: 250000;
    /**
     * A stdio server's result that is over `mcpMessageBytes` or `mcpMessageValues` fails only its own call, unless it
     * goes on for this long. Over HTTP its outcome is unknown.
     */
    readonly mcpDroppedBytes: number;
    /** Lines in a row that are not MCP, after which a stdio server is stopped. */
    readonly mcpUnreadableLines: 1000;
    /** Messages that an MCP server has yet to take, such as answers to its own requests. With more, it is stopped. */
    readonly mcpUnsentMessages: 100;
    /** Secrets in the settings of a session's MCP server. With more, it is not started. */
    readonly mcpSecrets: 100;
    readonly mcpTools: 256;
    /**
     * The descriptions and schemas of one MCP server's tools, past which further tools are left out; and of a session's
     * own tools.
     */
    readonly toolListChars: 1000000;
    /** An MCP server's instructions; the middle is cut. */
    readonly mcpInstructionsChars: 8000;
    /** Pieces of content that are shown of one MCP result. */
    readonly mcpResultPieces: 1000;
    /** An MCP server that is unused for this long is stopped, and started again when next needed. */
    readonly mcpIdleSeconds: 1800;
    /** Requests for input in one MCP call. */
    readonly mcpInputRounds: 20;
    /** One request for input in an MCP call, with the state that the server asks to be sent back. */
    readonly mcpInputChars: number;
    /** How long a server of an older MCP revision is kept waiting for a form's answer. */
    readonly mcpOpenCallHours: 24;
    /** From the start of `holdpoint mcp login` to the browser's return. */
    readonly mcpLoginMinutes: 10;
    /** One step of a login, or one refresh, at an MCP server's authorization server. */
    readonly mcpOAuthSeconds: 15;
    readonly schemaChars: 100000;
    /** Keywords and their members in a JSON Schema from outside. With more, the MCP server does the checking. */
    readonly schemaKeywords: 1000;
    /** A name or a reference in such a schema. Over this or the next two, the MCP server does the checking too. */
    readonly schemaNameChars: 256;
    /** One pattern in such a schema. */
    readonly schemaPatternChars: 500;
    /** Steps in checking one value against such a schema. */
    readonly schemaSteps: 300000;
    readonly sessionTokenSeconds: 2592000;
    readonly userPromptChars: 100000;
    readonly userBodyBytes: number;
    readonly userQueuedPrompts: 4;
    readonly userPromptsPerHour: 120;
    readonly userStreams: 20;
    readonly gatewayPending: 20000;
    readonly gatewayRunning: 64;
    /** How long a list of tools waits for a slow server, which is then listed as it last was. */
    readonly gatewayListSeconds: 5;
    /** The same for a command's first start, when `npx` may have to download it. MCP clients give up after 30. */
    readonly gatewayFirstListSeconds: 20;
    readonly gatewayReturnSeconds: 60;
    readonly gatewayJoinHours: 24;
    readonly gatewayKeptDays: 30;
    readonly gatewayUnaskedMinutes: 60;
    readonly ownTools: 128;
    readonly toolDescriptionChars: 4000;
    readonly workerLeaseSeconds: 60;
    readonly workerLeaseSecondsMax: 3600;
    readonly callOffers: 10;
    readonly deliverySeconds: 10;
    readonly deliveryHours: 72;
    readonly deliveriesAtOnce: 16;
    readonly callbacksAtOnce: 128;
    /** Pushes that one process has under way to one push service. */
    readonly pushesAtOnce: 128;
    /** A `callback_prefix` or a `callback_url`, percent-encoded. */
    readonly callbackUrlChars: 2000;
    /** Push subscriptions of one token; a further one replaces the oldest. */
    readonly pushSubscriptions: 20;
    /** The URL of a push subscription. */
    readonly pushEndpointChars: 2048;
    readonly slackChars: 3000;
    readonly telegramChars: 4096;
    readonly ntfyBytes: 4000;
    readonly emailChars: 20000;
    /** What the page of a mail's link shows. A longer request is allowed in the inbox. */
    readonly emailPageChars: 1000000;
    /** An answer sent from the page of a mail's link. */
    readonly emailFormBytes: number;
    /** How long the mail server has for each reply. */
    readonly emailReplySeconds: 120;
    /** One try at a request's mails; the next goes on with those that are left. */
    readonly emailAttemptSeconds: 1800;
    /** Connections that one process has to the mail server. */
    readonly emailsAtOnce: 3;
    /** A button's label; the message has the whole option. */
    readonly chatLabelChars: 60;
    /** How long a code that links a chat account is good for. */
    readonly chatLinkMinutes: 10;
    /** The lease of the one process that polls Telegram. */
    readonly chatLeaseSeconds: 15;
    /** The longest pause before reconnecting, unless the service asks for more. */
    readonly chatReconnectSeconds: 30;
    /** A reply from a chat service. */
    readonly chatReplyBytes: number;
    /** Lines of hunks on a terminal card. It can be allowed once `v` has shown the rest. */
    readonly cardDiffLines: 120;
    /** Characters of one argument on a terminal card, until `v` shows the rest. A command is never cut. */
    readonly cardValueChars: 300;
    /** The name of a workspace's folder of run records. A longer one is cut and given a hash. */
    readonly recordFolderBytes: 180;
    /** One line from an editor. A longer one ends the connection. */
    readonly editorMessageBytes: number;
    /** How often an editor is asked when its answers do not fit, before the request is left to the inbox. */
    readonly editorAnswerTries: 3;
    /** How long the hook of Claude Code or Codex tries to reach the server before it denies the call. */
    readonly hookReachSeconds: 10;
    /** How long the hook tries a server that is away, to learn whether the policy names a call. */
    readonly hookCheckSeconds: 2;
    /** How long `connect` and `doctor` wait for an agent to tell its version or its hooks. */
    readonly agentReplySeconds: 30;
    /** How long a yes to a call also answers the agent's own prompt for that call. */
    readonly hookAllowedSeconds: 60;
    /** How long the hook waits for an answer before it denies the call. */
    readonly hookWaitSeconds: 86400;
    /** How long a write waits for a lock: 503. */
    readonly databaseBusySeconds: 5;
    /** How long further writes may join one commit of a database file. */
    readonly commitGroupMs: 16;
    /** As `commitGroupMs`, on a libSQL server, which may end a transaction after 5 s. */
    readonly serverCommitGroupMs: 1000;
    /**
     * What one commit cancels, expires or deletes of a session, and one row at least. With less room on the disk,
     * /healthz gives 503.
     */
    readonly batchBytes: number;
    /** The requests of one session that one commit withdraws or expires. */
    readonly batchRequests: 20;
    /** A stored row or event. What does not fit is a blob, in chunks. */
    readonly rowBytes: number;
    /**
     * Text, arguments, a diff or an image in each row and event that shows them. Longer ones are one blob in their
     * session.
     */
    readonly inlineChars: number;
    /** How long a server may be silent inside a PostgreSQL transaction before it is cut off and its locks are freed. */
    readonly databasePauseSeconds: number;
    /** How long one statement may run on a database server, outside a migration. */
    readonly databaseStatementSeconds: number;
    /** A server's PostgreSQL connections for reading. One more listens for other servers' commits. */
    readonly databaseReaders: 4;
    /** A server's PostgreSQL connections for writing. */
    readonly databaseWriters: 5;
    /** How long /healthz waits for the database. */
    readonly healthSeconds: 2;
    /** Log text that waits for a slow reader of stderr. Further lines are dropped and counted. */
    readonly logQueueChars: 4000000;
};
