#pragma once

#include "store/store.hpp"

namespace chainkeep::test {

/// What a store has been asked to do.
struct StoreCost {
    /// Each would be a query, or a look at files.
    uint64_t operations = 0;
    /// Rows that were looked at, whether or not they matched.
    uint64_t state_rows = 0;
    uint64_t data_rows = 0;
};

/// One column of a table: each row's position, and its cell as text.
using Values = std::vector<std::pair<Position, std::string>>;

/// A store for one thread, which keeps its rows in memory and its records by the real rules. It grants every claim, as
/// a real one does once a stalled worker's has expired.
class MemoryStore : public Store {
  public:
    MemoryStore(Layer layer, uint64_t chunk_size);

    /// Runs `meanwhile` once, just before the next commit that has this step, such as `replace blocks`.
    void pause_before(std::string step, std::function<void()> meanwhile);
    /// Records whole chunks as loaded and derived, at no cost however many they are. Their rows, and their entries in
    /// the log of changes, count for a read that passes over them, but are not there.
    void pad(const LoaderInfo& loader, Range range, std::function<Edges(Range)> edges_of);
    /// It adds nothing to the cost.
    Values values(const std::string& table, std::string_view column = "value") const;

    StoreCost cost;
    /// The steps of each commit that has landed, as in `clear rewards, replace blocks`; and of each that was refused.
    std::vector<std::string> commits;
    std::vector<std::string> refused;

    Layer layer() const override { return layer_; }
    void find(const Table& table, const Search& search, const RowVisitor& visit) override;
    void visit_spans(const LoaderInfo& loader, Range range, const SpanVisitor& visit) override;
    std::string location() const override { return "memory"; }
    std::vector<Setting> settings() override;
    Claims claims(std::string_view loader) override;
    std::unique_ptr<Draft> draft() override;
    std::unique_ptr<Claim> claim(std::string_view loader, Range range) override;

    void create(const Tables& /*tables*/, const std::vector<Setting>& /*settings*/) override { refuse("create"); }
    Upgradable& upgradable() override { refuse("upgradable"); }
    void replace_whole(std::span<const Rows> /*tables*/) override { refuse("replace_whole"); }
    void check_writable(const Tables& /*tables*/) override {}

  private:
    class MemoryDraft;

    struct KeptTable {
        const Table* table = nullptr;
        /// By the first column, if the table has ranges.
        std::multimap<Position, std::vector<std::optional<std::string>>> rows;
        RangeSet padded;
    };
    struct KeptSpans {
        std::vector<Span> spans;
        /// Each chunk of `padded` has spans like these.
        std::vector<Run> pattern;
        RangeSet padded;
        std::function<Edges(Range)> edges_of;
    };

    [[noreturn]] static void refuse(std::string_view what);
    void land(const Commit& commit, const std::vector<Rows>& drafted);
    void insert(const Rows& rows);
    void rewrite(const Rows& rows);
    void erase(const Tables& tables, Range range);
    std::vector<Span> spans_of(const std::string& loader, Stage stage, Range range) const;

    Layer layer_;
    uint64_t grid_;
    std::map<std::string, KeptTable> tables_;
    std::map<std::string, KeptSpans> spans_;
    uint64_t last_change_ = 0;
    uint64_t last_reorg_ = 0;
    std::string paused_step_;
    std::function<void()> meanwhile_;
};

}  // namespace chainkeep::test
