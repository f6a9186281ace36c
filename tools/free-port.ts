// A loopback port for a server that cannot pick its own, or must come back on the same one.

import { randomInt } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, createServer, type ListenOptions, type Server } from "node:net";

const FIRST_UNPRIVILEGED = 1024;

async function listenUnlessTaken(address: ListenOptions): Promise<Server | undefined> {
  const server = createServer().listen(address);
  try {
    await once(server, "listening");
    return server;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return undefined;
    throw error;
  }
}

/** An abstract socket is a lock among processes that leaves no file, and ends with its holder. */
async function reserve(port: number): Promise<boolean> {
  const lock = await listenUnlessTaken({ path: `\0chainkeep-port-${port}` });
  lock?.unref();
  return lock !== undefined;
}

/**
 * Nobody else is given the port while it lies unused. It is below the range from which the system picks, and other
 * callers pass it over until this process ends.
 */
export async function freePort(): Promise<number> {
  const firstPicked = Number.parseInt(readFileSync("/proc/sys/net/ipv4/ip_local_port_range", "utf8"), 10);
  for (;;) {
    const wanted = firstPicked > 2 * FIRST_UNPRIVILEGED ? randomInt(firstPicked >> 1, firstPicked) : 0;
    const probe = await listenUnlessTaken({ host: "127.0.0.1", port: wanted });
    if (!probe) continue;
    const { port } = probe.address() as AddressInfo;
    await once(probe.close(), "close");
    if (await reserve(port)) return port;
  }
}
