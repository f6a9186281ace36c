// Runs queries in chdb. Each has a connection of its own, so they run at once and share no settings.

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Session } from "chdb";
import { ClickHouseError } from "./errors.ts";
import { quoted, type Statement } from "./statement.ts";

export interface Query {
  statement: Statement;
  database?: string;
  defaultFormat: string;
  settings: Map<string, string>;
}

/** Where chdb's defaults are not those of a server. */
const SERVER_DEFAULTS = { implicit_select: "0", output_format_arrow_use_native_writer: "1" };

async function configure(session: Session, { database, settings }: Query): Promise<void> {
  if (database) await session.queryAsync(`USE ${quoted(database, "`")}`);
  const assignments = [...Object.entries(SERVER_DEFAULTS), ...settings].map(
    ([name, value]) => `${quoted(name, "`")} = ${quoted(value)}`,
  );
  await session.queryAsync(`SET ${assignments.join(", ")}`);
}

/**
 * chdb drops the output of a query that fails, and its streams start the format anew with each block. So to learn what
 * a server would have sent before the error, we run the SELECT again, into a file.
 */
async function outputBeforeFailure(session: Session, query: Query, file: string): Promise<Uint8Array> {
  await Promise.allSettled([session.queryAsync(query.statement.writingTo(file, query.defaultFormat))]);
  return existsSync(file) ? readFile(file) : new Uint8Array();
}

/** A query is text to chdb, so data, which may be binary, goes through the file. */
async function execute(session: Session, query: Query, file: string): Promise<Uint8Array> {
  const { statement, defaultFormat } = query;
  if (statement.data) await writeFile(file, statement.data);
  try {
    const sql = statement.data ? statement.readingFrom(file) : statement.sql;
    return (await session.queryAsync(sql, { format: defaultFormat })).bytes();
  } catch (cause) {
    const error = ClickHouseError.from(cause);
    if (statement.isSelect) error.output = await outputBeforeFailure(session, query, file);
    throw error;
  }
}

export class Engine {
  readonly version: string;
  /** Never closed: the engine shuts down with its last connection. */
  readonly #anchor: Session;
  readonly #scratch: string;

  constructor(directory: string) {
    this.#anchor = new Session(join(directory, "engine"));
    this.version = this.#anchor.query("SELECT version()", "TabSeparated").trim();
    this.#scratch = join(directory, "scratch");
    rmSync(this.#scratch, { recursive: true, force: true });
    mkdirSync(this.#scratch);
  }

  async run(query: Query): Promise<Uint8Array> {
    const session = new Session(this.#anchor.path);
    const file = join(this.#scratch, randomUUID());
    try {
      await configure(session, query);
      return await execute(session, query, file);
    } finally {
      session.close();
      await rm(file, { force: true });
    }
  }
}
