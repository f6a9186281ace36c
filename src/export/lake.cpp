#include "export/lake.hpp"

#include "base/log.hpp"
#include "export/lake_table.hpp"
#include "export/reading.hpp"

namespace chainkeep::exporting {
namespace {

constexpr double poll_seconds = 0.5;
constexpr double minute = 60;

std::deque<LakeTable> open_tables(const Lake& lake, const std::vector<Request>& requests, const std::stop_token& stop) {
    std::deque<LakeTable> tables;
    for (const Request& request : requests) tables.emplace_back(lake.destination, request, lake.file_bytes, stop);
    return tables;
}

/// The gap at which a table waits moves all the time beside a backfill, so it is told at most once a minute.
class Waiting {
  public:
    bool is_news(const Gap& gap) {
        if (gap.range.begin == told_ || steady_seconds() < quiet_until_) return false;
        told_ = gap.range.begin;
        quiet_until_ = steady_seconds() + minute;
        return true;
    }

  private:
    std::optional<Position> told_;
    double quiet_until_ = 0;
};

}  // namespace

void fill_lake(const Lake& lake, const std::vector<Request>& requests, const std::stop_token& stop) {
    std::deque<LakeTable> tables = open_tables(lake, requests, stop);
    std::ranges::for_each(tables, &LakeTable::require_all);
    for (LakeTable& table : tables) {
        table.prepare();
        until_unchanged([&] {
            // The store may have changed while the tables before this one were written.
            table.require_all();
            if (const auto gap = table.catch_up()) throw Incomplete({*gap});
        });
        table.tell();
    }
}

void follow_into_lake(const Lake& lake, const std::vector<Request>& requests,
                      const std::function<void(const Gap&)>& tell, const std::stop_token& stop) {
    std::deque<LakeTable> tables = open_tables(lake, requests, stop);
    std::ranges::for_each(tables, &LakeTable::prepare);
    std::vector<Waiting> waits(tables.size());
    log::info("following the store, and exporting what is finalized");
    for (;;) {
        const double began = steady_seconds();
        for (const auto& [table, waiting] : std::views::zip(tables, waits)) {
            try {
                const auto gap = table.catch_up();
                // A start that is only estimated might never be the one that a writer reaches.
                if (gap && (gap->is_on_purpose() || gap->since)) throw Incomplete({*gap});
                if (gap && waiting.is_news(*gap)) tell(*gap);
            } catch (const Changed& change) {
                log::info("{}; reading again", change.what());
            }
        }
        // Where finality moves with each block, the last files would else be written again without a break.
        sleep_seconds(std::clamp(4 * (steady_seconds() - began), poll_seconds, minute), stop);
    }
}

}  // namespace chainkeep::exporting
