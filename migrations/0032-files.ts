import { type Kysely, sql } from "kysely";

const STATEMENTS = [
  `create table files (id text not null primary key, token_id text not null, name text not null, media_type text,
    bytes bigint not null, sha256 text, touched_at bigint not null)`,
  "create index files_by_token on files (token_id, bytes)",
  `create table request_files (file_id text not null, request_id text not null, session_id text not null,
    primary key (file_id, request_id))`,
  "create index request_files_by_session on request_files (session_id)",
  "alter table requests add column attachments text",
  "insert into locks (name) values ('files')",
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(db);
}
