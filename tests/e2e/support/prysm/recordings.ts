// Prysm's recorded replies, and the account of which ones the tests have used.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Headers, ProxyRequest, Reply } from "../../../../tools/devnet/proxy.ts";

const RECORDINGS = resolve(import.meta.dirname, "../../../../../shared/client-recordings/prysm");

export const HAS_RECORDINGS = existsSync(RECORDINGS);

/** The recordings' README gives these, as they are not in the index. */
const OTHER_STATUSES: Record<string, number> = {
  "proposer_duties_503_syncing.json": 503,
  "blobs_404_not_supernode.json": 404,
};

const read = (file: string): Buffer => readFileSync(join(RECORDINGS, file));
const linesOf = (file: string): string[] =>
  existsSync(join(RECORDINGS, file)) ? String(read(file)).split(/\r?\n/) : [];

const INDEX = linesOf("index.tsv")
  .filter((line) => line !== "")
  .map((line) => line.split("\t"))
  .map(([file = "", status, path, curlArguments = ""]) => ({
    file,
    status: Number(status),
    path,
    body: curlArguments.match(/-d (\S+)/)?.[1] ?? "",
    isSsz: curlArguments.includes("octet-stream"),
  }));

const used = new Set<string>();

export const asksForSsz = ({ headers }: ProxyRequest): boolean =>
  /^application\/octet-stream/.test(headers.accept ?? "");

/** The file that was recorded for this very request. */
export function recordingFor(request: ProxyRequest): string | undefined {
  const matches = INDEX.filter(({ path, body }) => path === request.path && body === String(request.body));
  return (matches.find(({ isSsz }) => isSsz === asksForSsz(request)) ?? matches[0])?.file;
}

function headersOf(file: string): Headers {
  const fields = linesOf(`${file}.headers`).flatMap((line) => {
    const [, name, value] = line.match(/^([\w-]+): (.*)$/) ?? [];
    return name ? [[name.toLowerCase(), value]] : [];
  });
  return { "content-type": "application/json", ...Object.fromEntries(fields) };
}

/** For a mock to send. That counts as a use, and reading the file for an expected value does not. */
export function replay(file: string): Reply {
  used.add(file);
  const status = INDEX.find((entry) => entry.file === file)?.status ?? OTHER_STATUSES[file] ?? 200;
  return { status, headers: headersOf(file), body: read(file) };
}

/** For a recording whose right use is that chainkeep never asks for it, once a test has shown that. */
export function countAsAvoided(file: string): void {
  used.add(file);
}

export function dataOf<Data = Record<string, string>>(file: string): Data {
  return JSON.parse(String(read(file))).data;
}

export function unusedRecordings(): string[] {
  return readdirSync(RECORDINGS).filter((file) => !/^index\.tsv$|\.headers$/.test(file) && !used.has(file));
}
