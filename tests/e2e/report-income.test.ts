// The statement, against the state transition and anvil's receipts.

import "../../tools/devnet/preset.ts";

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { formatEther, formatGwei, parseGwei } from "viem";
import { jsonReply } from "../../tools/devnet/proxy.ts";
import { dateOf, during, slotsOfDay } from "./support/books/calendar.ts";
import { syncBooks } from "./support/books/checks.ts";
import { type Account, expectedBooks, type Figure } from "./support/books/oracle.ts";
import { DAYS, expectedPayments, keepPaidChain } from "./support/books/paid-chain.ts";
import { type RunResult, runChainkeep, runSuccessfully } from "./support/chainkeep.ts";
import { assertRefused, BAD_USAGE, FAILURE, slotsIn } from "./support/commands.ts";
import { syncRpc, withinBlocks } from "./support/execution/commands.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo } from "./support/servers.ts";

const devnet = await keepPaidChain();
const { chain } = devnet;
const payments = await expectedPayments(devnet, [slotsOfDay(chain, DAYS[0])[0], slotsOfDay(chain, DAYS[1])[0]]);
const proposersOf = (...slots: number[]) =>
  payments.filter(({ slot }) => slots.includes(slot)).map((paid) => paid.proposer_index);

const FORMULA = "=1+1";
/** 20 is slashed, 3 is topped up, and 50 switches to compounding. */
const LABELS = new Map([
  ...[3, 20, 50].map((index) => [index, "007"] as const),
  ...proposersOf(33, 34, 40).map((index) => [index, FORMULA] as const),
  ...proposersOf(45, 54, 55).map((index) => [index, "home, upstairs"] as const),
]);
const oracle = expectedBooks(chain, DAYS).filter(({ validator_index }) => LABELS.has(validator_index));

const list = join(scratchDirectory(), "mine.csv");
writeFileSync(list, ["index,label", ...[...LABELS].map(([index, label]) => `${index},"${label}"`)].join("\n"));
const MINE = { validators: `@${list}`, rpc: devnet.rpc };

let syncing: Promise<string> | undefined;
const wholeStore = (): Promise<string> => (syncing ??= syncBooks(devnet, { ...MINE, ...during(chain, DAYS) }));

type Line = Record<string, string | number | null>;

const report = (store: string, ...flags: string[]) => runChainkeep(["report", "income", "--store", store, ...flags]);

async function printed(store: string, ...flags: string[]): Promise<string> {
  return (await runSuccessfully(["report", "income", "--store", store, ...flags])).stdout;
}

const statementOf = async (store: string, ...flags: string[]) =>
  JSON.parse(await printed(store, "--format", "json", ...flags));

/** The rewards API's rounding moves a few gwei from the income to `unexplained`, and nowhere else. */
function assertLine(line: Line, names: Line, accounts: Account[], { traced = false } = {}): void {
  const sum = (name: Figure | "epochs", of = accounts): bigint =>
    of.reduce((total, each) => total + BigInt(each[name]), 0n);
  const days = Map.groupBy(accounts, ({ slot }) => slot)
    .values()
    .toArray();
  const [opening, closing] = [sum("opening_balance", days[0]), sum("closing_balance", days.at(-1))];
  const consolidations = sum("consolidations_in") - sum("consolidations_out");
  const earned = closing - opening - sum("deposits") - consolidations + sum("withdrawals");
  const dayOf = (slot: number) =>
    slotsIn(DAYS)
      .map((day) => slotsOfDay(chain, day)[1] - 1)
      .find((last) => slot <= last);
  const paid = payments
    .filter(({ slot, proposer_index }) =>
      accounts.some((each) => each.validator_index === proposer_index && each.slot === dayOf(slot)),
    )
    .reduce((total, { payment, tip }) => total + payment + (traced ? tip : 0n), 0n);

  const unexplained = parseGwei(String(line.unexplained));
  assert.ok(Math.abs(Number(unexplained)) <= 3 * Number(sum("epochs")));
  const { apr_percent, ...exact } = line;
  assert.deepEqual(exact, {
    ...names,
    validators: days[0].length,
    consensus_income: formatGwei(earned - unexplained),
    execution_income: formatEther(paid),
    opening_balance: formatGwei(opening),
    deposits: formatGwei(sum("deposits")),
    consolidations: formatGwei(consolidations),
    withdrawals: formatGwei(sum("withdrawals")),
    unexplained: formatGwei(unexplained),
    closing_balance: formatGwei(closing),
    missed_attestations: Number(sum("attestations_missed")),
    missed_proposals: Number(sum("proposals_missed")),
    missed_sync_duties: Number(sum("sync_duties_missed")),
  });

  const epochsAYear = (365 * 86_400_000) / (8 * chain.config.SLOT_DURATION_MS);
  const staked = accounts.reduce((total, each) => total + each.effective_balance * each.attestations_due, 0);
  const apr = (100 * (Number(earned) + Number(paid) / 1e9) * epochsAYear) / staked;
  assert.ok(Math.abs(Number(apr_percent) - apr) < 0.006, `the APR is ${apr_percent}, not ${apr}`);
}

const GROUPINGS: Record<string, (account: Account) => Line> = {
  label: ({ validator_index }) => ({ label: LABELS.get(validator_index) ?? "" }),
  validator: ({ validator_index }) => ({ validator_index, label: LABELS.get(validator_index) ?? "" }),
  day: ({ day }) => ({ day: day.split(" ")[0] }),
};

for (const [by, namesOf] of Object.entries(GROUPINGS)) {
  test(`the statement by ${by} has the oracle's sums, to the gwei and to the wei`, async () => {
    const { rows, total, ...heading } = await statementOf(await wholeStore(), "--by", by);
    assert.deepEqual(heading, {
      network: "devnet",
      ...during(chain, DAYS),
      whole: true,
      consensus_unit: "ETH",
      execution_unit: "ETH",
    });
    const groups = [...Map.groupBy(oracle, (account) => JSON.stringify(namesOf(account)))];
    if (by === "label") groups.sort(([one], [other]) => (one < other ? -1 : 1));
    assert.equal(rows.length, groups.length);
    for (const [place, [names, accounts]] of groups.entries()) assertLine(rows[place], JSON.parse(names), accounts);
    assertLine(total, {}, oracle);
    for (const name of ["execution_income", "deposits", "withdrawals"]) assert.notEqual(total[name], "0", name);
  });
}

test("flags narrow the statement to some days and validators", async () => {
  const { total } = await statementOf(
    await wholeStore(),
    "--since",
    dateOf(chain, 2),
    "--until",
    dateOf(chain, 3),
    "--validators",
    "20",
  );
  assertLine(total, {}, oracle.filter(({ validator_index }) => validator_index === 20).slice(0, 1));
  assert.match(total.consensus_income, /^-0\.99|^-1\.00/);
});

test("CSV and the table have the figures of JSON, and a label is no formula in CSV", async () => {
  const store = await wholeStore();
  const { rows, total }: { rows: Line[]; total: Line } = await statementOf(store);
  const figuresOf = ({ label: _label, ...figures }: Line): string[] =>
    Object.entries(figures).map(([name, value]) => (name === "apr_percent" ? Number(value).toFixed(2) : String(value)));
  const header = Object.keys(rows[0]);

  const labels = ['"007"', `"'${FORMULA}"`, '"home, upstairs"'];
  const lines = [header, ...rows.map((row, place) => [labels[place], ...figuresOf(row)])];
  assert.equal(await printed(store, "--format", "csv"), lines.map((line) => `${line.join()}\r\n`).join(""));

  const [title, , ...table] = (await printed(store)).trimEnd().split("\n");
  assert.equal(title, `Income on devnet from ${dateOf(chain, DAYS[0])} to ${dateOf(chain, DAYS[1] - 1)}, in ETH`);
  assert.deepEqual(
    table.map((line) => line.split(/ {2,}/)),
    [header, ...[...rows, total].map((row) => [row.label ?? "total", ...figuresOf(row)])],
  );
});

async function runAdvice({ code, stderr }: RunResult): Promise<void> {
  assert.equal(code, FAILURE, stderr);
  const command = stderr.match(/^ +chainkeep (sync .*)$/m)?.[1] ?? assert.fail(stderr);
  await runSuccessfully(command.split(" "), { env: { BEACON_NODE_URL: devnet.url, ETH_RPC_URL: devnet.rpc } });
}

test("a period that lacks a day and payments exits 1, with a command that makes it whole", async () => {
  const store = await syncBooks(devnet, { ...MINE, rpc: undefined, ...during(chain, [3, 5]) });
  const period = ["--since", dateOf(chain, DAYS[0]), "--until", dateOf(chain, DAYS[1])];
  const partial = await report(store, ...period, "--format", "json");
  const { whole, total } = JSON.parse(partial.stdout);
  assert.deepEqual([whole, total.execution_income, total.apr_percent], [false, null, null]);
  assert.match(partial.stderr, new RegExp(`books are missing for ${dateOf(chain, 2)}; payments .* 2 days`));
  assert.match((await report(store)).stdout, / unknown /);

  await runAdvice(partial);
  assert.deepEqual(await statementOf(store, ...period), await statementOf(await wholeStore()));

  await runAdvice(await report(store, "--validators", "99"));
  assert.equal((await statementOf(store)).total.validators, LABELS.size + 1);
});

test("a month is its own days, and is not whole if the books have only some", async () => {
  const { code, stdout } = await report(await wholeStore(), "--month", "2025-01", "--format", "json");
  const { since, until, whole, total } = JSON.parse(stdout);
  assert.deepEqual([code, since, until, whole], [FAILURE, "2025-01-01", "2025-02-01", false]);
  assertLine(total, {}, oracle);
});

test("stored traces add the ether that was sent straight to a fee recipient", async () => {
  assert.ok(payments.some(({ tip, proposer_index }) => tip > 0n && LABELS.has(proposer_index)));
  const store = await syncBooks(devnet, { ...MINE, ...during(chain, DAYS) });
  assert.match((await report(store)).stderr, /own blocks have no stored traces/);

  // Anvil knows the blocks by their numbers alone.
  const tracer = await proxyTo({ url: devnet.rpc }, async ({ body }, forward) => {
    if (!String(body).includes("debug_traceBlockByNumber")) return forward();
    const headers = { "content-type": "application/json" };
    return jsonReply(200, await (await fetch(devnet.anvilUrl, { method: "POST", headers, body: String(body) })).json());
  });
  const blocks = withinBlocks([payments[0].block_number, payments[payments.length - 1].block_number + 1]);
  await syncRpc(tracer, { loaders: "traces", ...blocks, store });
  assertLine((await statementOf(store)).total, {}, oracle, { traced: true });
  assert.equal((await report(store)).stderr, "");
});

test("bad flags and a store without books are refused", async () => {
  const store = await wholeStore();
  const mistakes: [string[], RegExp][] = [
    [["--month", "2025-13"], /--month/],
    [["--month", "2025-01", "--since", "2025-01-04"], /not both/],
    [["--since", "2025-01-05", "--until", "2025-01-05"], /--until/],
    [["--month", "2024-06"], /the chain began on 2025-01-01/],
    [["--by", "week"], /--by/],
    [["--format", "xml"], /--format/],
  ];
  for (const [flags, reason] of mistakes) assertRefused(await report(store, ...flags), reason, BAD_USAGE);
  const bare = await syncBooks(devnet, { loaders: "blocks", validators: undefined, "end-slot": 2 });
  assertRefused(await report(bare), /no books yet/);
});
