cmake_minimum_required(VERSION 3.29)
project(chainkeep VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers -Werror)

find_package(Arrow REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Crc32c REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(indicators REQUIRED)
find_package(libsecp256k1 REQUIRED)
find_package(mimalloc REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Parquet REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(simdjson REQUIRED)
find_package(Snappy REQUIRED)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)
pkg_check_modules(libuv REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET libzstd)

# The standard headers are most of what a small file costs to compile, so every target shares one precompiled copy.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(precompiled OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(precompiled PRIVATE fmt::fmt)
set(standard_headers
  <algorithm> <chrono> <condition_variable> <deque> <functional> <map> <memory> <memory_resource> <mutex> <optional>
  <random> <ranges> <set> <span> <sstream> <stop_token> <string> <thread> <vector> <fmt/format.h> <fmt/ranges.h>)
target_precompile_headers(precompiled PRIVATE ${standard_headers})
set(precompiled precompiled)

# In a unity build the sources of a folder are one unit, and so share the cost of their headers and templates.
function(unite_by_folder target)
  set_property(TARGET ${target} PROPERTY UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
endfunction()

# One library for each folder of src/. A folder may use only those declared before it.
function(layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  unite_by_folder(${name})
  # A target sees its own folder through a link, so including one that it does not use fails to compile.
  set(headers ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${headers}/${name} SYMBOLIC)
  target_include_directories(${name} PUBLIC ${headers})
  target_precompile_headers(${name} REUSE_FROM ${precompiled})
  target_link_libraries(${name} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
endfunction()

layer(base USES fmt::fmt LIBRARIES spdlog::spdlog)
layer(codec USES base LIBRARIES OpenSSL::Crypto libsecp256k1::secp256k1 simdjson::simdjson)
layer(table USES codec)

# Nearly every file from here on includes these too.
add_library(precompiled_tables OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
target_include_directories(precompiled_tables PRIVATE src)
target_link_libraries(precompiled_tables PRIVATE fmt::fmt)
target_precompile_headers(precompiled_tables PRIVATE ${standard_headers}
  src/base/stop.hpp src/codec/hex.hpp src/codec/json.hpp src/codec/text.hpp src/table/derivation.hpp src/table/loader.hpp)
set(precompiled precompiled_tables)

layer(execution USES table)
layer(consensus USES execution)
layer(monitor USES table LIBRARIES prometheus-cpp::core)
layer(net USES monitor LIBRARIES CURL::libcurl)
layer(source USES net)
layer(era USES consensus source LIBRARIES Crc32c::crc32c Snappy::snappy)
layer(node USES consensus source)
layer(store USES net LIBRARIES Arrow::arrow_shared Parquet::parquet_shared PkgConfig::libzstd PostgreSQL::PostgreSQL)
layer(engine USES source store)
layer(contracts USES engine node)
layer(catalogue USES contracts era)
layer(staking USES catalogue)
layer(api USES staking)
layer(export USES api LIBRARIES Arrow::arrow_shared)
layer(cli USES export LIBRARIES CLI11::CLI11 indicators::indicators mimalloc PkgConfig::libuv tomlplusplus::tomlplusplus)

# The status page's files become string literals.
file(GLOB page_files CONFIGURE_DEPENDS src/api/page/*.html src/api/page/*.css src/api/page/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
foreach(path IN LISTS page_files)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND page_literals "{\"${name}\", R\"page_file(${text})page_file\"},\n")
endforeach()
file(CONFIGURE OUTPUT include/api/page_files.inc CONTENT "@page_literals@" @ONLY)

# These loops are written for the vectorizer and the unroller, which -O2 holds back.
set_source_files_properties(src/codec/checksum.cpp src/codec/hex.cpp src/codec/json_tokenizer.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
# Each kernel chooses the instructions that it is compiled to, and the datasets all use the same few names.
file(GLOB_RECURSE separate_sources src/codec/kernels/*.cpp src/consensus/datasets/*.cpp)
set_property(SOURCE ${separate_sources} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE src/cli/settings/parser.cpp src/api/routes/openapi.cpp PROPERTY COMPILE_DEFINITIONS CHAINKEEP_VERSION="${PROJECT_VERSION}")

add_executable(chainkeep src/cli/main.cpp)
target_link_libraries(chainkeep PRIVATE cli)
# Leaves room for `./dev install`, which rewrites the search path in place, however short the checkout's path is.
set_property(TARGET chainkeep PROPERTY BUILD_RPATH "$ORIGIN/../lib/chainkeep")

add_subdirectory(tests/fuzz)

find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(ZLIB REQUIRED)
file(GLOB test_sources CONFIGURE_DEPENDS tests/unit/*.cpp)
add_executable(unit_tests EXCLUDE_FROM_ALL ${test_sources})
target_compile_options(unit_tests PRIVATE -O0)
set_property(TARGET unit_tests PROPERTY UNITY_BUILD OFF)
target_precompile_headers(unit_tests PRIVATE <functional> <map> <memory> <random> <fmt/format.h> <gmock/gmock.h>)
target_compile_definitions(unit_tests PRIVATE CHAIN_DATA="${PROJECT_SOURCE_DIR}/../shared/chain-data")
target_link_libraries(unit_tests PRIVATE cli fuzz_checks GTest::gmock_main rapidcheck libsecp256k1::secp256k1 ZLIB::ZLIB)

add_library(disk_faults MODULE EXCLUDE_FROM_ALL tests/simulation/disk_faults.cpp)

find_package(benchmark REQUIRED)
add_executable(kernels EXCLUDE_FROM_ALL bench/kernels.cpp)
target_link_libraries(kernels PRIVATE codec benchmark::benchmark_main libsecp256k1::secp256k1 OpenSSL::Crypto PkgConfig::libzstd)
