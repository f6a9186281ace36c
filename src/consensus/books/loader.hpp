#pragma once

#include "consensus/books/calendar.hpp"
#include "consensus/dataset_loader.hpp"

namespace chainkeep::consensus {

const LoaderInfo& books_info();

/// Derives `validator_days`. A day is due once every input is stored for it and for its margins, and it has rows for
/// the validators that all of those were kept for.
class BooksLoader : public DerivedLoader {
  public:
    explicit BooksLoader(Network network) : network_(std::move(network)), calendar_(*network_.spec) {}

    const LoaderInfo& info() const override { return books_info(); }
    Range supported() const override;
    uint64_t longest_silence() const override { return 2 * network_.spec->slots_a_day(); }
    uint64_t piece_size(const LoaderOptions& /*options*/, uint64_t /*chunk_size*/) const override {
        return network_.spec->slots_a_day();
    }

    bool looks_back() const override { return true; }
    RangeSet with_inputs(const Coverage& coverage, std::string_view chain) const override;
    Range needs(const LoaderInfo& input, Range range) const override;
    Range inputs_of(Range units, const Coverage& coverage) const override;
    Range depending_on(Range changed, const Coverage& coverage) const override;

    std::optional<std::string> describe_gap(Range gap, const LoaderOptions& options) const override;
    std::vector<Remark> discrepancies(const TableScan& scan, Range range) const override;
    void derive(Range units, const LoaderOptions& options, const StoredInputs& stored, Batch& batch) const override;

  private:
    Network network_;
    Calendar calendar_;
};

}  // namespace chainkeep::consensus
