// What the two database servers have in common: their shape, their account, and their life from start to close.

import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { freePort } from "../free-port.ts";

export const HOST = "127.0.0.1";
export const USER = "chainkeep";
export const PASSWORD = "loopback-only";

export interface DatabaseOptions {
  /** Where the data lives, and stays. By default a temporary directory, which `close` removes. */
  directory?: string;
  /** By default a free one. */
  port?: number;
}

/** Await each change before the next. */
export interface Database {
  /** What chainkeep's `--store` takes. */
  readonly url: string;
  /** A crash: the server gets no chance to save or answer anything. */
  kill(): Promise<void>;
  /** Comes back on the same port and data, after a crash of its own if the server still runs. */
  restart(): Promise<void>;
  close(): Promise<void>;
}

export interface RunningServer {
  kill(): Promise<void>;
  stop(): Promise<void>;
}

interface Recipe {
  scheme: string;
  database: string;
  launch(directory: string, port: number): Promise<RunningServer>;
}

export async function startDatabase({ scheme, database, launch }: Recipe, options: DatabaseOptions): Promise<Database> {
  const port = options.port ?? (await freePort());
  const directory = resolve(options.directory ?? (await mkdtemp(join(tmpdir(), `chainkeep-${scheme}-`))));
  await mkdir(directory, { recursive: true });
  const removeIfTemporary = async (): Promise<void> => {
    if (options.directory === undefined) await rm(directory, { recursive: true, force: true });
  };

  let server = await launch(directory, port).catch(async (error: unknown) => {
    await removeIfTemporary();
    throw error;
  });
  return {
    url: `${scheme}://${USER}:${PASSWORD}@${HOST}:${port}/${database}`,
    kill: () => server.kill(),
    async restart() {
      await server.kill();
      server = await launch(directory, port);
    },
    async close() {
      await server.stop();
      await removeIfTemporary();
    },
  };
}
