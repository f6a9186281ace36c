// Events of every ABI type with values for them, from random choices that a seed repeats.

import { type AbiEvent, type AbiParameter, encodeAbiParameters, type Hex, stringToHex } from "viem";
import { hexFromLabel } from "../../../../tools/devnet/bytes.ts";
import { slotsIn } from "../commands.ts";
import { asBytes, elementOf, isHashed, membersOf } from "./arguments.ts";
import type { Log } from "./chain.ts";
import { selectorOf } from "./market.ts";

/** Gives the next random number below a limit. */
export type Dice = (limit: number) => number;

const SIZES = slotsIn([1, 33]);

export const PLAIN_TYPES: string[] = [
  ...["address", "bool", "string", "bytes"],
  ...SIZES.flatMap((size) => [`uint${8 * size}`, `int${8 * size}`, `bytes${size}`]),
];

const GOOD_STRINGS = [
  "",
  "plain",
  'it\'s "quoted" \\ \\N',
  "a\tb\nc\r\u001f",
  "\ufeffé€😀\u2028",
  "x".repeat(32),
  "NULL",
];

/** NULs, a stray byte, a cut character, an overlong one, a surrogate, and one beyond Unicode. */
const BAD_STRINGS: Hex[] = ["0x00", "0x610062", "0x610000", "0xff", "0x61e282", "0xc0af", "0xeda080", "0xf4908080"];

export const STRINGS: Hex[] = [...GOOD_STRINGS.map((text) => stringToHex(text)), ...BAD_STRINGS];

const oneOf = <Item>(dice: Dice, items: readonly Item[]): Item => items[dice(items.length)];
const several = <Item>(count: number, make: (index: number) => Item): Item[] => slotsIn([0, count]).map(make);
const randomBytes = (dice: Dice, length: number): Hex => hexFromLabel(String(dice(2 ** 30)), length);

function randomParameter(dice: Dice, name: string, depth: number): AbiParameter {
  const kind = depth === 0 ? "plain" : oneOf(dice, ["plain", "plain", "array", "tuple"]);
  if (kind === "plain") return { name, type: oneOf(dice, dice(2) ? PLAIN_TYPES : PLAIN_TYPES.slice(0, 4)) };
  if (kind === "tuple") {
    const components = several(1 + dice(3), (index) => randomParameter(dice, `member${"ABC"[index]}`, depth - 1));
    return { name, type: "tuple", components };
  }
  const element = randomParameter(dice, name, depth - 1);
  return { ...element, type: `${element.type}[${dice(2) ? "" : 1 + dice(3)}]` };
}

export function randomEvent(dice: Dice, name: string): AbiEvent {
  let topicsLeft = 3;
  const inputs = several(1 + dice(9), (index) => ({
    ...randomParameter(dice, dice(8) ? `someValue${index}` : "", 3),
    indexed: dice(4) === 0 && topicsLeft-- > 0,
  }));
  return { type: "event", name, inputs };
}

/** Most are at the type's ends, or where a narrower type or a double gives out. */
function randomInteger(dice: Dice, signed: boolean, bits: number): bigint {
  const half = 1n << BigInt(bits - 1);
  const edges = [0n, 1n, -1n, half, half - 1n, 2n ** 53n + 1n, 2n ** 63n, 2n ** 64n, -(2n ** 63n) - 1n];
  return (signed ? BigInt.asIntN : BigInt.asUintN)(bits, dice(4) ? oneOf(dice, edges) : BigInt(randomBytes(dice, 32)));
}

/** A string is given as its bytes. */
function randomValue(dice: Dice, parameter: AbiParameter): unknown {
  const element = elementOf(parameter);
  if (element)
    return several(Number(parameter.type.match(/(\d+)\]$/)?.[1] ?? dice(4)), () => randomValue(dice, element));
  const [, kind, size] = parameter.type.match(/^([a-z]+)(\d*)$/) ?? [];
  switch (kind) {
    case "tuple":
      return membersOf(parameter).map((member) => randomValue(dice, member));
    case "address":
      return randomBytes(dice, 20);
    case "bool":
      return dice(2) === 1;
    case "string":
      return oneOf(dice, STRINGS);
    case "bytes":
      return randomBytes(dice, size ? Number(size) : oneOf(dice, [0, 1, 31, 32, 33, 100]));
    default:
      return randomInteger(dice, kind === "int", Number(size));
  }
}

/** Strings are given as their bytes, and an indexed value that is hashed as its hash. */
export function encodedLog(address: Hex, event: AbiEvent, values: readonly unknown[]): Log {
  const topics = event.inputs.flatMap((input, at) => {
    if (!input.indexed) return [];
    return isHashed(input) ? (values[at] as Hex) : encodeAbiParameters([input], [values[at]]);
  });
  const data = encodeAbiParameters(
    event.inputs.filter(({ indexed }) => !indexed).map(asBytes),
    values.filter((_, at) => !event.inputs[at].indexed),
  );
  return { address, topics: [selectorOf(event), ...topics], data };
}

export function randomLog(dice: Dice, address: Hex, event: AbiEvent): Log {
  const values = event.inputs.map((input) => (isHashed(input) ? randomBytes(dice, 32) : randomValue(dice, input)));
  return encodedLog(address, event, values);
}
