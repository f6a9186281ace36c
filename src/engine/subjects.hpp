#pragma once

#include "engine/dataset_plan.hpp"

namespace chainkeep {

/// What a dataset has a reply or rows for in a range, with the stored blocks that those point into.
struct Subjects {
    Subjects(const DatasetPlan& plan, Range range, const Scope& scope);
    Subjects(const Subjects&) = delete;
    Subjects& operator=(const Subjects&) = delete;

    std::vector<consensus::BlockFacts> blocks;
    std::vector<consensus::Subject> list;

  private:
    std::vector<Position> positions(const DatasetPlan& plan, Range range, const Scope& scope) const;
};

}  // namespace chainkeep
