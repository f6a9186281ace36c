// A bucket on SeaweedFS for one test file, which pyarrow makes and copies.

import assert from "node:assert/strict";
import { after } from "node:test";
import { startSeaweedFs } from "../../../../tools/seaweedfs.ts";
import { runProgram } from "../program.ts";
import { scratchDirectory } from "../scratch.ts";

export const BUCKET = "lakes";

const CLIENT = `
import os, sys, pyarrow.fs as fs
s3 = fs.S3FileSystem(endpoint_override=os.environ["AWS_ENDPOINT_URL"], allow_bucket_creation=True)
`;

export async function startBucket() {
  const server = await startSeaweedFs();
  after(() => server.close());
  async function run(statement: string, ...args: string[]): Promise<void> {
    const { code, stderr } = await runProgram("python3", ["-c", CLIENT + statement, ...args], server.env);
    assert.equal(code, 0, stderr);
  }
  await run("s3.create_dir(sys.argv[1])", BUCKET);
  return {
    ...server,
    /** Gives a new folder with all that is under `prefix`. */
    async copy(prefix: string): Promise<string> {
      const folder = scratchDirectory();
      await run("fs.copy_files(sys.argv[1], sys.argv[2], source_filesystem=s3)", `${BUCKET}/${prefix}`, folder);
      return folder;
    },
  };
}
