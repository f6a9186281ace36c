// Traffic for `geth --dev` that gives rows to every execution table, in transactions of every type.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Address,
  commitmentToVersionedHash,
  concat,
  fromRlp,
  getContractAddress,
  type Hex,
  parseEther,
  parseGwei,
  type RpcTransactionReceipt,
  size,
  slice,
  type TransactionSerializable,
  toHex,
  toRlp,
} from "viem";
import { generatePrivateKey, type PrivateKeyAccount, privateKeyToAccount } from "viem/accounts";
import { eventually } from "../../tests/e2e/support/follow-waiting.ts";
import { creation, type Market, swap } from "../../tests/simulation/market.ts";
import { blockNumberAt, type Rpc } from "../devnet/json-rpc.ts";
import { callEmitting, LOG_EMITTER_CODE, type LogDescription } from "../devnet/log-emitter.ts";
import { erc20Logs, erc721Logs, erc1155Logs, lookAlikeLogs } from "../devnet/token-logs.ts";
import { BLOB_COMMITMENT } from "../devnet/traffic.ts";

export const TRANSACTION_TYPES: readonly number[] = [0, 1, 2, 3, 4];

const chainId = 1337;
const GAS = 500_000n;
const GAS_PRICE = parseGwei("20");
const FEES = { chainId, maxFeePerGas: GAS_PRICE, maxPriorityFeePerGas: parseGwei("2") };

const REVERTING_CODE = "0x5f5ffd"; // PUSH0 PUSH0 REVERT
// PUSH1 size DUP1 PUSH1 9 PUSH0 CODECOPY PUSH0 RETURN
const EMITTER_CREATION = concat(["0x60", toHex(size(LOG_EMITTER_CODE)), "0x8060095f395ff3", LOG_EMITTER_CODE]);

const BLOB = toHex(new Uint8Array(131_072));
const CELLS_PER_BLOB = 128;

/** As a node takes it from Osaka on (EIP-7594). Each proof of a blob of zeros is the same as its commitment. */
function withBlob(signed: Hex): Hex {
  const proofs: Hex[] = Array(CELLS_PER_BLOB).fill(BLOB_COMMITMENT);
  return concat([slice(signed, 0, 1), toRlp([fromRlp(slice(signed, 1)), "0x01", [BLOB], [BLOB_COMMITMENT], proofs])]);
}

async function untilMined(rpc: Rpc, hash: Hex): Promise<void> {
  await eventually(async () => assert.ok(await rpc("eth_getTransactionReceipt", hash), `${hash} is in no block`));
}

/** A new one each time, so that no nonce depends on which blocks geth has kept. */
async function fundedAccount(rpc: Rpc): Promise<PrivateKeyAccount> {
  const account = privateKeyToAccount(generatePrivateKey());
  const [from] = await rpc<Address[]>("eth_accounts");
  await untilMined(
    rpc,
    await rpc("eth_sendTransaction", { from, to: account.address, value: toHex(parseEther("99")) }),
  );
  return account;
}

function emitting(to: Address, logs: LogDescription[]): TransactionSerializable {
  return { type: "eip1559", ...FEES, to, data: callEmitting(logs) };
}

const contractOf = ({ address }: PrivateKeyAccount): Address => getContractAddress({ from: address, nonce: 0n });

/** A contract that logs whatever it is told to, and the block that made it. */
export async function deployEmitter(rpc: Rpc): Promise<{ address: Address; block: number }> {
  const sender = await fundedAccount(rpc);
  const [hash] = await sendTogether(rpc, sender, [{ type: "eip1559", ...FEES, data: EMITTER_CREATION }]);
  const { contractAddress, blockNumber } = await rpc<RpcTransactionReceipt>("eth_getTransactionReceipt", hash);
  return { address: contractAddress ?? assert.fail("no contract was made"), block: Number(blockNumber) };
}

async function everyKind(
  sender: PrivateKeyAccount,
  seed: number,
  market: Required<Market>,
  earlierPool?: Address,
): Promise<TransactionSerializable[]> {
  const to = contractOf(sender);
  const delegator = privateKeyToAccount(generatePrivateKey());
  const authorizationList = [await delegator.signAuthorization({ chainId, address: to, nonce: 0 })];
  const accessList = [{ address: to, storageKeys: [toHex(seed, { size: 32 })] }];
  return [
    { type: "eip1559", ...FEES, data: EMITTER_CREATION },
    // Signed as before EIP-155.
    { type: "legacy", gasPrice: GAS_PRICE, to: delegator.address, value: parseEther("23.456789") },
    { type: "legacy", chainId, gasPrice: GAS_PRICE, to, data: callEmitting(erc20Logs(seed)) },
    { type: "eip2930", chainId, gasPrice: GAS_PRICE, to, data: callEmitting(erc721Logs(seed)), accessList },
    { type: "eip1559", ...FEES, data: REVERTING_CODE },
    { type: "eip1559", ...FEES, to, data: callEmitting([...erc1155Logs(seed), ...lookAlikeLogs(seed)]) },
    { type: "eip7702", ...FEES, to: delegator.address, data: callEmitting(erc20Logs(seed + 1)), authorizationList },
    // The new contract is a pool, which logs before its factory does. The delegator is none.
    emitting(to, [swap(sender.address, seed)]),
    emitting(market.factory, [creation(market.token, to)]),
    emitting(delegator.address, [swap(sender.address, seed)]),
    emitting(market.token, [...erc20Logs(seed), ...erc721Logs(seed)]),
    ...(earlierPool ? [emitting(earlierPool, [swap(sender.address, seed + 1)])] : []),
  ];
}

/** The last nonce goes first, so that all of them become ready at once and share a block. */
async function sendTogether(
  rpc: Rpc,
  sender: PrivateKeyAccount,
  transactions: TransactionSerializable[],
): Promise<Hex[]> {
  const hashes: Hex[] = [];
  for (const [nonce, transaction] of [...transactions.entries()].reverse()) {
    const signed = await sender.signTransaction({ ...transaction, nonce, gas: GAS });
    hashes.push(await rpc("eth_sendRawTransaction", transaction.type === "eip4844" ? withBlob(signed) : signed));
  }
  for (const hash of hashes) await untilMined(rpc, hash);
  return hashes;
}

async function sendBlob(rpc: Rpc): Promise<void> {
  // geth keeps blobs in a pool of their own, and an account in one pool only.
  const sender = await fundedAccount(rpc);
  const blobVersionedHashes = [commitmentToVersionedHash({ commitment: BLOB_COMMITMENT })];
  const fees = { ...FEES, maxFeePerBlobGas: parseGwei("5") };
  await sendTogether(rpc, sender, [{ type: "eip4844", ...fees, to: sender.address, blobVersionedHashes }]);
}

/** geth may seal an empty block or two after the last transaction. */
async function untilStill(rpc: Rpc): Promise<void> {
  await eventually(async () => {
    const head = await blockNumberAt(rpc, "latest");
    await sleep(1000);
    assert.equal(await blockNumberAt(rpc, "latest"), head, "geth goes on sealing blocks");
  });
}

/** Makes blocks until the head is at `number` or a few blocks past it. The chain then holds still. */
export async function growTo(rpc: Rpc, number: number, market: Required<Market>): Promise<void> {
  await sendBlob(rpc);
  let earlierPool: Address | undefined;
  for (let head = await blockNumberAt(rpc, "latest"); head < number; head = await blockNumberAt(rpc, "latest")) {
    const sender = await fundedAccount(rpc);
    const quantity = toHex(head);
    await rpc("dev_addWithdrawal", {
      index: quantity,
      validatorIndex: "0x7",
      address: sender.address,
      amount: quantity,
    });
    await sendTogether(rpc, sender, await everyKind(sender, head, market, earlierPool));
    earlierPool = contractOf(sender);
  }
  await untilStill(rpc);
}
