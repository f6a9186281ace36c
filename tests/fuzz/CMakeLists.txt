# The unit tests call the checks too, on generated input.
file(GLOB check_sources CONFIGURE_DEPENDS *_checks.cpp)
add_library(fuzz_checks OBJECT EXCLUDE_FROM_ALL ${check_sources})
set_property(TARGET fuzz_checks PROPERTY UNITY_BUILD OFF)
target_compile_options(fuzz_checks PRIVATE $<$<CONFIG:Release>:-O0>)
target_include_directories(fuzz_checks PUBLIC . ${PROJECT_BINARY_DIR}/include/api ${PROJECT_BINARY_DIR}/include/cli)
target_link_libraries(fuzz_checks PUBLIC era node PRIVATE simdjson::simdjson)

# Only the parsers of api/ and cli/, which spares building the stores with sanitizers.
set(parsers api/query/cursor.cpp api/http/parameters.cpp cli/settings/dotenv.cpp cli/settings/sheet.cpp cli/settings/text_file.cpp cli/settings/validator_file.cpp cli/settings/validator_list.cpp cli/settings/values.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_library(fuzz_parsers OBJECT EXCLUDE_FROM_ALL ${parsers})
target_link_libraries(fuzz_parsers PRIVATE fuzz_checks)
set_target_properties(fuzz_parsers PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

# It links only in the `fuzz` preset; the others give the linter its compile command.
add_executable(fuzzer EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_checks fuzz_parsers)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
