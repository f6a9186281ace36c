// The database servers of the tests: the ClickHouse front must answer as a server does, and both must survive a crash.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type ClientRequest, type IncomingMessage, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { gunzipSync, gzipSync, zstdCompressSync, zstdDecompressSync } from "node:zlib";
import { startClickHouse } from "../../tools/databases/clickhouse.ts";
import { startPostgres } from "../../tools/databases/postgres.ts";
import { eventually } from "./support/follow-waiting.ts";

const MAIN = join(import.meta.dirname, "../../tools/databases/main.ts");

const [clickhouse, postgres] = await Promise.all([startClickHouse(), startPostgres()]);
after(() => Promise.all([clickhouse.close(), postgres.close()]));

const { hostname, port, username, password } = new URL(clickhouse.url);

interface Call {
  method?: string;
  path?: string;
  port?: number;
  auth?: string;
  parameters?: Record<string, string>;
  headers?: Record<string, string>;
}

interface Answer {
  response: IncomingMessage;
  bytes: Buffer;
  text: string;
  reusedSocket: boolean;
}

function open({ path = "/", parameters, ...options }: Call): ClientRequest {
  const target = `${path}?${new URLSearchParams(parameters)}`;
  return request({ hostname, port, method: "POST", auth: `${username}:${password}`, path: target, ...options });
}

/** Also gives the body of a reply that breaks off. */
async function send(body: string | Buffer, call: Call = {}): Promise<Answer> {
  const outgoing = open(call).end(body);
  const [response] = (await once(outgoing, "response")) as [IncomingMessage];
  const chunks: Buffer[] = [];
  await new Promise((resolve) => response.on("data", (chunk) => chunks.push(chunk)).on("close", resolve));
  const bytes = Buffer.concat(chunks);
  return { response, bytes, text: bytes.toString(), reusedSocket: outgoing.reusedSocket };
}

async function sql(body: string | Buffer, parameters: Call["parameters"] = {}, headers = {}): Promise<string> {
  const { response, text } = await send(body, { parameters, headers });
  assert.equal(response.statusCode, 200, text);
  return text;
}

function assertError({ response, text }: Answer, status: number, code: number): void {
  assert.match(text, new RegExp(`^Code: ${code}\\. DB::\\w*Exception: .*\\(version .*\\)\\n$`, "s"));
  assert.deepEqual([response.statusCode, response.headers["x-clickhouse-exception-code"]], [status, String(code)]);
}

async function createTable(name: string): Promise<string> {
  await sql(`CREATE TABLE front.${name} (n UInt64) ENGINE = MergeTree ORDER BY n`);
  return `front.${name}`;
}

function psql(statement: string, url = postgres.url): string {
  return execFileSync("psql", ["-XAtc", statement, url], { encoding: "utf8", stdio: "pipe" }).trim();
}

describe("the ClickHouse front", { skip: !clickhouse.killable && "another server was given" }, async () => {
  if (clickhouse.killable) await sql("CREATE DATABASE front");

  test("answers a ping without credentials, and keeps the connection", async () => {
    assert.equal((await send("", { method: "GET", path: "/ping", auth: "" })).text, "Ok.\n");
    assert.ok((await send("SELECT 1")).reusedSocket);
  });

  test("joins the query parameter and the body into one statement", async () => {
    assert.equal(await sql("';' -- a comment", { query: "SELECT 1," }), "1\t;\n");
    assertError(await send("SELECT 1; SELECT 2"), 400, 62);
  });

  test("applies the parameters to their own query only", async () => {
    const statement = "SELECT currentDatabase(), getSetting('max_block_size') = 7";
    const parameters = { database: "front", default_format: "CSV", max_block_size: "7", param_text: "it's\\t" };
    assert.equal(await sql(`${statement}, {text:String}`, parameters), `"front",1,"it's\t"\n`);
    assert.equal(await sql(statement), "default\t0\n");
    assertError(await send("SELECT {text:String}"), 500, 456);
  });

  test("only reads on a GET", async () => {
    const table = await createTable("guarded");
    const get = (query: string): Promise<Answer> => send("", { method: "GET", parameters: { query } });
    assertError(await get(`INSERT INTO ${table} VALUES (1)`), 500, 164);
    assert.equal((await get(`SELECT count() FROM ${table}`)).text, "0\n");
  });

  test("checks credentials of both kinds", async () => {
    const withKey = (key: string): Promise<Answer> =>
      send("SELECT 1", { auth: "", headers: { "X-ClickHouse-User": username, "X-ClickHouse-Key": key } });
    assert.equal((await withKey(password)).text, "1\n");
    assertError(await withKey("wrong"), 403, 516);
    assertError(await send("SELECT 1", { auth: `${username}:wrong` }), 403, 516);
  });

  test("gives each error its status", async () => {
    assertError(await send("SELEC"), 400, 62);
    assertError(await send("SELECT * FROM absent"), 404, 60);
    assertError(await send("SELECT 1", { parameters: { database: "absent" } }), 404, 81);
    assertError(await send("SELECT 1", { parameters: { absent: "1" } }), 404, 115);
    assertError(await send("SELECT throwIf(1)"), 500, 395);
  });

  test("carries an Arrow stream of many blocks out and in again", async () => {
    const table = await createTable("arrow");
    const { bytes } = await send("SELECT number AS n FROM numbers(200000) FORMAT ArrowStream");
    await sql(bytes, { query: `INSERT INTO ${table} (n) SETTINGS max_threads = 1 FORMAT ArrowStream` });
    await sql(Buffer.concat([Buffer.from(`INSERT INTO ${table} FORMAT ArrowStream\n`), bytes]));
    const query = `INSERT INTO ${table} SELECT n FROM input('n UInt64') WHERE n < {end:UInt8} FORMAT ArrowStream`;
    await sql(bytes, { query, param_end: "5" });
    assert.equal(await sql(`SELECT count(), uniqExact(n) FROM ${table}`), "400005\t200000\n");
  });

  for (const [name, compress, decompress] of [
    ["zstd", zstdCompressSync, zstdDecompressSync],
    ["gzip", gzipSync, gunzipSync],
  ] as const) {
    test(`speaks ${name} both ways`, async () => {
      const headers = { "Content-Encoding": name, "Accept-Encoding": name };
      const { bytes } = await send(compress("SELECT 1"), { headers, parameters: { enable_http_compression: "1" } });
      assert.equal(decompress(bytes).toString(), "1\n");
      assert.equal(await sql(compress("SELECT 1"), { enable_http_compression: "0" }, headers), "1\n");
    });
  }

  for (const format of ["TabSeparated", "ArrowStream"]) {
    test(`breaks off ${format} with a late error, unless told to wait`, async () => {
      const statement = `SELECT rand64(), throwIf(number = 500000) FROM numbers(600000) FORMAT ${format}`;
      const { response, text } = await send(statement);
      const tag = response.headers["x-clickhouse-exception-tag"];
      const block = `\r\n__exception__\r\n${tag}\r\n(Code: 395\\..*\n)(\\d+) ${tag}\r\n__exception__\r\n$`;
      const [, message = "", length] = new RegExp(block).exec(text) ?? [];
      assert.deepEqual([response.statusCode, response.complete, message.length], [200, false, Number(length)]);
      assertError(await send(statement, { parameters: { wait_end_of_query: "1" } }), 500, 395);
    });
  }

  test("does not run an INSERT that was cut short", async () => {
    const table = await createTable("cut");
    const parameters = { query: `INSERT INTO ${table} FORMAT TabSeparated` };
    const outgoing = open({ parameters, headers: { "Content-Length": "100" } });
    outgoing.write("1\n2\n", () => outgoing.socket?.end());
    await Promise.allSettled([once(outgoing, "close")]);
    const cutFrame = zstdCompressSync("1\n2\n".repeat(100000)).subarray(0, -4);
    assertError(await send(cutFrame, { parameters, headers: { "Content-Encoding": "zstd" } }), 500, 271);
    await sql("3\n", parameters);
    assert.equal(await sql(`SELECT n FROM ${table}`), "3\n");
  });

  test("answers one query while another runs", async () => {
    const slow = send(`INSERT INTO ${await createTable("slow")} SELECT sleepEachRow(0.1) FROM numbers(1200)`, {
      parameters: { max_block_size: "1" },
    });
    const running = "query LIKE 'INSERT INTO front.slow%'";
    await eventually(async () =>
      assert.equal(await sql(`SELECT count() FROM system.processes WHERE ${running}`), "1\n"),
    );
    await sql(`KILL QUERY WHERE ${running}`);
    await slow;
  });

  test("turns HTTP away from the native port", async () => {
    const { response, text } = await send("SELECT 1", { port: clickhouse.nativePort });
    assert.equal(response.statusCode, 400);
    assert.match(text, new RegExp(`is for clickhouse-client program\r\nYou must use port ${port} for HTTP`));
  });

  test("keeps its data through a crash", async () => {
    const table = await createTable("durable");
    await sql(`INSERT INTO ${table} VALUES (7)`);
    await clickhouse.kill();
    await assert.rejects(sql("SELECT 1"));
    await clickhouse.restart();
    assert.equal(await sql(`SELECT n FROM ${table}`), "7\n");
  });
});

test("PostgreSQL wants its password, and keeps its data through a crash", async () => {
  assert.throws(() => psql("SELECT 1", postgres.url.replace("@", "wrong@")), /password authentication failed/);
  psql("CREATE TABLE durable AS SELECT 7 AS n");
  await postgres.kill();
  assert.throws(() => psql("SELECT 1"), /Connection refused/);
  await postgres.restart();
  assert.equal(psql("SELECT n FROM durable"), "7");
});

test("`with` gives a command both servers, and exits with its code", () => {
  const script = 'echo "$CHAINKEEP_TEST_CLICKHOUSE_URL"; exit $(psql -XAtc "SELECT 7" "$CHAINKEEP_TEST_POSTGRES_URL")';
  const { status, stdout } = spawnSync(process.execPath, [MAIN, "with", "--", "sh", "-c", script]);
  assert.equal(status, 7);
  assert.match(String(stdout), /^clickhouse:\/\//);
});

test("a server ends with a parent that is killed", async (context) => {
  const directory = mkdtempSync(join(tmpdir(), "chainkeep-orphan-"));
  context.after(() => rmSync(directory, { recursive: true, maxRetries: 5 }));
  const parent = spawn(process.execPath, [MAIN, "postgres", "--directory", directory]);
  context.after(() => parent.kill());
  const { url } = JSON.parse(String(await once(parent.stdout, "data"))) as { url: string };
  assert.equal(psql("SELECT 1", url), "1");
  parent.kill("SIGKILL");
  await eventually(() => assert.equal(spawnSync("pg_isready", ["--dbname", url]).status, 2));
  assert.throws(() => psql("SELECT 1", url), /Connection refused/);
});
