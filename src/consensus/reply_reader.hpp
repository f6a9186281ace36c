#pragma once

#include "codec/checksum.hpp"
#include "codec/json_stream.hpp"
#include "consensus/dataset.hpp"

namespace chainkeep::consensus {

/// Turns one reply of a dataset into its raw and derived rows as its bytes come, in memory that does not depend on the
/// number of validators.
class ReplyReader : public ReplyParser {
  public:
    ReplyReader(const Dataset& dataset, const Subject& subject, const Scope& scope, Batch& batch);

    void feed(std::string_view bytes) override;
    std::string finish() override;

  private:
    void read_items(std::span<const Json> items);
    void keep_distinct(std::span<const Json> items);
    void keep_part(size_t size);
    void check_streamed(Json data) const;

    const Dataset& dataset_;
    Subject subject_;
    bool keep_raw_;
    Batch& batch_;

    std::optional<JsonArrayStream> stream_;
    std::unique_ptr<StreamCheck> check_;
    /// The validator indexes that the reply has had.
    RangeSet seen_;
    std::set<std::string> distinct_;
    size_t distinct_bytes_ = 0;

    Checksum hash_;
    /// What is not yet in a part.
    std::string held_;
    uint64_t parts_ = 0;
};

}  // namespace chainkeep::consensus
