// `./dev bench`: the first argument chooses the benchmark.

// The scratch folders go on exit, which a signal would skip.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

await (process.argv[2] === "scale" ? import("./scale/main.ts") : import("./against-peers.ts"));
