// A TCP relay before a database, which lets a test act at a chosen point of a commit.

import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { HOST } from "../../../tools/databases/database.ts";
import { afterTest } from "./cleanup.ts";
import { reachedBy } from "./stores.ts";

/** How the steps of a commit look on the wire. */
export const STEPS = {
  postgres: { rows: /COPY \S+\W(?:raw_)?blocks\W/, commit: /COMMIT\0/ },
  clickhouse: { rows: /^POST \S*INSERT\S*blocks\S*ArrowStream/, commit: /^POST \S*INSERT\S*ledger/ },
};

/** Sees what a client has just sent. On "lose the reply" the server does the work, and the client never hears of it. */
export type Watcher = (sent: string) => "lose the reply" | undefined;

/** Gives `store` as it is reached through the relay. */
export async function relayTo(store: string, watch: Watcher): Promise<string> {
  const { hostname, port } = new URL(store);
  const clients = new Set<Socket>();
  const relay = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: hostname, port: Number(port), noDelay: true });
    let losing = false;
    client.on("data", (bytes) => {
      server.write(bytes);
      losing ||= watch(bytes.toString("latin1")) === "lose the reply";
    });
    server.on("data", (bytes) => (losing ? client.destroy() : client.write(bytes)));
    client.on("error", () => client.destroy()).on("close", () => server.destroy());
    server.on("error", () => server.destroy()).on("close", () => client.end());
    clients.add(client);
  });
  await once(relay.listen(0, HOST), "listening");
  afterTest(() => {
    relay.close();
    for (const client of clients) client.destroy();
  });
  return reachedBy(store, { port: String((relay.address() as AddressInfo).port) });
}
