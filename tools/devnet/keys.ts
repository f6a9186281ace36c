// The validators' BLS keys, their withdrawal credentials, and signing.

import { SecretKey } from "@chainsafe/lodestar-z/blst";
import { BLS_WITHDRAWAL_PREFIX, ETH1_ADDRESS_WITHDRAWAL_PREFIX } from "@lodestar/params";
import { interopSecretKey } from "@lodestar/state-transition";
import type { ValidatorIndex } from "@lodestar/types";
import { bytesToBigInt, numberToBytes, sha256 } from "viem";
import { bytesFromLabel } from "./bytes.ts";

/** The order of the BLS12-381 groups. */
const CURVE_ORDER = 0x73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001n;

const secretScalars = new Map<ValidatorIndex, bigint>();

function secretScalar(validator: ValidatorIndex): bigint {
  const scalar = secretScalars.get(validator) ?? bytesToBigInt(interopSecretKey(validator).toBytes());
  secretScalars.set(validator, scalar);
  return scalar;
}

export function publicKey(validator: ValidatorIndex): Uint8Array {
  return interopSecretKey(validator).toPublicKey().toBytes();
}

/** The aggregate of the signers' signatures. BLS is linear, so one signature by the sum of their keys is enough. */
export function sign(signers: readonly ValidatorIndex[], signingRoot: Uint8Array): Uint8Array {
  const sum = signers.reduce((total, signer) => (total + secretScalar(signer)) % CURVE_ORDER, 0n);
  return SecretKey.fromBytes(numberToBytes(sum, { size: 32 }))
    .sign(signingRoot)
    .toBytes();
}

export function withdrawalAddress(validator: ValidatorIndex): Uint8Array {
  return bytesFromLabel(`withdrawal address ${validator}`, 20);
}

/** Even validators withdraw to an address from the start; odd ones need a BLS change first. */
export function withdrawalCredentials(validator: ValidatorIndex): Uint8Array {
  return validator % 2 === 0
    ? Uint8Array.of(ETH1_ADDRESS_WITHDRAWAL_PREFIX, ...new Uint8Array(11), ...withdrawalAddress(validator))
    : Uint8Array.of(BLS_WITHDRAWAL_PREFIX, ...sha256(publicKey(validator), "bytes").subarray(1));
}
