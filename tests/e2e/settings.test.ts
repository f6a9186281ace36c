// Where settings come from, and that the keys among them go to the node and nowhere else.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { SHORT_HEAD_SLOT } from "../../tools/devnet/devnet.ts";
import { jsonReply, type ProxyRequest, type Reply } from "../../tools/devnet/proxy.ts";
import { runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import { assertFailed, assertRefused, BAD_USAGE, fetchArguments } from "./support/commands.ts";
import { block, when } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { BASIC_CREDENTIALS, KEY } from "./support/secrets.ts";
import { proxyTo } from "./support/servers.ts";
import { tableNames } from "./support/store-files.ts";
import { readTables } from "./support/tables.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet, assertHolds } = await startTestbed({ headSlot: SHORT_HEAD_SLOT });

describe("with a .env file", () => {
  const layers = [
    { situation: "its values apply", env: {}, flags: [], end: 2 },
    { situation: "the environment beats it", env: { END_SLOT: "3" }, flags: [], end: 3 },
    { situation: "a flag beats both", env: { END_SLOT: "3" }, flags: ["--end-slot", "4"], end: 4 },
  ];
  for (const { situation, env, flags, end } of layers) {
    test(situation, async () => {
      const cwd = scratchDirectory();
      writeFileSync(
        join(cwd, ".env"),
        `# The devnet\nBEACON_NODE_URL="${devnet.url}"\nEND_SLOT=2\nENABLED_LOADERS=blocks\n`,
      );
      await runSuccessfully(["sync", ...flags], { cwd, env });
      await assertHolds(join(cwd, "parquet_data"), [0, end]);
    });
  }

  test("a value takes in variables of the environment and of earlier lines", async () => {
    const cwd = scratchDirectory();
    const { hostname, port } = new URL(devnet.url);
    writeFileSync(join(cwd, ".env"), `HOST=${hostname}\nBEACON_NODE_URL=http://\${HOST}:\${PORT}\n`);
    await runSuccessfully(["sync", "--loaders", "blocks", "--end-slot", "2"], { cwd, env: { PORT: port } });
    await assertHolds(join(cwd, "parquet_data"), [0, 2]);
  });
});

const KEY_PLACES: Record<string, { url: (base: string) => string; env?: Record<string, string> }> = {
  "a URL's user part": { url: (base) => base.replace("//", `//user:${KEY}@`) },
  "a URL's path": { url: (base) => `${base}/${KEY}` },
  "a URL's query": { url: (base) => `${base}?token=${KEY}` },
  BEACON_API_KEY: { url: (base) => base, env: { BEACON_API_KEY: KEY } },
};

/** The key as the node received it. */
function keyIn({ path, headers }: ProxyRequest): string | undefined {
  return [KEY, BASIC_CREDENTIALS].find((spelling) => `${path} ${headers.authorization}`.includes(spelling));
}

const ECHOES: Record<string, { reply: (request: ProxyRequest) => Reply; cause: RegExp }> = {
  "in an error": {
    reply: (request) => jsonReply(401, { message: `${KEY} has expired`, received: keyIn(request) }),
    cause: /slot 10 .*HTTP 401 .*has expired/,
  },
  "in place of a value": {
    reply: () => jsonReply(200, { data: { message: { slot: KEY } } }),
    cause: /slot 10 .*slot/,
  },
};

for (const [place, { url, env }] of Object.entries(KEY_PLACES)) {
  for (const [echo, { reply, cause }] of Object.entries(ECHOES)) {
    test(`a key in ${place} reaches the node and no log or table, though the node echoes it ${echo}`, async () => {
      const node = await proxyTo(
        devnet,
        when(block([10]), reply, ({ path }, forward) => forward(path.replace(`/${KEY}`, "").replace(/\?.*/, ""))),
      );
      const store = scratchDirectory();
      const flags = { store, "chunk-size": 8, "log-level": "debug" };
      const result = await runChainkeep(["sync", ...fetchArguments({ url: url(node.url) }, flags)], { env });
      assertFailed(result, cause);
      assert.ok(node.requests.every(keyIn));

      const values = Object.values(await readTables(store, tableNames(store))).flatMap((rows) =>
        rows.flatMap(Object.values),
      );
      const leaks = [result.stdout, result.stderr, ...values.map(String)].filter(
        (text) => text.includes(KEY) || text.includes(BASIC_CREDENTIALS),
      );
      assert.deepEqual(leaks, []);
    });
  }
}

test("a URL that is given without its flag is refused without its key", async () => {
  const result = await runChainkeep(["sync", `${devnet.url}/${KEY}`]);
  assertRefused(result, new RegExp(devnet.url), BAD_USAGE);
  assert.ok(!result.stderr.includes(KEY), result.stderr);
});
