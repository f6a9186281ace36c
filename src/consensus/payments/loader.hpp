#pragma once

#include "consensus/dataset_loader.hpp"

namespace chainkeep::consensus {

const LoaderInfo& payments_info();

/// Fills `proposer_payments`. It asks an execution node for the receipts of the filter's own blocks, and no others.
class PaymentsLoader : public FetchedLoader {
  public:
    explicit PaymentsLoader(Network network) : network_(std::move(network)) {}

    const LoaderInfo& info() const override { return payments_info(); }
    Range supported() const override {
        return {network_.spec->start_of(Fork::bellatrix), network_.spec->known_slots().end};
    }
    Stage input_stage() const override { return Stage::transform; }

    LoaderOptions options_at(Stage stage, const LoaderOptions& wanted) const override;
    bool covers(const LoaderOptions& stored, const LoaderOptions& wanted) const override;
    Position first_affected(const LoaderOptions& stored, const LoaderOptions& wanted) const override;
    LoaderOptions unite(LoaderOptions one, const LoaderOptions& other) const override;

    ReplyTraits replies() const override { return {.needs_state = false, .from_other_layer = true}; }
    Questions questions(Range units, const LoaderOptions& options, const StoredInputs& stored) const override;
    Questions questions_about(const Link& /*block*/, const LoaderOptions& /*options*/) const override { return {}; }

  private:
    Network network_;
};

}  // namespace chainkeep::consensus
