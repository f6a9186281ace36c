// Just enough SQL to part a statement from its data, and to point its input or its output at a file.

import { ClickHouseError } from "./errors.ts";

const COMMENTS_AND_QUOTES = /--[^\n]*|\/\*.*?\*\/|(['"`])(?:\\.|(?!\1)[^\\])*\1/gs;
/** The data starts after one line break or one space. Nothing after VALUES is a FORMAT clause. */
const INSERT_BEFORE_DATA = /^\s*INSERT\b(?:(?!\bVALUES\s*\().)*?\bFORMAT\s+\w+(?:[ \t]*\r?\n| |$)/is;
const INSERT_SOURCE = /\b(?:SETTINGS\s+\w+\s*=|(?:FORMAT|WITH)\s+[^\s,)]|SELECT\b)/i;
const INPUT_FUNCTION = /(?<=\b(?:FROM|JOIN)\s+)input\s*\((?=\s*(\))?)/i;
const FORMAT_CLAUSE = /\bFORMAT\s+(\w+)(?=\s*$|\s+SETTINGS\b)/i;
/** The default of `max_query_size`: the data of an INSERT starts within it. */
const MAX_QUERY_BYTES = 256 << 10;

/** Leaves only what can be syntax, each character in its place. */
function mask(sql: string): string {
  return sql.replace(COMMENTS_AND_QUOTES, (match, quote?: string) => (quote ?? " ").repeat(match.length));
}

export function quoted(text: string, quote: "'" | "`" = "'"): string {
  return quote + text.replaceAll("\\", "\\\\").replaceAll(quote, `\\${quote}`) + quote;
}

export class Statement {
  readonly sql: string;
  /** What follows the FORMAT clause of an INSERT. */
  readonly data?: Buffer;
  readonly #syntax: string;

  constructor(text: Buffer) {
    // In Latin-1 a character is a byte, so the length of the match is where the data starts.
    const insert = INSERT_BEFORE_DATA.exec(mask(text.toString("latin1", 0, MAX_QUERY_BYTES)))?.[0];
    if (insert) this.data = text.subarray(insert.length);
    const sql = text.toString("utf8", 0, insert?.length);
    this.#syntax = mask(sql).replace(/(?<![\s;])[\s;]+$/, "");
    this.sql = sql.slice(0, this.#syntax.length);

    // chdb would take both.
    if (!this.sql) throw ClickHouseError.named("SYNTAX_ERROR", "Empty query");
    if (this.#syntax.includes(";")) {
      throw ClickHouseError.named("SYNTAX_ERROR", "Syntax error (Multi-statements are not allowed)");
    }
  }

  get isSelect(): boolean {
    return /^[\s(]*(SELECT|WITH)\b/i.test(this.#syntax);
  }

  readingFrom(file: string): string {
    const input = INPUT_FUNCTION.exec(this.#syntax);
    const format = FORMAT_CLAUSE.exec(this.#syntax);
    if (!input || !format) return this.#withClause(`FROM INFILE ${quoted(file)}`, this.#syntax.search(INSERT_SOURCE));
    // In chdb, input() reads standard input whatever INFILE says. file() takes the same structure, if there is one.
    const [opening, closedAtOnce] = input;
    const call = `file(${quoted(file)}, '${format[1]}'${closedAtOnce ? "" : ", "}`;
    return this.sql.slice(0, input.index) + call + this.sql.slice(input.index + opening.length, format.index);
  }

  writingTo(file: string, defaultFormat: string): string {
    const clause = `INTO OUTFILE ${quoted(file)}`;
    const format = this.#syntax.search(FORMAT_CLAUSE);
    return format < 0 ? `${this.sql} ${clause} FORMAT ${defaultFormat}` : this.#withClause(clause, format);
  }

  #withClause(clause: string, position: number): string {
    return `${this.sql.slice(0, position)} ${clause} ${this.sql.slice(position)}`;
  }
}
