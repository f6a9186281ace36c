/** The order of the curve's group. EIP-2 allows a signature only an `s` in its lower half. */
export const SECP256K1_ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;
