/** What an OAuth login to an MCP server was made with. The SDK's own documents are kept as they are. */
export interface OAuthParties {
  discovery?: unknown;
  /** It has a secret only if it was registered. That of config.toml is not stored. */
  client?: { client_id: string; client_secret?: string };
  resource?: string;
}

export interface McpCredentials extends OAuthParties {
  access_token: string;
  refresh_token?: string;
  /** Both are null if the authorization server did not say how long the access token lasts. */
  expires_at: number | null;
  refresh_at: number | null;
  /** The latest tokens that these replaced, which every process still redacts. */
  replaced: string[];
}

export interface McpLoginRow {
  server: string;
  /** The credentials are sent to no other URL. It is a hash since a URL may hold a secret. */
  url_hash: string;
  /** New whenever the credentials change. */
  version: string;
  credentials: McpCredentials;
  /** Why the authorization server no longer honours it. */
  ended: string | null;
  /** Until then, one process is refreshing it and no other may. */
  locked_until: number;
  created_at: number;
}

export interface McpLoginAttempt extends OAuthParties {
  redirect_uri: string;
  verifier?: string;
}

export interface McpLoginAttemptRow {
  server: string;
  url_hash: string;
  state_hash: string;
  attempt: McpLoginAttempt;
  expires_at: number;
}
