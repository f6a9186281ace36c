// Prints what was compared, keeps the verdict, and never shows the parts of a URL that may hold a key.

import { assertSameRows, type Row } from "../../tests/e2e/support/rows.ts";

/** A shorter part of a URL is a word such as `v3`, and hiding it would garble the rest of a line. */
const SHORTEST_KEY = 6;

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** Longest first, so that no part of one is left over when another lies within it. */
function secretsOf(url: URL): string[] {
  const { username, password, pathname, search } = url;
  const parts = [username, password, ...pathname.split("/"), ...search.split(/[?&](?:[^=&]*=)?/)];
  const long = parts.flatMap((part) => [part, decoded(part)]).filter((part) => part.length >= SHORTEST_KEY);
  const whole = [password && `${username}:${password}`, pathname.slice(1), search].filter((part) => part !== "");
  return [...whole, ...long].sort((a, b) => b.length - a.length);
}

export class Report {
  readonly #secrets: string[];
  #faults = 0;

  constructor(urls: readonly URL[]) {
    this.#secrets = urls.flatMap(secretsOf);
  }

  say(text: string): void {
    console.log(this.#secrets.reduce((shown, secret) => shown.replaceAll(secret, "***"), text));
  }

  fault(subject: string, error: unknown): void {
    this.#faults++;
    const { message, cause } = error as Error;
    const reason =
      cause instanceof Error && !message.includes(cause.message) ? `${message}: ${cause.message}` : message;
    this.say(`  ${subject}: FAILED: ${reason.trimEnd().replaceAll("\n", "\n    ")}`);
  }

  /** A line for each table that `expected` holds. */
  compare(schema: string, stored: Record<string, Row[]>, expected: Record<string, Row[]>): void {
    for (const [table, rows] of Object.entries(expected)) {
      try {
        assertSameRows(stored[table] ?? [], rows, table);
        this.say(`  ${schema}.${table}: ${rows.length === 0 ? "no rows on either side" : `${rows.length} equal`}`);
      } catch (difference) {
        this.fault(`${schema}.${table}`, difference);
      }
    }
  }

  /** Prints the verdict, and gives the exit code. */
  finish(): number {
    this.say(this.#faults === 0 ? "PASSED" : `FAILED: ${this.#faults} of the checks above`);
    return this.#faults === 0 ? 0 : 1;
  }
}
