// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
import { InboxRequest } from "./request.js";
export declare const ApprovalMode: z.ZodEnum<{
    ask: "ask";
    sandboxed: "sandboxed";
    "auto-approve": "auto-approve";
    "bypass-approvals": "bypass-approvals";
    plan: "plan";
}>;
export type ApprovalMode = z.infer<typeof ApprovalMode>;
/** What comes before the first / or : of a model's name. A script's name has neither. */
export declare function providerOf(model: string | null): string | undefined;
export declare const McpServer: z.ZodObject<{
    type: z.ZodOptional<z.ZodEnum<{
        stdio: "stdio";
        http: "http";
        "streamable-http": "streamable-http";
        sse: "sse";
    }>>;
    command: z.ZodOptional<z.ZodString>;
    args: z.ZodOptional<z.ZodArray<z.ZodString>>;
    cwd: z.ZodOptional<z.ZodString>;
    env: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodString>>;
    url: z.ZodOptional<z.ZodURL>;
    headers: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodString>>;
    timeout_seconds: z.ZodOptional<z.ZodNumber>;
}, z.core.$strict>;
export type McpServer = z.infer<typeof McpServer>;
export declare const McpServerName: z.ZodString;
export declare const McpServers: z.ZodRecord<z.ZodString, z.ZodObject<{
    type: z.ZodOptional<z.ZodEnum<{
        stdio: "stdio";
        http: "http";
        "streamable-http": "streamable-http";
        sse: "sse";
    }>>;
    command: z.ZodOptional<z.ZodString>;
    args: z.ZodOptional<z.ZodArray<z.ZodString>>;
    cwd: z.ZodOptional<z.ZodString>;
    env: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodString>>;
    url: z.ZodOptional<z.ZodURL>;
    headers: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodString>>;
    timeout_seconds: z.ZodOptional<z.ZodNumber>;
}, z.core.$strict>>;
export type McpServers = z.infer<typeof McpServers>;
export declare const NewSession: z.ZodObject<{
    workspace: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    model: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    approval_mode: z.ZodOptional<z.ZodNullable<z.ZodEnum<{
        ask: "ask";
        sandboxed: "sandboxed";
        "auto-approve": "auto-approve";
        "bypass-approvals": "bypass-approvals";
        plan: "plan";
    }>>>;
    title: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    metadata: z.ZodOptional<z.ZodNullable<z.ZodRecord<z.ZodString, z.ZodUnknown>>>;
    on_behalf_of: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    instructions: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    mcp_servers: z.ZodOptional<z.ZodNullable<z.ZodRecord<z.ZodString, z.ZodObject<{
        type: z.ZodOptional<z.ZodEnum<{
            stdio: "stdio";
            http: "http";
            "streamable-http": "streamable-http";
            sse: "sse";
        }>>;
        command: z.ZodOptional<z.ZodString>;
        args: z.ZodOptional<z.ZodArray<z.ZodString>>;
        cwd: z.ZodOptional<z.ZodString>;
        env: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodString>>;
        url: z.ZodOptional<z.ZodURL>;
        headers: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodString>>;
        timeout_seconds: z.ZodOptional<z.ZodNumber>;
    }, z.core.$strict>>>>;
    allowed_sites: z.ZodOptional<z.ZodNullable<z.ZodArray<z.ZodPipe<z.ZodString, z.ZodTransform<string, string>>>>>;
    tools: z.ZodOptional<z.ZodNullable<z.ZodArray<z.ZodObject<{
        name: z.ZodString;
        description: z.ZodString;
        parameters: z.ZodRecord<z.ZodString, z.ZodUnknown>;
        approval: z.ZodOptional<z.ZodEnum<{
            never: "never";
            always: "always";
        }>>;
        idempotent: z.ZodOptional<z.ZodBoolean>;
    }, z.core.$strict>>>>;
    builtin_tools: z.ZodOptional<z.ZodNullable<z.ZodArray<z.ZodString>>>;
    rules: z.ZodOptional<z.ZodNullable<z.ZodObject<{
        allow: z.ZodOptional<z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>>;
        ask: z.ZodOptional<z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>>;
        deny: z.ZodOptional<z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>>;
    }, z.core.$strict>>>;
    script: z.ZodOptional<z.ZodNullable<z.ZodArray<z.ZodObject<{
        text: z.ZodOptional<z.ZodNullable<z.ZodString>>;
        reasoning: z.ZodOptional<z.ZodString>;
        tool_calls: z.ZodOptional<z.ZodArray<z.ZodObject<{
            id: z.ZodOptional<z.ZodString>;
            name: z.ZodString;
            arguments: z.ZodOptional<z.ZodUnknown>;
        }, z.core.$strict>>>;
        error: z.ZodOptional<z.ZodString>;
        error_type: z.ZodOptional<z.ZodString>;
        cause: z.ZodOptional<z.ZodString>;
        cause_type: z.ZodOptional<z.ZodString>;
    }, z.core.$strict>>>>;
    budget: z.ZodOptional<z.ZodObject<{
        tokens: z.ZodOptional<z.ZodNullable<z.ZodInt>>;
        usd: z.ZodOptional<z.ZodNullable<z.ZodNumber>>;
    }, z.core.$strict>>;
    unattended: z.ZodOptional<z.ZodNullable<z.ZodArray<z.ZodEnum<{
        budget: "budget";
        question: "question";
        approval: "approval";
        directory: "directory";
        network: "network";
        install: "install";
        recovery: "recovery";
        form: "form";
    }>>>>;
}, z.core.$strict>;
export type NewSession = z.infer<typeof NewSession>;
export declare const SessionPatch: z.ZodObject<{
    title: z.ZodOptional<z.ZodNullable<z.ZodString>>;
    metadata: z.ZodOptional<z.ZodNullable<z.ZodRecord<z.ZodString, z.ZodUnknown>>>;
    model: z.ZodOptional<z.ZodString>;
    approval_mode: z.ZodOptional<z.ZodEnum<{
        ask: "ask";
        sandboxed: "sandboxed";
        "auto-approve": "auto-approve";
        "bypass-approvals": "bypass-approvals";
        plan: "plan";
    }>>;
    budget: z.ZodOptional<z.ZodNullable<z.ZodObject<{
        tokens: z.ZodOptional<z.ZodNullable<z.ZodInt>>;
        usd: z.ZodOptional<z.ZodNullable<z.ZodNumber>>;
    }, z.core.$strict>>>;
    rules: z.ZodOptional<z.ZodNullable<z.ZodObject<{
        allow: z.ZodOptional<z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>>;
        ask: z.ZodOptional<z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>>;
        deny: z.ZodOptional<z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>>;
    }, z.core.$strict>>>;
    unattended: z.ZodOptional<z.ZodArray<z.ZodEnum<{
        budget: "budget";
        question: "question";
        approval: "approval";
        directory: "directory";
        network: "network";
        install: "install";
        recovery: "recovery";
        form: "form";
    }>>>;
    mcp_servers: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodObject<{
        type: z.ZodOptional<z.ZodEnum<{
            stdio: "stdio";
            http: "http";
            "streamable-http": "streamable-http";
            sse: "sse";
        }>>;
        command: z.ZodOptional<z.ZodString>;
        args: z.ZodOptional<z.ZodArray<z.ZodString>>;
        cwd: z.ZodOptional<z.ZodString>;
        env: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodString>>;
        url: z.ZodOptional<z.ZodURL>;
        headers: z.ZodOptional<z.ZodRecord<z.ZodString, z.ZodString>>;
        timeout_seconds: z.ZodOptional<z.ZodNumber>;
    }, z.core.$strict>>>;
}, z.core.$strict>;
export type SessionPatch = z.infer<typeof SessionPatch>;
export declare const SandboxState: z.ZodObject<{
    active: z.ZodBoolean;
    reason: z.ZodNullable<z.ZodString>;
}, z.core.$strip>;
export type SandboxState = z.infer<typeof SandboxState>;
export declare const Session: z.ZodObject<{
    id: z.ZodString;
    title: z.ZodNullable<z.ZodString>;
    task: z.ZodNullable<z.ZodString>;
    metadata: z.ZodNullable<z.ZodRecord<z.ZodString, z.ZodUnknown>>;
    on_behalf_of: z.ZodNullable<z.ZodString>;
    owner: z.ZodNullable<z.ZodString>;
    workspace: z.ZodString;
    model: z.ZodNullable<z.ZodString>;
    approval_mode: z.ZodEnum<{
        ask: "ask";
        sandboxed: "sandboxed";
        "auto-approve": "auto-approve";
        "bypass-approvals": "bypass-approvals";
        plan: "plan";
    }>;
    rules: z.ZodObject<{
        allow: z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>;
        ask: z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>;
        deny: z.ZodArray<z.ZodUnion<readonly [z.ZodString, z.ZodObject<{
            match: z.ZodString;
            when: z.ZodOptional<z.ZodString>;
            reason: z.ZodOptional<z.ZodString>;
            outside: z.ZodOptional<z.ZodBoolean>;
        }, z.core.$strict>]>>;
    }, z.core.$strip>;
    unattended: z.ZodArray<z.ZodEnum<{
        budget: "budget";
        question: "question";
        approval: "approval";
        directory: "directory";
        network: "network";
        install: "install";
        recovery: "recovery";
        form: "form";
    }>>;
    sandbox: z.ZodObject<{
        active: z.ZodBoolean;
        reason: z.ZodNullable<z.ZodString>;
    }, z.core.$strip>;
    status: z.ZodEnum<{
        running: "running";
        waiting: "waiting";
        idle: "idle";
    }>;
    active_turn_id: z.ZodNullable<z.ZodString>;
    last_event_id: z.ZodInt;
    budget: z.ZodNullable<z.ZodObject<{
        tokens: z.ZodOptional<z.ZodInt>;
        usd: z.ZodOptional<z.ZodNumber>;
    }, z.core.$strict>>;
    budget_limit: z.ZodNullable<z.ZodObject<{
        tokens: z.ZodOptional<z.ZodInt>;
        usd: z.ZodOptional<z.ZodNumber>;
    }, z.core.$strict>>;
    usage: z.ZodObject<{
        input: z.ZodInt;
        output: z.ZodInt;
        cache_read: z.ZodInt;
        cache_write: z.ZodInt;
    }, z.core.$strip>;
    cost_usd: z.ZodNumber;
    open_requests: z.ZodArray<z.ZodType<InboxRequest, unknown, z.core.$ZodTypeInternals<InboxRequest, unknown>>>;
    truncated: z.ZodOptional<z.ZodLiteral<true>>;
    created_at: z.ZodString;
    updated_at: z.ZodString;
}, z.core.$strip>;
export type Session = z.infer<typeof Session>;
export declare const SessionQuery: z.ZodObject<{
    limit: z.ZodDefault<z.ZodCoercedNumber<unknown>>;
    cursor: z.ZodOptional<z.ZodString>;
    order: z.ZodOptional<z.ZodEnum<{
        asc: "asc";
        desc: "desc";
    }>>;
    status: z.ZodOptional<z.ZodEnum<{
        running: "running";
        waiting: "waiting";
        idle: "idle";
    }>>;
    on_behalf_of: z.ZodOptional<z.ZodString>;
    q: z.ZodOptional<z.ZodString>;
    sort: z.ZodOptional<z.ZodEnum<{
        created: "created";
        updated: "updated";
    }>>;
}, z.core.$strip>;
export type SessionQuery = z.infer<typeof SessionQuery>;
export declare const Grant: z.ZodObject<{
    id: z.ZodString;
    description: z.ZodString;
    created_at: z.ZodString;
}, z.core.$strip>;
export type Grant = z.infer<typeof Grant>;
export declare const ToolSpec: z.ZodObject<{
    name: z.ZodString;
    description: z.ZodString;
    parameters: z.ZodRecord<z.ZodString, z.ZodUnknown>;
}, z.core.$strip>;
export type ToolSpec = z.infer<typeof ToolSpec>;
/** What comes before the history in every model call of a session. Fixed at its first call. */
export declare const Preamble: z.ZodObject<{
    system: z.ZodString;
    tools: z.ZodArray<z.ZodObject<{
        name: z.ZodString;
        description: z.ZodString;
        parameters: z.ZodRecord<z.ZodString, z.ZodUnknown>;
    }, z.core.$strip>>;
}, z.core.$strip>;
export type Preamble = z.infer<typeof Preamble>;
export declare const ServerInfo: z.ZodObject<{
    version: z.ZodString;
    workspace: z.ZodString;
    model: z.ZodNullable<z.ZodString>;
    approval_mode: z.ZodEnum<{
        ask: "ask";
        sandboxed: "sandboxed";
        "auto-approve": "auto-approve";
        "bypass-approvals": "bypass-approvals";
        plan: "plan";
    }>;
    providers: z.ZodArray<z.ZodString>;
    sandbox: z.ZodObject<{
        active: z.ZodBoolean;
        reason: z.ZodNullable<z.ZodString>;
    }, z.core.$strip>;
    mcp_servers: z.ZodArray<z.ZodString>;
    chats: z.ZodArray<z.ZodEnum<{
        slack: "slack";
        telegram: "telegram";
    }>>;
}, z.core.$strip>;
export type ServerInfo = z.infer<typeof ServerInfo>;
