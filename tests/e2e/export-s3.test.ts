// A lake on S3, which is SeaweedFS on loopback. Each run has its keys, region and endpoint, and no metadata service.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { startChainkeep } from "./support/chainkeep.ts";
import { assertFailed, BAD_USAGE, type Flags } from "./support/commands.ts";
import { query, tableSource } from "./support/duckdb.ts";
import { syncEvents } from "./support/events/commands.ts";
import { serveLogs } from "./support/events/node.ts";
import { withinBlocks } from "./support/execution/commands.ts";
import { BUCKET, startBucket } from "./support/export/bucket.ts";
import { exportArguments, exportTables, tryExport } from "./support/export/commands.ts";
import { gatewayTo, type S3Request } from "./support/export/gateway.ts";
import { assertTidy, folderOf, MANIFEST, manifestOf, readLake } from "./support/export/lake.ts";
import { BOARD_CONTRACT, chainOf, expectedNotes, NOTES, noise, notesIn } from "./support/export/notes.ts";
import { succeedOn } from "./support/repair/findings.ts";
import { deadNode, serve } from "./support/servers.ts";
import { behindTls, newAuthority } from "./support/tls.ts";

const bucket = await startBucket();
const notes = noise(1024);

const into = (prefix: string, flags: Flags = {}): Flags => ({ to: `s3://${BUCKET}/${prefix}`, ...flags });
const at = (url: string, env = {}) => ({ env: { ...bucket.env, AWS_ENDPOINT_URL: url, ...env } });

async function storeOf(end: number, noteAt = notes) {
  const node = await serveLogs(chainOf(noteAt, { madeUpHashes: true }), end - 1);
  return { node, store: (await syncEvents(node, BOARD_CONTRACT, withinBlocks([0, end]))).store };
}

const puts = (suffix: string) => (request: S3Request) => request.method === "PUT" && request.path.endsWith(suffix);

test("an export that is killed at each kind of step, and run again, equals the store", async () => {
  const { node, store } = await storeOf(300);
  const flags = into("killed/here", { "file-size": "64K" });

  /** Kills it once the server has done the nth such request, or in place of that. The lake must then be whole. */
  async function killAt(matches: (request: S3Request) => boolean, nth: number, when: "before" | "after") {
    let seen = 0;
    const gateway = await gatewayTo(bucket.url, async (request, forward) => {
      if (!matches(request) || ++seen < nth) return forward();
      if (when === "after") await forward();
      run.child.kill("SIGKILL");
      return undefined;
    });
    const run = startChainkeep(exportArguments(store, NOTES, flags), at(gateway));
    const { signal, stderr } = await run.finished;
    assert.equal(signal, "SIGKILL", stderr);
    const copy = await bucket.copy("killed/here");
    const [{ end }] = manifestOf(copy, NOTES).ranges;
    assert.deepEqual(notesIn(await readLake(copy, NOTES)), expectedNotes(notes, [0, end]));
  }
  await killAt(puts(".parquet"), 2, "after");
  await killAt(puts(MANIFEST), 2, "after");
  await exportTables(store, NOTES, flags, at(bucket.url));

  // The next rows are joined with the last file, part of which only the bucket still has.
  Object.assign(node, { head: 499, finalized: 499 });
  await syncEvents(node, undefined, { store });
  const stored = await query(`FROM ${tableSource(store, "board_evt_note", "execution")} ORDER BY block_number`);
  await succeedOn(store, "prune", { "before-block": 298, yes: true });
  await killAt(({ method }) => method === "DELETE", 1, "before");
  await exportTables(store, NOTES, flags, at(bucket.url));

  const copy = await bucket.copy("killed/here");
  assert.deepEqual(notesIn(stored), expectedNotes(notes, [0, 500]));
  assert.deepEqual(await readLake(copy, NOTES), stored);
  assert.deepEqual(await query(`FROM '${join(folderOf(copy, NOTES), "*.parquet")}' ORDER BY block_number`), stored);
  assertTidy(copy, NOTES);
});

test("a file in several parts never appears in part, and outlasts a failed request", async () => {
  const large = noise(1 << 18);
  const { store } = await storeOf(60, large);
  let failuresLeft = Number.POSITIVE_INFINITY;
  const gateway = await gatewayTo(bucket.url, async ({ method, path }, forward) => {
    const isFailing = path.includes("partNumber=2") || method === "DELETE";
    return isFailing && failuresLeft-- > 0 ? { status: 503 } : forward();
  });
  assertFailed(await tryExport(store, NOTES, into("parts"), at(gateway)), /cannot write to parts\/execution\/board/);
  assertTidy(await bucket.copy("parts"), NOTES);

  failuresLeft = 1;
  await exportTables(store, NOTES, into("parts", { "retry-for": 30 }), at(gateway));
  assert.deepEqual(notesIn(await readLake(await bucket.copy("parts"), NOTES)), expectedNotes(large, [0, 60]));
});

test("TLS is verified, and no failure shows a credential", async () => {
  const { store } = await storeOf(10);
  const authority = await newAuthority();
  const secure = await behindTls(bucket.url, await authority.issue("IP:127.0.0.1"));
  await exportTables(store, NOTES, into("tls"), at(secure, { AWS_CA_BUNDLE: authority.file }));

  const { AWS_ACCESS_KEY_ID: key, AWS_SECRET_ACCESS_KEY: secret } = bucket.env;
  const [token, wrong] = ["session-token-0123", "a-wrong-secret"];
  const echo = await serve(({ headers }) => ({
    status: 403,
    body: `<Error><Code>AccessDenied</Code><Message>${headers["x-amz-security-token"]} ${headers.authorization}</Message></Error>`,
  }));
  const cases: [Flags, ReturnType<typeof at>, RegExp, number?][] = [
    [into("tls"), at(secure), /cannot list .*certificate/i],
    [into("tls"), at(bucket.url, { AWS_SECRET_ACCESS_KEY: wrong }), /cannot list .*SIGNATURE_DOES_NOT_MATCH/],
    [into("tls"), at(echo.url, { AWS_SESSION_TOKEN: token }), /ACCESS_DENIED.*Credential=\*\*\*/],
    [into("tls"), at((await deadNode()).url), /cannot list tls\/execution\/board_evt_note of the bucket lakes/],
    [into("tls", { format: "csv" }), at(bucket.url), /S3 takes only --format parquet/, BAD_USAGE],
    [{ to: `s3://${key}:${secret}@${BUCKET}/tls` }, at(bucket.url), /only a bucket and a prefix/, BAD_USAGE],
    [into("tls"), at(bucket.url.replace("//", `//${key}:${wrong}@`)), /takes no credentials/, BAD_USAGE],
  ];
  for (const [flags, options, reason, code] of cases) {
    const result = await tryExport(store, NOTES, { ...flags, "log-level": "debug" }, options);
    assertFailed(result, reason, code);
    for (const hidden of [key, secret, token, wrong])
      assert.ok(!(result.stdout + result.stderr).includes(hidden), result.stderr);
  }
});
