# The toolchain and libraries. `./dev` installs them into .tools/env, and again when this file changes.
name: chainkeep
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build
  - gxx=15.3
  - cmake=4.4
  - ninja=1.13
  - mold=2.40
  - pkg-config=0.29
  # Libraries
  - cli11=2.7
  - cpp-httplib=0.43
  - fmt=12.1
  - icu=78
  - indicators=2.3
  - libarrow=25.0
  - libparquet=25.0
  - libboost-headers=1.91
  - libcrc32c=1.1
  - libcurl=8.23
  - libpq=18.6
  - libsecp256k1=0.7.1
  - libuv=1.52
  - mimalloc=3.2
  - openssl=3.6
  - prometheus-cpp=1.3
  - simdjson=4.6
  - snappy=1.2
  - spdlog=1.17
  - tomlplusplus=3.3
  - xxhash=0.8
  - zstd=1.5
  # Tests, the devnet and the demo
  - benchmark=1.9
  - gtest=1.17
  - rapidcheck=2023.4.13
  - compiler-rt22=22.1 # libFuzzer and the sanitizers, for clang-22
  - duckdb-cli=1.5
  - nodejs=24
  - pandas=3.0
  - postgresql=18.6
  - pyarrow=25.0
  - seaweedfs=4.18 # an S3 server
  # Lint
  - biome=2.4
  - clang-22=22.1 # the built-in headers that clang-tidy needs, and the fuzzers' compiler
  - clang-format=22.1
  - clang-tools=22.1
  - shellcheck=0.11
