// The rows that contracts must have in a store, worked out from the chain's own logs, never by chainkeep.

import { type AbiEvent, type Hex, pad, toEventSelector } from "viem";
import type { Range } from "../commands.ts";
import type { Tables } from "../follow-chains.ts";
import { type Row, timestamp } from "../rows.ts";
import { decoderOf, snakeCase } from "./arguments.ts";
import type { PlacedLog } from "./chain.ts";
import type { Contract, Contracts } from "./contracts.ts";

/** Anything that has logs, each with its timestamp. */
export interface LogSource {
  logsIn(range: Range): PlacedLog[];
}

const numberOf = (log: PlacedLog): number => Number(log.blockNumber);

function originOf(log: PlacedLog): Row {
  return {
    block_number: numberOf(log),
    block_timestamp: timestamp(Number(log.blockTimestamp)),
    block_hash: log.blockHash,
    log_index: Number(log.logIndex),
    transaction_index: Number(log.transactionIndex),
    transaction_hash: log.transactionHash,
    contract_address: log.address,
  };
}

function undecodedRow(contract: string, { name, inputs }: AbiEvent, log: PlacedLog): Row {
  const topics = Object.fromEntries([0, 1, 2, 3].map((position) => [`topic${position}`, log.topics[position] ?? null]));
  const parameters = inputs.map((input) =>
    [input.type, input.indexed && "indexed", input.name].filter(Boolean).join(" "),
  );
  return { ...originOf(log), contract, event: `${name}(${parameters.join(", ")})`, ...topics, data: log.data };
}

function tablesOf(name: string, { abi, events }: Contract): [string, AbiEvent][] {
  const chosen = abi.filter((event) => events?.includes(event.name) ?? true);
  return chosen.map((event, position) => {
    const overload = chosen.slice(0, position + 1).filter((other) => other.name === event.name).length;
    return [`${name}_evt_${snakeCase(event.name)}${overload > 1 ? `_${overload}` : ""}`, event];
  });
}

function passesWhere({ where = {} }: Contract, event: AbiEvent, log: PlacedLog): boolean {
  return event.inputs
    .filter(({ indexed }) => indexed)
    .every(({ name = "" }, at) => !where[name] || [where[name]].flat().some((one) => pad(one) === log.topics[at + 1]));
}

/** Each log that names a child, with that child. */
function creationsOf(contracts: Contracts, name: string, logs: PlacedLog[]): [Hex, PlacedLog][] {
  const creations: [Hex, PlacedLog][] = [];
  const { factory } = contracts[name];
  if (!factory) return creations;
  const event = contracts[factory.contract].abi.find((one) => one.name === factory.event) as AbiEvent;
  const [selector, decode] = [toEventSelector(event), decoderOf(event)];
  for (const log of logsOf(contracts, factory.contract, logs).filter(({ topics }) => topics[0] === selector)) {
    const child = decode(log)?.[snakeCase(factory.parameter)] as Hex | undefined;
    if (child) creations.push([child, log]);
  }
  return creations;
}

/** A child counts from the start of the block that made it, as its constructor's logs come before the factory's. */
function logsOf(contracts: Contracts, name: string, logs: PlacedLog[]): PlacedLog[] {
  const { address, factory } = contracts[name];
  if (factory) {
    const earliest = new Map(creationsOf(contracts, name, logs).toReversed());
    return logs.filter((log) => Number(earliest.get(log.address)?.blockNumber) <= numberOf(log));
  }
  const addresses = address && new Set([address].flat().map((one) => one.toLowerCase()));
  return logs.filter((log) => addresses?.has(log.address) ?? true);
}

function inKeyOrder(rows: Row[]): Row[] {
  const by = (column: string) => (a: Row, b: Row) => Number(a[column]) - Number(b[column]);
  const byContract = (a: Row, b: Row) => String(a.contract).localeCompare(String(b.contract));
  return rows.sort((a, b) => by("block_number")(a, b) || by("log_index")(a, b) || byContract(a, b));
}

/** Without `verified`, and without the reasons in `undecoded_logs`. Children are looked for from block 0. */
export function expectedEvents(source: LogSource, contracts: Contracts, [start, end]: Range): Tables {
  const logs = source.logsIn([0, end]);
  const tables: Tables = { undecoded_logs: [], contract_children: [] };
  for (const [name, contract] of Object.entries(contracts)) {
    const [from, to] = [Math.max(start, contract.start_block ?? 0), contract.end_block ?? end];
    const due = logsOf(contracts, name, logs).filter((log) => numberOf(log) >= from && numberOf(log) < to);
    const byTopic = Map.groupBy(due, (log) => log.topics[0]);
    for (const [table, event] of tablesOf(name, contract)) {
      const decode = decoderOf(event);
      tables[table] = [];
      for (const log of byTopic.get(toEventSelector(event)) ?? []) {
        if (!passesWhere(contract, event, log)) continue;
        const columns = decode(log);
        if (columns) tables[table].push({ ...originOf(log), ...columns });
        else tables.undecoded_logs.push(undecodedRow(name, event, log));
      }
    }
    for (const [address, log] of creationsOf(contracts, name, logs)) {
      tables.contract_children.push({ ...originOf(log), contract: name, address });
    }
  }
  inKeyOrder(tables.undecoded_logs);
  inKeyOrder(tables.contract_children);
  return tables;
}
