#pragma once

#include "engine/pipeline.hpp"
#include "engine/plan/bounds.hpp"

namespace chainkeep {

/// From Gloas, the block that follows the stored ones decides on the last stored payload. If that block has been
/// replaced by one that decides otherwise, this stores the payload's range again.
void mend_last_payload(const Pipeline& pipeline, const ChainView& view, const RetryBudget& budget);

/// Makes the stored blocks part of the nodes' chain. After a reorg, one commit replaces the orphaned rows with the
/// new chain's, as far as the old ones went and no further than `end`. Then it records what `view` has finalized.
/// Throws ChainParted where no reorg can explain the difference, unless the chains part within `forced`.
void reconcile(const Pipeline& pipeline, const ChainView& view, Position end, const RetryBudget& budget,
               Range forced = {});

/// Both of those, again for as long as the chain or the store moves meanwhile. Gives the view that it ended with.
ChainView catch_up_with_reorgs(const Pipeline& pipeline, const Bounds& bounds, ChainView view,
                               const RetryBudget& budget, Range forced = {});

}  // namespace chainkeep
