#pragma once

#include "consensus/dataset.hpp"

namespace chainkeep::consensus {

const Dataset& validators();
const Dataset& validator_changes();
const Dataset& rewards();
const Dataset& attestation_rewards();
const Dataset& sync_committee_rewards();
const Dataset& proposer_duties();
const Dataset& committees();
const Dataset& sync_committees();
const Dataset& attestation_duties();
const Dataset& sync_participation();
const Dataset& pending_deposits();
const Dataset& pending_partial_withdrawals();
const Dataset& pending_consolidations();
const Dataset& queued_deposits();
const Dataset& next_consolidations();
const Dataset& leaving_validators();
const Dataset& blob_sidecars();
const Dataset& data_column_sidecars();

/// Each comes after its inputs.
inline std::vector<const Dataset*> all_datasets() {
    return {&rewards(),
            &attestation_rewards(),
            &sync_committee_rewards(),
            &proposer_duties(),
            &committees(),
            &sync_committees(),
            &attestation_duties(),
            &sync_participation(),
            &pending_deposits(),
            &pending_partial_withdrawals(),
            &pending_consolidations(),
            &queued_deposits(),
            &next_consolidations(),
            &leaving_validators(),
            &blob_sidecars(),
            &data_column_sidecars(),
            &validators(),
            &validator_changes()};
}

}  // namespace chainkeep::consensus
