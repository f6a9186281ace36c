#pragma once

#include "engine/plan/goal.hpp"
#include "engine/plan/job.hpp"

namespace chainkeep {

/// The job for the first due position of `piece`, from what the store says now.
std::optional<Job> plan_job(StoreReader& store, const Goal& goal, Range piece);

/// A job that fetches `range` again, and narrows the scope of nothing that is stored there. A chain's takes in whole
/// the spans that it overlaps, as only at a span's edges can its links be checked.
Job plan_refetch(StoreReader& store, const Goal& goal, Range range);

/// `scope`, and all that the spans of `basis` have.
Scope widened(const Loader& loader, Scope scope, const std::vector<Span>& basis);

/// The steps that remove from every loader the rows that depend on `changed` of `input`.
std::vector<CommitStep> clear_dependents(const Catalogue& catalogue, const Coverage& coverage, const LoaderInfo& input,
                                         Range changed);

}  // namespace chainkeep
