// A loopback port for a server that cannot pick its own, or must come back on the same one.

import { randomInt } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";

const FIRST_UNPRIVILEGED = 1024;

/** Below the range from which the system picks, so that nobody is given it while it lies unused. */
export async function freePort(): Promise<number> {
  const firstPicked = Number.parseInt(readFileSync("/proc/sys/net/ipv4/ip_local_port_range", "utf8"), 10);
  for (;;) {
    const wanted = firstPicked > 2 * FIRST_UNPRIVILEGED ? randomInt(firstPicked >> 1, firstPicked) : 0;
    const probe = createServer().listen(wanted, "127.0.0.1");
    try {
      await once(probe, "listening");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") continue;
      throw error;
    }
    const { port } = probe.address() as { port: number };
    await once(probe.close(), "close");
    return port;
  }
}
