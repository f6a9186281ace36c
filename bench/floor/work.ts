// Counts, from a node's replies, the work that checking one block cannot avoid.

import { type Node, zeroNode } from "@chainsafe/persistent-merkle-tree";
import { ssz } from "@lodestar/types";
import { quantity } from "../chain/encoding.ts";
import { callRpc, fetchBeaconBlock } from "../nodes/client.ts";
import type { Range } from "../nodes/node.ts";
import type { Kernel } from "./kernels.ts";

export type Work = Partial<Record<Kernel, number>>;

export interface BlockWork {
  /** Its largest reply. */
  reply: string;
  always: Work;
  /** What recovering senders and keeping the replies add, apart from compression. */
  senders: Work;
  raw: Work;
}

const HASH_BYTES = 32;
const ADDRESS_BYTES = 20;
const SIGNATURE_BYTES = 65;
const SIGNED_FIELDS = `nonce gas maxFeePerGas maxPriorityFeePerGas maxFeePerBlobGas to value input accessList
  blobVersionedHashes authorizationList v r s`.split(/\s+/);
const ZERO_NODES = new Set(Array.from({ length: 64 }, (_, height) => zeroNode(height)));

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** The bytes that all the hex strings in a JSON value stand for. */
function hexBytes(value: unknown): number {
  if (typeof value === "string") return value.startsWith("0x") ? Math.ceil(value.length / 2) - 1 : 0;
  return value && typeof value === "object" ? sum(Object.values(value).map(hexBytes)) : 0;
}

/** The roots of empty subtrees are known beforehand. */
function hashedNodes(node: Node): number {
  return node.isLeaf() || ZERO_NODES.has(node) ? 0 : 1 + hashedNodes(node.left) + hashedNodes(node.right);
}

async function beaconWork(url: string, slot: number): Promise<BlockWork | undefined> {
  const reply = await fetchBeaconBlock(url, slot);
  if (!reply) return undefined;
  const { message } = JSON.parse(reply).data;
  const transactions: string[] = message.body.execution_payload.transactions;
  const { BeaconBlock } = ssz.electra;
  return {
    reply,
    always: {
      json_parse: reply.length,
      hex_decode: hexBytes(message),
      hex_encode: transactions.length * HASH_BYTES,
      keccak_bytes: hexBytes(transactions),
      sha256_node: hashedNodes(BeaconBlock.value_toTree(BeaconBlock.fromJson(message))),
    },
    // The kernel ends with the address, so only the hash that was signed comes on top.
    senders: {
      recover_sender: transactions.length,
      keccak_bytes: hexBytes(transactions) - transactions.length * SIGNATURE_BYTES,
      hex_encode: transactions.length * ADDRESS_BYTES,
    },
    raw: { checksum: reply.length },
  };
}

interface Receipt {
  logsBloom: string;
  logs: { address: string; topics: string[]; data: string }[];
}

async function executionWork(url: string, number: number): Promise<BlockWork> {
  const blockReply = await callRpc(url, "eth_getBlockByNumber", quantity(number), true);
  const reply = await callRpc(url, "eth_getBlockReceipts", quantity(number));
  const transactions: Record<string, unknown>[] = JSON.parse(blockReply).result.transactions;
  const receipts: Receipt[] = JSON.parse(reply).result;
  const transactionBytes = hexBytes(transactions.map((it) => SIGNED_FIELDS.map((field) => it[field])));
  const receiptBytes = hexBytes(
    receipts.map((it) => [it.logsBloom, it.logs.map((l) => [l.address, l.topics, l.data])]),
  );
  return {
    reply,
    always: {
      json_parse: blockReply.length + reply.length,
      hex_decode: transactionBytes + receiptBytes,
      // A transaction is hashed alone and as a leaf, and each leaf's hash again in a branch. RLP's prefixes are left out.
      keccak_bytes: 2 * transactionBytes + receiptBytes + 2 * transactions.length * HASH_BYTES,
    },
    senders: {},
    raw: { checksum: blockReply.length + reply.length },
  };
}

/** The work of each block in the range. */
export async function countWork({ layer, url, start, length }: Range): Promise<BlockWork[]> {
  const blocks: BlockWork[] = [];
  for (let position = start; position < start + length; position++) {
    const work = await (layer === "consensus" ? beaconWork : executionWork)(url, position);
    if (work) blocks.push(work);
  }
  return blocks;
}
