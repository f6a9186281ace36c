// ABIs in each form that is read, each with a log of its event: the topics after the first, and then the data.

import { type AbiEvent, encodeAbiParameters, hexToBytes, parseAbiItem } from "viem";

const ADDRESS = `0x${"ab".repeat(20)}`;

/** Indexed arguments come first and take one word, so that one encoding gives the topics too. */
const EVENTS: [string, unknown[]][] = [
  ["Transfer(address indexed from, address indexed to, uint256 value)", [ADDRESS, ADDRESS, 10n ** 20n]],
  ["Swap(int24 indexed tick, int256 amount0, uint160 sqrtPriceX96, uint64, bool)", [-5, -(2n ** 255n), 1n, 2n, true]],
  ["Note(string text, bytes blob, bytes4 tag)", ["a\0é", "0xc0ffee", "0x01020304"]],
  [
    "Lists(uint8[][] a, string[2] b, int72[2] c)",
    [
      [[1, 2], []],
      ["\u0001", "\0"],
      [-1n, 1n],
    ],
  ],
  [
    "Order((address to, (string, bool) inner) order, (uint16 id, bytes blob)[] items)",
    [{ to: ADDRESS, inner: ["hi", true] }, [{ id: 1, blob: "0x01" }]],
  ],
];

export function abiSeeds(): [string, Buffer][] {
  return EVENTS.flatMap(([signature, values]) => {
    const line: string = `event ${signature}`;
    const event = parseAbiItem(line) as AbiEvent;
    const log = Buffer.from(hexToBytes(encodeAbiParameters(event.inputs, values)));
    const json = JSON.stringify([event]);
    return [
      signature,
      `// ours\nfunction f() view;\n${line}; /* old */ event A() anonymous`,
      JSON.stringify([line]),
      `{"abi":${json}}`,
      JSON.stringify({ status: "1", message: "OK", result: json }),
      JSON.stringify({ status: "1", result: [{ ABI: json }] }),
    ].map((abi): [string, Buffer] => [abi, log]);
  });
}
