// The tables as docs/schema.md describes them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Schema, StoreKind } from "./stores.ts";

export interface DocumentedColumn {
  name: string;
  type: string;
  nullable: boolean;
}

export interface DocumentedTable {
  key: string[];
  indexed: string[];
  columns: DocumentedColumn[];
}

const SECTIONS = readFileSync(join(import.meta.dirname, "../../../docs/schema.md"), "utf8").split(/^## /m);

const TYPES: Record<string, Record<StoreKind, string>> = {
  boolean: { parquet: "BOOLEAN", clickhouse: "Bool", postgres: "boolean" },
  int64: { parquet: "BIGINT", clickhouse: "Int64", postgres: "bigint" },
  uint32: { parquet: "UINTEGER", clickhouse: "UInt32", postgres: "bigint" },
  uint64: { parquet: "UBIGINT", clickhouse: "UInt64", postgres: "bigint" },
  "uint64*": { parquet: "UBIGINT", clickhouse: "UInt64", postgres: "numeric(20,0)" },
  uint256: { parquet: "VARCHAR", clickhouse: "UInt256", postgres: "numeric(78,0)" },
  float64: { parquet: "DOUBLE", clickhouse: "Float64", postgres: "double precision" },
  timestamp: {
    parquet: "TIMESTAMP WITH TIME ZONE",
    clickhouse: "DateTime64(0, 'UTC')",
    postgres: "timestamp with time zone",
  },
  text: { parquet: "VARCHAR", clickhouse: "String", postgres: "text" },
  hex: { parquet: "VARCHAR", clickhouse: "String", postgres: "text" },
  "uint64[]": { parquet: "UBIGINT[]", clickhouse: "Array(UInt64)", postgres: "bigint[]" },
  "hex[]": { parquet: "VARCHAR[]", clickhouse: "Array(String)", postgres: "text[]" },
};

const CONSENSUS_STRINGS_IN_CLICKHOUSE = ["value", "base_fee_per_gas"];

export function documented(schema: Schema, table: string): DocumentedTable {
  const section = SECTIONS.find((text) => text.startsWith(`${schema}.${table}\n`));
  assert.ok(section, `the schema page has no ${schema}.${table}`);
  const namesAfter = (label: string) => section.match(new RegExp(`${label}: (.*?)\\.`))?.[1]?.match(/\w+/g) ?? [];
  const rows = [...section.matchAll(/^\| `(\w+)` \| (\S+?)(\??) \|/gm)];
  return {
    key: namesAfter("Key"),
    indexed: namesAfter("Indexed in databases"),
    columns: rows.map(([, name = "", type = "", mark]) => ({ name, type, nullable: mark === "?" })),
  };
}

/** As the store's engine spells it. DuckDB does not tell whether a file's column can be NULL. */
export function typeIn(
  kind: StoreKind,
  schema: Schema,
  table: string,
  { name, type, nullable }: DocumentedColumn,
): string {
  if (kind === "clickhouse" && schema === "consensus") {
    if (name === "slashed") return "UInt8";
    if (/^(raw_|load_state_chunks|transformer_progress)/.test(table) && name.endsWith("_at")) return "DateTime('UTC')";
  }
  const isListed = schema === "consensus" && type === "uint256" && CONSENSUS_STRINGS_IN_CLICKHOUSE.includes(name);
  const isString = kind === "clickhouse" && isListed;
  const plain = TYPES[isString ? "text" : type]?.[kind] ?? assert.fail(`${name} has the unknown type ${type}`);
  return nullable ? { parquet: plain, clickhouse: `Nullable(${plain})`, postgres: `${plain} NULL` }[kind] : plain;
}
