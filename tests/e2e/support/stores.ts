// A store of any kind as one string: a folder, or a database's URL with the store's own schema after a `#`.

import { randomBytes } from "node:crypto";

export type StoreKind = "parquet" | "postgres" | "clickhouse";

export const SCHEMAS = ["consensus", "execution"] as const;

export type Schema = (typeof SCHEMAS)[number];

export function kindOf(store: string): StoreKind {
  return (["postgres", "clickhouse"] as const).find((scheme) => store.startsWith(scheme)) ?? "parquet";
}

/** A store that does not exist yet, on a server that other tests share. */
export function newStoreIn({ url }: { url: string }): string {
  return `${url}#test_${randomBytes(6).toString("hex")}`;
}

export function partsOf(store: string): { location: string; name?: string } {
  const [location = store, name] = kindOf(store) === "parquet" ? [] : store.split("#");
  return { location, name };
}

/** What the database calls a layer of this store. */
export function schemaName(store: string, schema: Schema = "consensus"): string {
  const { name } = partsOf(store);
  if (!name) return schema;
  return schema === "consensus" ? name : `${name}_execution`;
}

export function storeArguments(store: string): string[] {
  const { location, name } = partsOf(store);
  return ["--store", location, ...(name ? ["--consensus-schema", name] : [])];
}

/** The same store, by another account or port. */
export function reachedBy(store: string, changes: Partial<Pick<URL, "username" | "password" | "port">>): string {
  return Object.assign(new URL(store), changes).href;
}
