#pragma once

#include "table/rows.hpp"

namespace chainkeep::postgres {

/// The rows as the tuples of a binary COPY, without its header and trailer.
std::string to_copy_tuples(const Rows& rows);

}  // namespace chainkeep::postgres
