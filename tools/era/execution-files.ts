// Writes `.era1` and `.ere` files, by eth-clients/e2store-format-specs.

import { ByteVectorType, ContainerType, ListCompositeType, UintBigintType } from "@chainsafe/ssz";
import { type Input, type NestedUint8Array, RLP } from "@ethereumjs/rlp";
import { bytesToBigInt, type Hex, keccak256 } from "viem";
import { type EntryType, EntryWriter, type EraFile, fileName, framed } from "./e2store.ts";

/** Each part is RLP. `rlpOf` in ../devnet/rlp-blocks.ts gives one. */
export interface BlockParts {
  header: Hex | Uint8Array;
  /** The list of transactions, uncles and, from Shanghai, withdrawals. */
  body: Hex | Uint8Array;
  /** One list, in which a typed receipt is a string. */
  receiptList: Hex | Uint8Array;
}

export interface EreOptions {
  /** False gives the `noreceipts` profile. */
  receipts?: boolean;
  /** One for each block. By default the file has the `noproofs` profile. */
  proofs?: readonly Uint8Array[];
}

export const BLOCKS_PER_ERA = 8192;

const Uint256 = new UintBigintType(32);
const Accumulator = new ListCompositeType(
  new ContainerType({ hash: new ByteVectorType(32), totalDifficulty: Uint256 }),
  BLOCKS_PER_ERA,
);

const HEADER_FIELDS = { difficulty: 7, number: 8 };

const bytesOf = (rlp: Hex | Uint8Array): Uint8Array =>
  typeof rlp === "string" ? Buffer.from(rlp.slice(2), "hex") : rlp;

/** Total difficulties count from the file's first block, so they are true only of a file that starts at genesis. */
function describe(blocks: readonly BlockParts[]) {
  let totalDifficulty = 0n;
  const records = blocks.map(({ header }) => {
    const fields = RLP.decode(bytesOf(header)) as Uint8Array[];
    const quantity = (position: number): bigint => bytesToBigInt(Uint8Array.of(0, ...(fields[position] ?? [])));
    const difficulty = quantity(HEADER_FIELDS.difficulty);
    totalDifficulty += difficulty;
    const number = Number(quantity(HEADER_FIELDS.number));
    return { hash: keccak256(header, "bytes"), number, difficulty, totalDifficulty };
  });
  const [first, last] = [records[0], records.at(-1)];
  if (!first || !last || records.length > BLOCKS_PER_ERA) throw new RangeError("a file holds 1 to 8192 blocks");
  return { records, start: first.number, era: Math.floor(first.number / BLOCKS_PER_ERA), lastHash: last.hash };
}

/** Of consecutive blocks. */
export function era1File(network: string, blocks: readonly BlockParts[]): EraFile {
  const { records, start, era } = describe(blocks);
  const file = new EntryWriter();
  file.add("version");
  const offsets = blocks.map(({ header, body, receiptList }, index) => {
    const offset = file.add("header", framed(bytesOf(header)));
    file.add("body", framed(bytesOf(body)));
    file.add("receipts", framed(bytesOf(receiptList)));
    file.add("totalDifficulty", Uint256.serialize(records[index]?.totalDifficulty ?? 0n));
    return offset;
  });
  const root = Accumulator.hashTreeRoot(records);
  file.add("accumulator", root);
  file.addIndex("blockIndex", start, offsets, [blocks.length]);
  return { name: fileName(network, era, root, ".era1"), bytes: file.bytes() };
}

/** A slim receipt starts with its type, and has no bloom. */
function slimReceipts({ receiptList }: BlockParts): Uint8Array {
  const slim = (receipt: Uint8Array | NestedUint8Array): Input => {
    const [type, fields] = Array.isArray(receipt) ? [0, receipt] : [receipt[0], RLP.decode(receipt.subarray(1))];
    const [outcome, cumulativeGas, _bloom, logs] = fields;
    return [type, outcome, cumulativeGas, logs];
  };
  return RLP.encode((RLP.decode(bytesOf(receiptList)) as NestedUint8Array).map(slim));
}

/** Of consecutive blocks. Only a file that starts before the merge has total difficulties and an accumulator. */
export function ereFile(network: string, blocks: readonly BlockParts[], options: EreOptions = {}): EraFile {
  const { receipts = true, proofs } = options;
  const { records, start, era, lastHash } = describe(blocks);
  const mined = records.filter(({ difficulty }) => difficulty > 0n);
  const file = new EntryWriter();
  const addAll = (type: EntryType, entries: readonly Uint8Array[]): number[] =>
    entries.map((data) => file.add(type, type === "totalDifficulty" ? data : framed(data)));
  const difficulties = mined.length > 0 ? records.map(({ totalDifficulty }) => Uint256.serialize(totalDifficulty)) : [];

  file.add("version");
  const headerOffsets = addAll(
    "header",
    blocks.map(({ header }) => bytesOf(header)),
  );
  const bodyOffsets = addAll(
    "body",
    blocks.map(({ body }) => bytesOf(body)),
  );
  const receiptOffsets = addAll("slimReceipts", receipts ? blocks.map(slimReceipts) : []);
  const proofOffsets = addAll("proof", proofs ?? []);
  const difficultyOffsets = addAll("totalDifficulty", difficulties);
  if (mined.length > 0) file.add("accumulator", Accumulator.hashTreeRoot(mined));

  const indexed = [headerOffsets, bodyOffsets, receiptOffsets, difficultyOffsets, proofOffsets];
  const components = indexed.filter(({ length }) => length > 0);
  const offsets = blocks.flatMap((_, index) => components.map((component) => component[index]));
  file.addIndex("componentIndex", start, offsets, [components.length, blocks.length]);
  const profile = `${proofs ? "" : "-noproofs"}${receipts ? "" : "-noreceipts"}`;
  return { name: fileName(network, era, lastHash, `${profile}.ere`), bytes: file.bytes() };
}
