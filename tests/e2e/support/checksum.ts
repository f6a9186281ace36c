// What `payload_hash` must be, by another implementation of XXH3.

import { createXXHash3 } from "hash-wasm";

const hasher = await createXXHash3();

export const checksum = (reply: string | Uint8Array): string => hasher.init().update(reply).digest();
