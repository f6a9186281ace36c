// `./dev bench`: the first argument chooses the benchmark.

// The scratch folders go on exit, which a signal would skip.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

if (process.argv[2] === "scale") await import("./scale/main.ts");
else if (process.argv[2] === "books") await import("./books/main.ts");
else if (process.argv[2] === "estimate") await import("./estimate.ts");
else await import("./against-peers.ts");
