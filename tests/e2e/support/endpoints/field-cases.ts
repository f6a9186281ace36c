// Replies that real nodes got wrong, where they lie beside the checkout.

import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { jsonReply, type RunningProxy } from "../../../../tools/devnet/proxy.ts";
import { NOT_FOUND, subjectOf } from "../rules.ts";
import { serve } from "../servers.ts";

const FIELD_CASES = resolve(import.meta.dirname, "../../../../../shared/field-cases");

export const WITH_FIELD_CASES = { skip: !existsSync(FIELD_CASES) && "../shared/field-cases is absent" };

export interface RecordedChain {
  genesis: object;
  spec: object;
  blocks: { slot: number; root: string; version: string; header: object; data: { signature: string } }[];
}

export function fieldCase<Case>(name: string): Case {
  return JSON.parse(String(gunzipSync(readFileSync(join(FIELD_CASES, `${name}.json.gz`)))));
}

/** The last block is both head and finalized. `replies` are by a part of their path. */
export function serveRecordedChain(chain: RecordedChain, replies: Record<string, unknown>): Promise<RunningProxy> {
  const routes = Object.entries({ "/genesis": { data: chain.genesis }, "/spec": { data: chain.spec }, ...replies });
  return serve((request) => {
    const route = routes.find(([part]) => request.path.includes(part));
    if (route) return jsonReply(200, route[1]);
    const { resource, id } = subjectOf(request);
    const isTip = id === "head" || id === "finalized";
    const block = chain.blocks.findLast(({ slot, root }) => isTip || id === String(slot) || id === root);
    if (!block) return NOT_FOUND;
    const { version, root, header, data } = block;
    const asHeader = { root, canonical: true, header: { message: header, signature: data.signature } };
    return jsonReply(200, { version, data: resource === "headers" ? asHeader : data });
  });
}
