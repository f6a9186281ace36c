#include "node/logs/receipt_scan.hpp"

#include "node/logs/headers.hpp"

namespace chainkeep {
namespace {

using execution::BriefHeader;
using execution::LogFilter;

/// A block that can have no wanted log.
struct SkippedBlock : Record {
    explicit SkippedBlock(const BriefHeader& its) : header(its) {}

    Link link() const override { return header.link; }
    void add_rows(Batch& /*batch*/, const Scope& /*scope*/) override {}

    BriefHeader header;
};

/// Gives whole blocks only where their headers' blooms may have a wanted log.
class BloomReader : public ChainReader {
  public:
    BloomReader(ExecutionNodes& nodes, Route& route, Range range, const std::vector<LogFilter>& filters)
        : headers_(route, nodes.chain()) {
        const auto numbers = std::views::iota(range.begin, range.end) | std::ranges::to<std::vector>();
        headers_.fetch(numbers);
        for (const Position number : numbers) {
            const auto& bloom = headers_.at(number).bloom;
            if (!bloom ||
                std::ranges::any_of(filters, [&](const LogFilter& filter) { return filter.may_pass(*bloom); }))
                wanted_.add({number, number + 1});
        }
        whole_blocks_ = nodes.read_some(route, range, wanted_);
    }

    std::unique_ptr<Record> block_at(Position number) override {
        return wanted_.contains(number) ? whole_blocks_->block_at(number)
                                        : std::make_unique<SkippedBlock>(headers_.at(number));
    }
    std::unique_ptr<Record> block_of(const Link& link) override { return whole_blocks_->block_of(link); }
    std::optional<Link> header_at(Position number) override { return whole_blocks_->header_at(number); }
    void expect_headers(Range range) override { whole_blocks_->expect_headers(range); }
    std::optional<Link> header_of(const Hash& hash) override { return whole_blocks_->header_of(hash); }
    Link tip() override { return whole_blocks_->tip(); }

  private:
    Headers headers_;
    RangeSet wanted_;
    std::unique_ptr<ChainReader> whole_blocks_;
};

}  // namespace

ScannedLogs scan_receipts(ExecutionNodes& nodes, const std::vector<LogFilter>& filters, Range range, Skipping skipping,
                          Tie tie, size_t attempt, const RetryBudget& budget) {
    ScannedLogs scanned;
    const RecordVisitor visit = [&](const Record& record) {
        const auto* whole = dynamic_cast<const execution::BlockRecord*>(&record);
        execution::BlockLogs block = whole != nullptr
                                         ? execution::logs_of(whole->block())
                                         : execution::BlockLogs{record.link().position, record.link().hash,
                                                                dynamic_cast<const SkippedBlock&>(record).header.time};
        std::erase_if(block.logs, [&](const execution::EventLog& log) { return !passes_any(filters, log); });
        block.logs.shrink_to_fit();
        merge_into(scanned.blocks, std::move(block));
    };
    scanned.edges = nodes.walk(range, tie, attempt, visit, budget, [&](Route& route) -> std::unique_ptr<ChainReader> {
        if (skipping == Skipping::none || !nodes.chain().runs_plain_evm()) return nodes.read(route, range);
        return std::make_unique<BloomReader>(nodes, route, range, filters);
    });
    return scanned;
}

}  // namespace chainkeep
