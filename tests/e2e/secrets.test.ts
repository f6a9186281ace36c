// Nodes' keys and databases' passwords stay out of all that any verb prints, serves or stores.

import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonReply, type ProxyRequest, type Rule } from "../../tools/devnet/proxy.ts";
import { send } from "./support/api/server.ts";
import { runChainkeep } from "./support/chainkeep.ts";
import { type Flags, fetchArguments } from "./support/commands.ts";
import { eventually } from "./support/follow-waiting.ts";
import { startWorkload } from "./support/operating/workload.ts";
import { FOUR_CHUNKS, readContent } from "./support/repair/testbed.ts";
import { block, idsOf } from "./support/rules.ts";
import { BASIC_CREDENTIALS, KEY } from "./support/secrets.ts";
import { proxyTo } from "./support/servers.ts";
import { keepDevnet } from "./support/staking/nodes.ts";
import { startStores } from "./support/store-servers.ts";
import { kindOf, SCHEMAS, type StoreKind } from "./support/stores.ts";

const [devnet, { stores }] = await Promise.all([keepDevnet({ joined: true, headSlot: 75 }), startStores()]);

const API_KEY = "an0ther-s3cr3t-key";
const ECHO = "no quota for";

const PLACES: Record<StoreKind, [place: string, withKey: (url: string) => string]> = {
  parquet: ["query", (url) => `${url}?token=${KEY}`],
  postgres: ["user part", (url) => url.replace("//", `//user:${KEY}@`)],
  clickhouse: ["path", (url) => `${url}/v2/${KEY}`],
};

/** The tables that hold a cause, a worker's name or a setting. */
const BOOKKEEPING = SCHEMAS.flatMap((schema) =>
  ["load_state_chunks", "transformer_progress", "coverage", "store_info", "changes"].map(
    (table) => `${schema}.${table}`,
  ),
);

const ofSlot50 = block(idsOf(devnet.chain.bySlot(50) ?? assert.fail("the devnet missed slot 50")));
const isRefused = (request: ProxyRequest) =>
  ofSlot50(request) || request.path.includes("/rewards/") || /"0x(9|1e)",true/.test(String(request.body));

function echo({ path, headers, body }: ProxyRequest) {
  const message = `${ECHO} http://user:${KEY}@${headers.host}${path} (${headers.authorization})`;
  if (body.length === 0)
    return jsonReply(403, { code: 403, message: headers.authorization ? message : `${ECHO} ${path}` });
  const error = { code: -32000, message: headers.authorization ? message : `${ECHO} ${path}` };
  const refuse = ({ id }: { id: number }) => ({ jsonrpc: "2.0", id, error });
  const asked = JSON.parse(String(body));
  return jsonReply(200, Array.isArray(asked) ? asked.map(refuse) : refuse(asked));
}

const echoing: Rule = (request, forward) => {
  if (isRefused(request)) return echo(request);
  const path = request.path
    .replace(`/v2/${KEY}`, "")
    .replace(/(token|apiKey)=[^&]*&?/g, "")
    .replace(/[?&]$/, "");
  return forward(path || "/");
};

for (const { kind, newStore } of stores) {
  const [place, withKey] = PLACES[kind];
  test(`${kind}, with keys in the ${place} of both nodes' URLs, which echo them`, async () => {
    const store = newStore();
    const password = kindOf(store) === "parquet" ? [] : [new URL(store).password];
    const secrets = [KEY, API_KEY, BASIC_CREDENTIALS, ...password];
    const nodes = await Promise.all([devnet.url, String(devnet.rpc)].map((url) => proxyTo({ url }, echoing)));
    const [beacon = "", rpc = ""] = nodes.map(({ url }) => withKey(url));
    const env = { BEACON_NODE_URL: beacon, ETH_RPC_URL: rpc, BEACON_API_KEY: API_KEY, LOG_LEVEL: "debug" };

    /** `sign` shows that the text is one in which a secret could have been. */
    function assertDiscreet(what: string, text: string, sign: string): void {
      assert.ok(text.includes(sign), `${what} lacks "${sign}":\n${text}`);
      const leaks = text.split("\n").filter((line) => secrets.some((secret) => line.includes(secret)));
      assert.deepEqual(leaks, [], what);
    }
    const commandOf = (verb: string, flags: Flags) => [
      ...verb.split(" "),
      ...fetchArguments([], { loaders: undefined, ...flags, store }),
    ];
    async function assertRunsDiscreetly(verb: string, flags: Flags, sign = ECHO): Promise<void> {
      const { stdout, stderr } = await runChainkeep(commandOf(verb, flags), { env });
      assertDiscreet(verb, stdout + stderr, sign);
    }

    await assertRunsDiscreetly("sync", { ...FOUR_CHUNKS, loaders: "blocks" });
    for (const { requests } of nodes) {
      assert.ok(requests.every(({ path, headers }) => path.includes(KEY) || headers.authorization));
    }
    await assertRunsDiscreetly("maintain fix", { "json-logs": "true" });
    await assertRunsDiscreetly("doctor", {});
    await assertRunsDiscreetly("status", {}, "chainkeep maintain fix");
    await assertRunsDiscreetly("maintain check", { json: true }, "chainkeep maintain fix");
    await assertRunsDiscreetly("verify", {}, "are sound");
    assertDiscreet("a table", JSON.stringify(await readContent(store, BOOKKEEPING)), ECHO);

    const following = { "start-slot": 48, "start-block": 8, loaders: "blocks", "metrics-port": 0 };
    await using follower = startWorkload(commandOf("sync --follow", following), { env });
    await eventually(() => assert.match(follower.log(), new RegExp(ECHO)));
    const url = await follower.address();
    for (const [route, sign] of Object.entries({ metrics: "api_requests_total", health: "", ready: "" })) {
      assertDiscreet(route, String((await send({ url }, `/${route}`)).bytes), sign);
    }
    await follower.stop();
    assertDiscreet("the follower's log", follower.log(), ECHO);
  });
}
