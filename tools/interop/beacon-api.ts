// Plain JSON requests to a beacon node. It imports no Lodestar, whose preset depends on what the node says.

export class BeaconApi {
  readonly url: URL;

  constructor(url: URL) {
    this.url = url;
  }

  /** The `data` of the reply, or undefined for a 404. */
  async find<Data>(path: string): Promise<Data | undefined> {
    const { origin, pathname, search, username, password } = this.url;
    const headers = new Headers({ accept: "application/json" });
    // `fetch` refuses a URL that holds an account.
    const account = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
    if (username || password) headers.set("authorization", `Basic ${account}`);
    const reply = await fetch(origin + pathname.replace(/\/$/, "") + path + search, { headers });
    const body = await reply.text();
    if (reply.status === 404) return undefined;
    if (!reply.ok) throw new Error(`HTTP ${reply.status} for ${path}: ${body}`);
    return JSON.parse(body).data;
  }

  async get<Data>(path: string): Promise<Data> {
    const data = await this.find<Data>(path);
    if (data === undefined) throw new Error(`HTTP 404 for ${path}`);
    return data;
  }

  async slotOf(block: "head" | "finalized"): Promise<number> {
    const { header } = await this.get<{ header: { message: { slot: string } } }>(`/eth/v1/beacon/headers/${block}`);
    return Number(header.message.slot);
  }
}
