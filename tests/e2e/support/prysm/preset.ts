// The recorded chains have mainnet's preset. Lodestar reads it once, so a test imports this file before any other.
process.env.LODESTAR_PRESET = "mainnet";
