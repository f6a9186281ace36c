#pragma once

#include "base/range.hpp"
#include "monitor/health.hpp"
#include "monitor/node_status.hpp"
#include "table/scope.hpp"

namespace chainkeep {

/// What a writer is going to fill.
struct Intent {
    Range range;
    std::vector<std::string> loaders;
    bool fetches = false;
    bool derives = false;
    /// It stays, and takes up whatever becomes due.
    bool follows = false;
    LoaderOptions options;
};

/// How far a writer is with the work in hand.
struct Headway {
    /// What is counted, in the plural.
    std::string unit;
    uint64_t done = 0;
    uint64_t total = 0;
    std::optional<uint64_t> seconds_left;
};

/// What a writer tells the readers of a store about its work on one chain.
struct Notice {
    /// It names the process and the chain.
    std::string writer;
    /// Of two notices of one writer, the higher counts.
    uint64_t number = 0;
    Layer layer{};
    Timestamp posted_at;
    /// A writer that has posted no other by then is frozen.
    Timestamp valid_until;

    Intent intent;
    bool caught_up = false;
    std::optional<Headway> headway;
    std::optional<health::Stall> stall;

    std::optional<Position> head;
    std::vector<NodeStatus> nodes;
    /// Since when none of them has been in sync.
    std::optional<Timestamp> nodes_out_since;

    bool is_frozen(Timestamp now) const { return now > valid_until; }

    /// One line of JSON.
    std::string text() const;
    /// Nothing if it is no notice that this release can read.
    static std::optional<Notice> parse(std::string_view text);
};

/// These keep this process's own notices, which are newer than those in the store, and there even if posting fails.
void keep_own_notice(const Notice& notice);
void drop_own_notice(std::string_view writer);

/// The newest notice of each writer of a layer, among `posted` and this process's own.
std::vector<Notice> current_notices(Layer layer, const std::vector<std::string>& posted);

}  // namespace chainkeep
