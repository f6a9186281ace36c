#pragma once

#include "engine/repair/findings.hpp"
#include "monitor/notice.hpp"

namespace chainkeep::api {

/// A loader's positions by their state. None is in two of these, and one that is in none is not due.
struct Tally {
    RangeSet done;
    /// A writer that is alive is going to fill these.
    RangeSet in_progress;
    RangeSet missing;
    RangeSet failed;
    RangeSet unavailable;
    /// These two are not due.
    RangeSet left_out;
    RangeSet expired;

    RangeSet due() const;
    /// Nothing if nothing is due.
    std::optional<double> percent_done() const;
};

struct LoaderStatus {
    LoaderReport report;
    /// Without those that a writer is going to mend.
    std::vector<Finding> findings;
    Tally tally;
    RangeSet raw_expired;
    /// Of the first and the last position that it has derived.
    std::optional<Timestamp> first_time;
    std::optional<Timestamp> last_time;
    std::optional<uint64_t> size_bytes;
};

/// Tells, for one loader after another in the catalogue's order, what it lacks and whether anyone is seeing to that.
class Assessor {
  public:
    /// `writers` are those that are alive and not frozen. Only what is within `bounds` counts.
    Assessor(const Catalogue& catalogue, const LayerReport& report, std::vector<Notice> writers, Range bounds)
        : catalogue_(catalogue),
          report_(report),
          writers_(std::move(writers)),
          bounds_(bounds),
          planned_(report.coverage) {}

    LoaderStatus assess(const Loader& loader, const std::vector<Finding>& findings);

  private:
    std::vector<const Notice*> writers_of(const Loader& loader) const;
    std::optional<std::string> describe_gap(const Loader& loader, Range gap) const;
    void add_finding(LoaderStatus& status, const Loader& loader, const Finding& finding) const;
    RangeSet ahead_of(const Loader& loader, const Intent& intent) const;
    RangeSet in_progress(const Loader& loader, RangeSet taken_up) const;
    void add_to_plan(const Loader& loader, const RangeSet& ranges);

    const Catalogue& catalogue_;
    const LayerReport& report_;
    std::vector<Notice> writers_;
    Range bounds_;
    /// The coverage as it will be when the writers are done, for the loaders assessed so far.
    Coverage planned_;
};

}  // namespace chainkeep::api
