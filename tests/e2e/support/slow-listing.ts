// A reader of Parquet whose listing of a folder takes many system calls, as that of a large table does.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { afterTest } from "./cleanup.ts";

/** Each call of getdents64 has room for two names. It lists from when it is told the folder. */
const READER = `
import ctypes, json, os, struct, sys, time
import pyarrow.parquet as pq
getdents64, buffer = ctypes.CDLL(None).getdents64, ctypes.create_string_buffer(128)

def names_in(folder):
    descriptor = os.open(folder, os.O_RDONLY)
    while (size := getdents64(descriptor, buffer, len(buffer))) > 0:
        entries = buffer.raw[:size]
        while entries:
            yield entries[19:].split(b"\\0")[0].decode()
            entries = entries[struct.unpack_from("H", entries, 16)[0]:]
        time.sleep(float(sys.argv[1]))
    os.close(descriptor)

for line in sys.stdin:
    folder, column = json.loads(line)
    files = [os.path.join(folder, name) for name in names_in(folder) if name.endswith(".parquet")]
    try:
        values = [value for file in files for value in pq.ParquetFile(open(file, "rb")).read([column])[0].to_pylist()]
    except FileNotFoundError:
        values = None
    print(json.dumps(values), flush=True)`;

/** Gives a function that reads one column of a table's folder, or null if a file that it listed was gone. */
export function startSlowReader(pauseSeconds: number): (folder: string, column: string) => Promise<number[] | null> {
  const python = spawn("python", ["-c", READER, String(pauseSeconds)], { stdio: ["pipe", "pipe", "inherit"] });
  afterTest(() => python.kill());
  const lines = createInterface(python.stdout)[Symbol.asyncIterator]();
  return async (folder, column) => {
    python.stdin.write(`${JSON.stringify([folder, column])}\n`);
    return JSON.parse((await lines.next()).value);
  };
}
