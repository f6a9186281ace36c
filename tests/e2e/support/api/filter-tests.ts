// The tests of filters, CSV and streams that need each kind of store. They share those of api.test.ts.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../follow-waiting.ts";
import { assertSameRows, type Row } from "../rows.ts";
import { type Json, pagesOf, rowsOf } from "./client.ts";
import { asOracleRows, pathOf, readCsv, type TableName } from "./forms.ts";
import { send } from "./server.ts";
import { Subscriber } from "./stream.ts";
import type { ThreeStores } from "./three-stores.ts";

const TRANSFERS = "execution.token_transfers";

export function testFilters({ served, oracle, all }: ThreeStores): void {
  const valuesOf = (table: TableName, column: string) => [
    ...new Set(oracle[table].map((row) => row[column]).filter((value) => value !== null)),
  ];
  const assertRows = (table: TableName, rows: Json[], keeps: (row: Row) => boolean) => {
    const expected = oracle[table].filter(keeps);
    assert.ok(expected.length > 0 && expected.length < oracle[table].length, `the filter tells nothing of ${table}`);
    assertSameRows(asOracleRows(table, rows), expected, table);
  };

  test("a filter keeps the rows with any of its values, in any letter case, and several must all hold", async () => {
    for (const [table, column] of [
      [TRANSFERS, "to_address"],
      ["execution.logs", "topic1"],
      ["consensus.blocks", "proposer_index"],
      ["consensus.blocks", "block_root"],
    ] as const) {
      const values = valuesOf(table, column).slice(1, 3);
      const pages = await pagesOf(all, pathOf(table), { [column]: values.join().toUpperCase(), limit: 20 });
      assertRows(table, rowsOf(pages), (row) => values.includes(row[column]));
    }
    const { from_address, token_address } = oracle[TRANSFERS][0] as Json;
    const { data } = await all.get(pathOf(TRANSFERS), { from_address, "where.token_address": token_address });
    assertRows(TRANSFERS, data, (row) => row.from_address === from_address && row.token_address === token_address);
  });

  test("a filter that cannot hold is refused, with those that can", async () => {
    for (const [target, reason] of Object.entries({
      "execution/token_transfers?amount=1": /^amount: .* are: token_address, from_address, to_address$/,
      "consensus/specs?where.start=1": /are: none$/,
      [`execution/logs?topic1=0x${"ab".repeat(20)}`]: /^topic1: .* 64 hex digits/,
      "consensus/blocks?proposer_index=-1": /from 0 to 2\^63-1/,
      [`consensus/blocks?proposer_index=${2n ** 63n}`]: /from 0 to 2\^63-1/,
      "consensus/blocks?proposer_index=1,": /^proposer_index/,
      "consensus/blocks?proposer_index=1&where.proposer_index=2": /given twice/,
      "consensus/specs?finalized=true": /^finalized/,
    }))
      assert.match((await all.refusal(`/v1/tables/${target}`, 400, "bad_request")).message, reason);
    assert.deepEqual((await all.get(pathOf("consensus.blocks"), { proposer_index: `${2n ** 63n - 1n}` })).data, []);
  });

  test("a cursor serves only its own filters and layer", async () => {
    const [one, other] = valuesOf(TRANSFERS, "to_address");
    const path = pathOf(TRANSFERS);
    const { next_cursor, resume_cursor } = await all.get(path, { to_address: `${one},${other}`, limit: 1 });
    for (const cursor of [next_cursor, resume_cursor]) {
      await all.get(path, { to_address: `${other},${one}`.toUpperCase(), cursor });
      for (const filter of ["", `to_address=${one}&`, `from_address=${one},${other}&`])
        await all.refusal(`${path}?${filter}cursor=${cursor}`, 400, "bad_request");
    }
    const ofSlots = (await all.get(pathOf("consensus.blocks"), { limit: 1 })).next_cursor;
    await all.refusal(`${pathOf("execution.blocks")}?cursor=${ofSlots}`, 400, "bad_request");
  });

  test("a cursor that version 0.1 gave still leads on", async () => {
    const cursor = Buffer.from("blocks\n0\n0\n0\n4\n4").toString("hex");
    const { data } = await all.get(pathOf("execution.blocks"), { cursor, limit: 1 });
    assert.equal(data[0].block_hash, oracle["execution.blocks"][5].block_hash);
  });

  test("CSV has a page's values, as Python reads it, and the rest of the page in headers", async () => {
    const [{ api }] = served;
    const tables = ["consensus.blocks", "consensus.attestation_rewards", "execution.transactions"] as const;
    const replies = await Promise.all(tables.map((table) => send(api.server, `${pathOf(table)}?format=csv&limit=60`)));
    for (const [index, rows] of (await readCsv(replies.map(({ bytes }) => bytes))).entries()) {
      const page = await api.get(pathOf(tables[index]), { limit: 60, format: "json", finalized: "false" });
      const text = (value: Json) => (Array.isArray(value) ? JSON.stringify(value) : String(value ?? ""));
      const comparable = (row: Json) =>
        Object.entries(row).map(([name, value]) => [name, name.endsWith("_float") ? Number(value) : text(value)]);
      assert.deepEqual(rows.map(comparable), page.data.map(comparable));
      const { headers } = replies[index];
      assert.deepEqual(
        ["content-type", "x-range", "x-next-cursor", "x-resume-cursor"].map((name) => headers[name]),
        ["text/csv; charset=utf-8", JSON.stringify(page.range), page.next_cursor, page.resume_cursor],
      );
    }
    const accepted = await send(api.server, `${pathOf(tables[0])}?limit=60`, { headers: { accept: "text/csv" } });
    assert.deepEqual(accepted.bytes, replies[0].bytes);
  });

  test("a stream goes on from a page, with the same filters", async () => {
    const [to_address] = valuesOf(TRANSFERS, "to_address") as string[];
    const query = { to_address, start: 0, limit: 3, finalized: "true" };
    for (const { api } of served) {
      const { data, resume_cursor: cursor } = await api.get(pathOf(TRANSFERS), query);
      const stream = await new Subscriber("/v1/stream/execution/token_transfers", { ...query, cursor }).connect(api);
      await eventually(() => assertRows(TRANSFERS, [...data, ...stream.rows], (row) => row.to_address === to_address));
      stream.close();
    }
  });
}
