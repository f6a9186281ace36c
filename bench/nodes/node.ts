export type Layer = "consensus" | "execution";

export interface Node {
  url: string;
  /** Its first slot or block. */
  start: number;
  close(): Promise<void>;
}

/** What a contender is to index: `length` slots or blocks from the node's first. */
export interface Range {
  layer: Layer;
  url: string;
  start: number;
  length: number;
}

export const unitsOf = (layer: Layer): string => (layer === "consensus" ? "slots" : "blocks");
