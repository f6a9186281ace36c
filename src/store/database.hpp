#pragma once

#include <atomic>
#include <map>

#include "net/retry.hpp"
#include "store/store.hpp"

/// What PostgreSQL and ClickHouse stores share.
namespace chainkeep {

/// The comment on each table that we create starts with this, which is how we tell them from other people's.
inline constexpr std::string_view ownership_mark = "chainkeep: ";

/// Whether it has only letters, digits and `_`, and so is safe in SQL.
bool is_plain_name(std::string_view name);

/// The schema or database of `layer`. If only the other layer's is named, the default is made from that name, so that
/// one setting keeps two networks apart. It is safe in SQL. Throws UsageError.
std::string schema_name(const StoreOptions& options, Layer layer);

/// Throws if `comments`, by table name, has `table` as someone else's. Else tells whether it exists.
bool exists_as_ours(const std::map<std::string, std::string>& comments, const std::string& table,
                    std::string_view place);

/// Retries work on a database that is out of reach, restarting or busy.
class DatabaseRetry {
  public:
    explicit DatabaseRetry(StoreOptions options) : options_(std::move(options)) {}

    const std::stop_token& stop() const { return options_.stop; }
    void note_contact() { reached_ = true; }

    /// Runs `attempt` until it throws no Retryable. In the end it throws a plain Error: no other work can go on.
    auto run(auto&& attempt) {
        for (Retry tries({reached_ ? options_.retry_seconds : options_.first_contact_seconds, stop()}, /*ways=*/1);;) {
            try {
                return attempt();
            } catch (const BadData&) {
                throw;  // It is about the rows, and comes from the caller's visitor.
            } catch (const Retryable& error) {
                pause(tries, error);
            }
        }
    }

  private:
    static void pause(Retry& tries, const Retryable& error);

    StoreOptions options_;
    std::atomic<bool> reached_ = false;
};

/// `visit`, but a read that starts over skips the rows that an earlier try has visited.
class ResumedVisitor {
  public:
    explicit ResumedVisitor(const RowVisitor& visit) : visit_(visit) {}

    RowVisitor from_the_start() {
        return [this, seen = size_t{0}](const StoredRow& row) mutable {
            if (++seen <= visited_) return;
            ++visited_;
            visit_(row);
        };
    }

  private:
    const RowVisitor& visit_;
    size_t visited_ = 0;
};

}  // namespace chainkeep
