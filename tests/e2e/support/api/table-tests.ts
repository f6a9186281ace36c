// The tests of /v1/tables. They are apart from api.test.ts for their length, and share its stores, which are costly.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertSameRows, type Row } from "../rows.ts";
import { readLayer } from "../tables.ts";
import { type Json, pagesOf, rowsOf } from "./client.ts";
import { asOracleRows, DOCUMENTED_TABLES, describeTable, pathOf, readArrowStreams, type TableName } from "./forms.ts";
import { send } from "./server.ts";
import { comparable, type ThreeStores } from "./three-stores.ts";

/** All of nearly every table. */
const PAGE_ROWS = 2500;
const ARROW = "application/vnd.apache.arrow.stream";

/** Parallel workers commit in any order. */
const isOfOneRun = (table: TableName) => table.endsWith(".changes");

/** A blob is 256 KiB as text, so only a few are read. */
const isHuge = (table: TableName) => /\.raw_\w+_sidecars$/.test(table);

/** These stores have no contracts, no traces and no books. */
const TABLES = DOCUMENTED_TABLES.filter(
  (table) =>
    !/^execution\.(raw_events|event_blocks|undecoded_logs|contract.*|.*trace.*|native_transfers)$/.test(table) &&
    !table.endsWith("_days"),
);

export function testTables({ served, oracle, all }: ThreeStores): void {
  const queryOf = (table: TableName) => ({ limit: isHuge(table) ? 2 : PAGE_ROWS });
  const firstPages = new Map<TableName, Json>();

  test("every documented table is served alike, with the oracle's rows or else those that DuckDB reads", async () => {
    const [{ api, store }] = served;
    assert.deepEqual(
      Object.keys(api.contract.document.components.schemas).toSorted(),
      ["error", ...DOCUMENTED_TABLES].toSorted(),
    );
    for (const table of TABLES) {
      const page = await (isOfOneRun(table) ? api : all).get(pathOf(table), queryOf(table));
      firstPages.set(table, page);
      for (const row of page.data) api.contract.validate(`components/schemas/${table}`, row, table);
      if (oracle[table]) assertSameRows(asOracleRows(table, page.data), oracle[table].slice(0, PAGE_ROWS), table);
    }
    for (const schema of ["consensus", "execution"] as const) {
      const rest = TABLES.filter((table) => table.startsWith(schema) && !oracle[table] && !isHuge(table));
      const names = rest.map((table) => table.slice(schema.length + 1));
      for (const [name, rows] of Object.entries(await readLayer(store, schema, names))) {
        const table: TableName = `${schema}.${name}`;
        const expected = name.startsWith("raw_") ? rows.slice(0, 20) : rows;
        assertSameRows(asOracleRows(table, firstPages.get(table).data), expected, table);
      }
    }
  });

  test("every table is the same in Arrow, as pyarrow reads it, with the rest of the page in headers", async () => {
    const check = async ({ kind, api }: (typeof served)[number]) => {
      const tables = TABLES.filter((table) => kind === "parquet" || !isOfOneRun(table));
      const streams: Buffer[] = [];
      for (const table of tables) {
        const target = `${pathOf(table)}?format=arrow&limit=${queryOf(table).limit}`;
        const { status, headers, bytes } = await send(api.server, target);
        assert.deepEqual([status, headers["content-type"]], [200, ARROW], target);
        const { data: _, ...rest } = firstPages.get(table);
        const said = ["finalized", "range", "gaps", "narrowed"].map((name) => [
          name,
          JSON.parse(String(headers[`x-${name}`] ?? null)),
        ]);
        const cursors = ["next", "resume"].map((name) => [`${name}_cursor`, headers[`x-${name}-cursor`] ?? null]);
        assert.deepEqual(comparable(Object.fromEntries([...said, ...cursors])), comparable(rest), target);
        streams.push(bytes);
      }
      for (const [index, { columns, rows }] of (await readArrowStreams(streams)).entries()) {
        const table = tables[index];
        const steady = (some: Row[]) =>
          asOracleRows(table, some).map((row) =>
            Object.fromEntries(Object.entries(row).filter(([name]) => name in comparable({ [name]: 1 }))),
          );
        assert.deepEqual(
          columns,
          describeTable(table).columns.map(({ name }) => name),
        );
        assertSameRows(steady(rows), steady(firstPages.get(table).data), `${kind}: ${table}`);
      }
    };
    await Promise.all(served.map(check));
  });

  test("Accept asks for Arrow, and format overrules it", async () => {
    const [{ api }] = served;
    const asking = { headers: { accept: ARROW } };
    const path = pathOf("execution.blocks");
    const [byHeader, byFormat] = [await send(api.server, path, asking), await send(api.server, `${path}?format=arrow`)];
    assert.deepEqual([byHeader.headers["content-type"], byHeader.bytes], [ARROW, byFormat.bytes]);
    assert.deepEqual((await api.ask(`${path}?format=json`, asking)).body, await api.get(path));
  });

  test("small pages in either order add up to a range, whatever the key", async () => {
    const ranges: [TableName, number?, number?][] = [
      ["consensus.attestations", 3, 9],
      ["consensus.validator_changes", 8, 64],
      ["execution.token_transfers", 4, 20],
      ["consensus.specs"],
      ["consensus.load_state_chunks"],
    ];
    for (const [table, start, end] of ranges) {
      const [position = ""] = describeTable(table).key;
      const isWithin = (row: Json) => !start || !end || (start <= row[position] && row[position] < end);
      const expected = firstPages.get(table).data.filter(isWithin);
      assert.ok(expected.length > 3, table);
      const query = { start, end, limit: Math.floor(expected.length / 3) };
      assert.deepEqual(rowsOf(await pagesOf(all, pathOf(table), query)), expected, table);
      const descending = rowsOf(await pagesOf(all, pathOf(table), { ...query, order: "desc" }));
      assert.deepEqual(descending.toReversed(), expected, table);
    }
  });

  test("text in a made-up cursor is only a value to compare with", async () => {
    const path = pathOf("consensus.specs");
    const { next_cursor } = await all.get(path, { limit: 1 });
    const head = Buffer.from(next_cursor, "hex").toString().replace(/.*$/, "");
    const after = (key: Buffer | string) => Buffer.concat([Buffer.from(head), Buffer.from(key)]).toString("hex");
    const specs: Json[] = firstPages.get("consensus.specs").data;
    for (const key of [
      "M' OR '1'='1",
      "M'); DROP TABLE specs; --",
      "M\\' OR 1 --",
      'M"`\\',
      "../..",
      "M$1{a:Int8}%",
      "é",
    ]) {
      const expected = specs.filter(({ parameter_name }) => parameter_name > key);
      const { data } = await all.get(path, { cursor: after(key), limit: 10_000 });
      assert.deepEqual(data, expected, key);
    }
    for (const key of ["M\0", Buffer.from([0x4d, 0xff, 0xfe]), "M\nN"])
      await all.refusal(`${path}?cursor=${after(key)}`, 400, "bad_request");
    assert.deepEqual((await all.get(path, { limit: 10_000 })).data, specs);
  });
}
