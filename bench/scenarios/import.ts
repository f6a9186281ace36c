// Whether an import uses a second core, and whether its memory grows with the number of files.

import { availableParallelism } from "node:os";
import { ereFiles, FIRST_FILED_BLOCK, type FileShape } from "../chain/ere-files.ts";
import { importFiles } from "../contenders/chainkeep.ts";
import { type Contender, race } from "../race.ts";
import { atLeast, atMost, type Scenario } from "./scenario.ts";

const FACTOR = 10;
/** Ten whole files of mainnet's blocks would be 8 GB, so those for memory have small blocks. */
const TRANSACTIONS = { large: 180, small: 2 };

async function importOf(shape: FileShape, cores?: number): Promise<Contender> {
  const length = shape.files * shape.blocksPerFile;
  const range = { layer: "execution", url: "", start: FIRST_FILED_BLOCK, length } as const;
  return importFiles(range, await ereFiles(shape), [], cores);
}

export const importing: Scenario = async (_, options) => {
  const large = { files: 1, blocksPerFile: options.importBlocks, transactionsPerBlock: TRANSACTIONS.large };
  const small = { blocksPerFile: options.fileBlocks, transactionsPerBlock: TRANSACTIONS.small };
  const results = await race(
    {
      one: await importOf(large, 1),
      two: availableParallelism() > 1 ? await importOf(large, 2) : undefined,
      few: { ...(await importOf({ ...small, files: 1 })), name: "`import` of 1 file", slow: true },
      many: { ...(await importOf({ ...small, files: FACTOR })), name: `\`import\` of ${FACTOR} files`, slow: true },
    },
    options,
  );
  const { one, two, few, many } = results;
  return {
    results: [],
    imports: Object.values(results).filter((result) => result !== undefined),
    targets: [
      {
        work: "An import, 2 cores against 1",
        aim: "1.8 times",
        ratios: two ? [atLeast(1.8, one.wallSeconds / two.wallSeconds, "times the blocks/s")] : [],
      },
      {
        work: "An import of ten times the files",
        aim: "the same memory, within 10%",
        ratios: [atMost(1.1, many.peakMiB / few.peakMiB, "times the memory")],
      },
    ],
    notes: [
      `The made-up files have ${TRANSACTIONS.large} transactions a block for cores, and ${TRANSACTIONS.small} for memory.`,
    ],
  };
};
