// The columns that a log's arguments must fill, by viem's `decodeEventLog`.

import { isUtf8 } from "node:buffer";
import { type AbiEvent, type AbiParameter, decodeEventLog, encodeAbiParameters, type Hex, toEventSelector } from "viem";
import { amount, integer, type Row } from "../rows.ts";
import type { Log } from "./chain.ts";

type Parameter = AbiEvent["inputs"][number];

const ARRAY_SUFFIX = /\[\d*\]$/;
const PARTIES: Record<string, string> = { from: "from_address", to: "to_address" };

export const snakeCase = (name: string): string => name.replace(/(?<=[a-z\d])(?=[A-Z])/g, "_").toLowerCase();

export const membersOf = (parameter: AbiParameter): readonly AbiParameter[] =>
  "components" in parameter ? parameter.components : [];

export function elementOf(parameter: AbiParameter): AbiParameter | undefined {
  if (!ARRAY_SUFFIX.test(parameter.type)) return undefined;
  return { ...parameter, type: parameter.type.replace(ARRAY_SUFFIX, "") };
}

/** Only the hash of such a value is in its topic. */
export const isHashed = ({ type, indexed }: Parameter): boolean =>
  Boolean(indexed) && /^(string|bytes|tuple|.*\])$/.test(type);

/** viem mends bad UTF-8, so strings are handled as the bytes that they are encoded like. Tuples are then lists. */
export function asBytes<Given extends AbiParameter>(parameter: Given): Given {
  const components = membersOf(parameter).map(asBytes);
  const type = parameter.type.replace(/^string/, "bytes");
  return { ...parameter, name: undefined, type, ...(components.length > 0 && { components }) };
}

function exactText(bytes: Hex): string | undefined {
  const buffer = Buffer.from(bytes.slice(2), "hex");
  return isUtf8(buffer) && !buffer.includes(0) ? buffer.toString() : undefined;
}

function jsonOf(parameter: AbiParameter, value: unknown): unknown {
  const element = elementOf(parameter);
  if (element) return (value as unknown[]).map((item) => jsonOf(element, item));
  if (parameter.type === "tuple") return membersOf(parameter).map((one, at) => jsonOf(one, (value as unknown[])[at]));
  if (parameter.type === "string") return exactText(value as Hex) ?? { hex: value };
  return parameter.type === "bool" ? value : String(value).toLowerCase();
}

/** Decoders differ in how many replacement characters they give for one run of bad bytes. */
export const withOneReplacementARun = (text: string): string => text.replace(/\ufffd+/g, "\ufffd");

const mendedText = (bytes: Hex): string =>
  withOneReplacementARun(Buffer.from(bytes.slice(2), "hex").toString().replaceAll("\0", ""));

function columnsOf(name: string, parameter: Parameter, value: unknown): Row {
  const { type } = parameter;
  if (isHashed(parameter)) return { [name]: value as Hex };
  if (elementOf(parameter)) return { [name]: JSON.stringify(jsonOf(parameter, value)) };
  if (type === "tuple") {
    const members = membersOf(parameter).map((member, position) =>
      columnsOf(`${name}_${member.name ? snakeCase(member.name) : position}`, member, (value as unknown[])[position]),
    );
    return Object.assign({}, ...members);
  }
  if (type === "string") {
    const text = exactText(value as Hex);
    return { [name]: text ?? mendedText(value as Hex), [`${name}_hex`]: text === undefined ? (value as Hex) : null };
  }
  const bits = Number(type.match(/^u?int(\d+)$/)?.[1]);
  if (bits) return bits > 64 ? amount(name, value as bigint) : { [name]: integer(value as bigint) };
  return { [name]: type === "bool" ? (value as boolean) : (value as Hex).toLowerCase() };
}

function columnName({ name, type }: Parameter, position: number): string {
  if (!name) return `arg_${position}`;
  return (type === "address" && PARTIES[name]) || snakeCase(name);
}

/** viem forgives spare topics and dirty padding, so only what encodes back to the log's own bytes counts as fitting. */
function encodesBack(inputs: readonly Parameter[], values: unknown[], { topics, data }: Log): boolean {
  const pairs = inputs.map((input, position) => ({ input, value: values[position] }));
  const indexed = pairs
    .filter(({ input }) => input.indexed)
    .map(({ input, value }) => (isHashed(input) ? value : encodeAbiParameters([input], [value])));
  const others = pairs.filter(({ input }) => !input.indexed);
  const encoded = encodeAbiParameters(
    others.map(({ input }) => input),
    others.map(({ value }) => value),
  );
  return indexed.join() === topics.slice(1).join() && data.startsWith(encoded);
}

/** Gives the columns of a log that has the event's topic, or nothing if it does not fit. */
export function decoderOf(event: AbiEvent): (log: Log) => Row | undefined {
  const inputs = event.inputs.map((input, position) => ({ ...asBytes(input), name: `p${position}` }));
  const abi = [{ ...event, inputs }];
  const selector = toEventSelector(abi[0]);
  const names = event.inputs.map(columnName);
  return (log) => {
    let values: unknown[];
    try {
      const { args = {} } = decodeEventLog({ abi, topics: [selector, ...log.topics.slice(1)], data: log.data });
      values = inputs.map(({ name }) => (args as Record<string, unknown>)[name]);
      if (!encodesBack(inputs, values, log)) return undefined;
    } catch {
      return undefined;
    }
    return Object.assign({}, ...event.inputs.map((input, at) => columnsOf(names[at], input, values[at])));
  };
}
