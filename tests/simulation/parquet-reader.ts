// Reads Parquet stores through one DuckDB process. Seeds write the same files again and again, so each is read once.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseRows } from "../e2e/support/engine.ts";
import type { Row } from "../e2e/support/rows.ts";
import type { Schema } from "../e2e/support/stores.ts";
import type { Reading, Selection, Tables } from "./target.ts";

const END_OF_RESULT = "end-of-result";
const MOST_FILES_KEPT = 10_000;

export class ParquetReader {
  readonly #duckdb: ChildProcessWithoutNullStreams;
  readonly #waiting: ((lines: string[]) => void)[] = [];
  readonly #rowsByContent = new Map<string, Row[]>();

  constructor() {
    // Errors come in order with the results.
    const command = "exec duckdb -no-init -batch -list -noheader 2>&1";
    this.#duckdb = spawn("sh", ["-c", command], { env: { ...process.env, TZ: "UTC" } });
    // A path holds other bytes after a commit, so nothing may be cached by it.
    this.#duckdb.stdin.write("SET threads = 1; SET enable_external_file_cache = false;\n");
    const lines: string[] = [];
    createInterface(this.#duckdb.stdout).on("line", (line) => {
      line === END_OF_RESULT ? this.#waiting.shift()?.(lines.splice(0)) : lines.push(line);
    });
    this.#duckdb.on("close", (code) => {
      if (this.#waiting.length > 0) throw new Error(`duckdb ended with ${code}: ${lines.join("\n")}`);
    });
  }

  /** Takes what the glob `<table>/*.parquet` does, in the order of the names. */
  async read(store: string, schema: Schema, selection: Selection): Promise<Tables> {
    const tables = Object.entries(selection).map(async ([table, reading]) => {
      const folder = join(store, schema, table);
      if (reading.mayBeAbsent && !existsSync(folder)) return [table, []];
      const names = readdirSync(folder).filter((name) => name.endsWith(".parquet"));
      if (names.length === 0) throw new Error(`${table} has no file, so its glob cannot be read`);
      const files = names.sort().map((name) => this.#readFile(join(folder, name), table, reading));
      return [table, (await Promise.all(files)).flat()];
    });
    return Object.fromEntries(await Promise.all(tables));
  }

  close(): void {
    this.#duckdb.stdin.end();
  }

  async #readFile(path: string, table: string, { columns, inCommonForm }: Reading): Promise<Row[]> {
    const key = `${table} ${hash("sha1", readFileSync(path))}`;
    const known = this.#rowsByContent.get(key);
    if (known) return known;

    const { promise, resolve } = Promise.withResolvers<string[]>();
    this.#waiting.push(resolve);
    const select = `SELECT "${columns.join('", "')}" FROM read_parquet('${path}')`;
    this.#duckdb.stdin.write(`SELECT to_json(result) FROM (${select}) result;\n.print ${END_OF_RESULT}\n`);
    const lines = await promise;
    if (lines.some((line) => !line.startsWith("{"))) throw new Error(`DuckDB cannot read ${path}: ${lines.join("\n")}`);
    const rows = inCommonForm(parseRows(lines.join("\n")));
    if (this.#rowsByContent.size >= MOST_FILES_KEPT) this.#rowsByContent.clear();
    this.#rowsByContent.set(key, rows);
    return rows;
  }
}
