// The made-up chain as `.ere` files under mainnet's name. A few bodies repeat under new, linked headers.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { BLOCKS_PER_ERA, type BlockParts, ereFile } from "../../tools/era/execution-files.ts";
import { cached } from "../cache.ts";
import { rlpBytes, rlpList } from "./encoding.ts";
import { encodeReceipts, FIRST_BLOCK, type Header, sealBlock, summaryOf } from "./execution-block.ts";
import { makeTransactions } from "./transactions.ts";

export const FIRST_FILED_BLOCK = BLOCKS_PER_ERA * Math.ceil(FIRST_BLOCK / BLOCKS_PER_ERA);

/** More than a chunk has, so that none repeats within a Parquet file. */
const BODIES = 101;

export interface FileShape {
  files: number;
  blocksPerFile: number;
  transactionsPerBlock: number;
}

function* blocksOf(transactionsPerBlock: number): Generator<BlockParts, never> {
  const bodies = Array.from({ length: BODIES }, (_, index) => {
    const transactions = makeTransactions(index, transactionsPerBlock);
    return {
      summary: summaryOf(transactions),
      transactionList: rlpList(transactions.map(({ encoded }) => rlpBytes(encoded))),
      receiptList: Buffer.from(rlpList(encodeReceipts(transactions).map(rlpBytes)), "hex"),
    };
  });
  let [position, parent]: [number, Header?] = [FIRST_FILED_BLOCK - FIRST_BLOCK];
  for (;;) {
    for (const { summary, transactionList, receiptList } of bodies) {
      const { header, encoded, withdrawals } = sealBlock(summary, position++, parent);
      parent = header;
      const body = rlpList([transactionList, rlpList([]), rlpList(withdrawals)]);
      yield { header: Buffer.from(encoded, "hex"), body: Buffer.from(body, "hex"), receiptList };
    }
  }
}

/** Gives their folder. */
export function ereFiles({ files, blocksPerFile, transactionsPerBlock }: FileShape): Promise<string> {
  return cached(`ere-${files}-files-${blocksPerFile}-blocks-${transactionsPerBlock}-transactions`, async (folder) => {
    const chain = blocksOf(transactionsPerBlock);
    for (let written = 0; written < files; written++) {
      const blocks = Array.from({ length: blocksPerFile }, () => chain.next().value);
      const { name, bytes } = ereFile("mainnet", blocks);
      writeFileSync(join(folder, name), bytes);
    }
  });
}
