#include <algorithm>
#include <deque>

#include "consensus/datasets/all.hpp"

namespace chainkeep::consensus {
namespace {

struct Change {
    uint64_t validator_index;
    std::string_view field;
    Position previous_slot;
    std::optional<std::string> old_value;
    std::string new_value;
};

using Row = const SubjectItem<Change>&;

const auto table = slot_table<Subject, Change>(
    "validator_changes", "What differs between each stored snapshot of `validators` and the one before it.",
    {"validator_index", "field"},
    {
        {"validator_index", "The validator.", [](Row r) { return r.item.validator_index; }},
        {"field", "`effective_balance`, `slashed`, `status` or `withdrawal_credentials`.",
         [](Row r) { return r.item.field; }},
        {"previous_slot", "The slot of the snapshot before.", [](Row r) { return r.item.previous_slot; }},
        {"old_value", "As text; NULL for a validator that is new.", [](Row r) { return r.item.old_value; }},
        {"new_value", "As text.", [](Row r) { return r.item.new_value; }},
    },
    {"validator_index"});

/// Small, as one is held for each validator.
struct Watched {
    Hash credentials{};
    uint64_t effective_balance = 0;
    /// A place in the list of the statuses seen.
    uint16_t status = 0;
    bool slashed = false;
    bool exists = false;

    bool operator==(const Watched&) const = default;
};

class Statuses {
  public:
    Watched read(const StoredRow& row) {
        const size_t status = std::ranges::find(names_, row.text("status")) - names_.begin();
        if (status == names_.size()) names_.emplace_back(row.text("status"));
        return {row.hash("withdrawal_credentials"), row.number("effective_balance"), static_cast<uint16_t>(status),
                row.number("slashed") != 0, true};
    }

    /// In the order of the fields' names.
    std::array<std::string, 4> texts(const Watched& watched) const {
        return {std::to_string(watched.effective_balance), watched.slashed ? "1" : "0", names_[watched.status],
                to_hex(watched.credentials)};
    }

  private:
    std::vector<std::string> names_;
};

void derive(const Subject& subject, Position previous, const TableScan& scan, Batch& batch) {
    constexpr std::array<std::string_view, 4> fields{"effective_balance", "slashed", "status",
                                                     "withdrawal_credentials"};
    const Table snapshot =
        validators().info.table("validators").select({"validator_index", fields[0], fields[1], fields[2], fields[3]});
    Statuses statuses;
    std::deque<Watched> before;
    scan(snapshot, {previous, previous + 1}, [&](const StoredRow& row) {
        const uint64_t index = row.number("validator_index");
        before.resize(std::max(before.size(), index + 1));
        before[index] = statuses.read(row);
    });
    scan(snapshot, {subject.position, subject.position + 1}, [&](const StoredRow& row) {
        const uint64_t index = row.number("validator_index");
        const Watched old = index < before.size() ? before[index] : Watched();
        const Watched now = statuses.read(row);
        if (old == now || !subject.validators.keeps(index)) return;
        const auto old_texts = statuses.texts(old);
        const auto new_texts = statuses.texts(now);
        for (size_t i = 0; i < fields.size(); ++i) {
            const auto old_text = old.exists ? std::optional(old_texts[i]) : std::nullopt;
            if (old_text != new_texts[i])
                batch.add(table, {subject, {index, fields[i], previous, old_text, new_texts[i]}, 0});
        }
    });
}

}  // namespace

const Dataset& validator_changes() {
    static const Dataset dataset{
        .info = {.name = "validator_changes", .version = 1, .derived = {&table}, .inputs = {"validators"}},
        .cadence = Cadence::snapshots,
        .derive = derive,
    };
    return dataset;
}

}  // namespace chainkeep::consensus
