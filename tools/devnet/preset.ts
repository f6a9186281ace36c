// Lodestar reads its preset once, when it is first loaded, so an entry point imports this file before any other.
process.env.LODESTAR_PRESET ??= "minimal";
