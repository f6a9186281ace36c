// An S3 server for the tests: SeaweedFS from PATH, with every listener on loopback and its telemetry off.

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HOST } from "./databases/database.ts";
import { spawnServer } from "./databases/server-process.ts";
import { freePort } from "./free-port.ts";

const ACCESS_KEY = "LOOPBACKACCESSKEY";
const SECRET_KEY = "loopback-only/secret+key";

/** Each has a port for HTTP and one for gRPC. */
const PARTS = ["master", "volume", "filer", "s3"];

export interface S3Server {
  readonly url: string;
  /** All that an AWS SDK needs, so that it asks nothing of any other address. */
  readonly env: Record<string, string>;
  close(): Promise<void>;
}

export async function startSeaweedFs(): Promise<S3Server> {
  const directory = await mkdtemp(join(tmpdir(), "chainkeep-s3-"));
  const credentials = [{ accessKey: ACCESS_KEY, secretKey: SECRET_KEY }];
  const identities = [{ name: "chainkeep", credentials, actions: ["Admin", "Read", "Write", "List"] }];
  await writeFile(join(directory, "s3.json"), JSON.stringify({ identities }));

  const names = PARTS.flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const ports = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await freePort()] as const)));
  const settings = {
    ...ports,
    // By default it listens on the machine's own address.
    ip: HOST,
    "ip.bind": HOST,
    "s3.ip.bind": HOST,
    "s3.port.iceberg": 0,
    "master.telemetry": false,
    "master.peers": "none",
    "master.volumeSizeLimitMB": 1024,
    "volume.max": 16,
    "volume.minFreeSpace": 0,
    dir: directory,
    "filer.localSocket": "filer.sock",
    "s3.localSocket": "s3.sock",
    s3: true,
    "s3.config": "s3.json",
  };
  // No flag moves these.
  const sockets = PARTS.map((part) => `/tmp/seaweedfs-${part}-grpc-${ports[`${part}.port.grpc`]}.sock`);
  async function remove(): Promise<void> {
    for (const path of [directory, ...sockets]) await rm(path, { recursive: true, force: true });
  }
  const server = await spawnServer({
    cwd: directory,
    env: { PATH: process.env.PATH, HOME: directory, TMPDIR: directory },
    command: [
      "weed",
      "-logtostderr",
      "server",
      ...Object.entries(settings).map(([name, value]) => `-${name}=${value}`),
    ],
    readyLine: "Start Seaweed S3 API Server",
    stopSignal: "SIGKILL",
  }).catch(async (error: unknown) => {
    await remove();
    throw error;
  });

  const url = `http://${HOST}:${ports["s3.port"]}`;
  return {
    url,
    env: {
      AWS_ACCESS_KEY_ID: ACCESS_KEY,
      AWS_SECRET_ACCESS_KEY: SECRET_KEY,
      AWS_REGION: "us-east-1",
      AWS_ENDPOINT_URL: url,
      AWS_EC2_METADATA_DISABLED: "true",
    },
    close: () => server.stop().then(remove),
  };
}
