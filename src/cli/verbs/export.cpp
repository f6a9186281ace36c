#include "cli/verbs/verbs.hpp"

namespace chainkeep::cli {

int export_tables(const Options& /*options*/, const std::stop_token& /*stop*/) {
    return 2;
}

}  // namespace chainkeep::cli
