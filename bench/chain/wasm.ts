// Just enough of WebAssembly's binary format for one function over 64-bit integers, which JavaScript has no fast form of.

/** Instructions that leave one value on the stack, or none. */
export type Code = number[];

const I64 = 0x7e;
const END = 0x0b;

/** Signed LEB128, which is also a valid form of an unsigned number. */
function leb(value: number | bigint): Code {
  const rest = BigInt.asIntN(64, BigInt(value));
  const low = Number(rest & 0x7fn);
  return rest >= -64n && rest < 64n ? [low] : [low | 0x80, ...leb(rest >> 7n)];
}

const vector = (items: Code[]): Code => [...leb(items.length), ...items.flat()];
const sized = (bytes: Code): Code => [...leb(bytes.length), ...bytes];
const section = (id: number, ...items: Code[]): Code => [id, ...sized(vector(items))];
const name = (text: string): Code => sized([...Buffer.from(text)]);

export const constant = (value: number | bigint): Code => [0x42, ...leb(value)];
export const get = (local: number): Code => [0x20, ...leb(local)];
export const set = (local: number, value: Code): Code => [...value, 0x21, ...leb(local)];
export const load = (word: number): Code => [0x41, ...leb(8 * word), 0x29, 3, 0];
export const store = (word: number, value: Code): Code => [0x41, ...leb(8 * word), ...value, 0x37, 3, 0];
export const and = (a: Code, b: Code): Code => [...a, ...b, 0x83];
export const xor = (...values: Code[]): Code => values.flatMap((value, index) => (index ? [...value, 0x85] : value));
export const not = (value: Code): Code => xor(value, constant(-1));
export const rotateLeft = (value: Code, bits: number): Code => [...value, ...constant(bits), 0x89];

/** The part of its API that is used here, as Node's types lack it. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: { run(): void; memory: { buffer: ArrayBuffer } } };
};

/** A function without arguments, and the one page of memory on which it works. */
export function compile(locals: number, statements: Code[]): { run(): void; memory: ArrayBuffer } {
  const bytes = [
    ...Buffer.from("\0asm\x01\0\0\0"),
    ...section(1, [0x60, 0, 0]), // types
    ...section(3, [0]), // functions
    ...section(5, [0, 1]), // memories
    ...section(7, [...name("run"), 0, 0], [...name("memory"), 2, 0]), // exports
    ...section(10, sized([...vector([[...leb(locals), I64]]), ...statements.flat(), END])), // code
  ];
  const { run, memory } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes))).exports;
  return { run, memory: memory.buffer };
}
