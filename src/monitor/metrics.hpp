#pragma once

#include <optional>
#include <string>

#include "table/loader.hpp"

/// What Prometheus is told. The consensus layer keeps beacon-indexer's names and labels; the execution layer has the
/// same under `chainkeep_execution_`, so that it changes no old dashboard's sums.
namespace chainkeep::metrics {

/// `endpoint` is a route's pattern or a method's name.
void note_request(Layer layer, std::string_view endpoint, std::string_view status, double seconds);
void note_retry();
void note_failed_check();
void note_reorg(Layer layer);

void note_head(Layer layer, Position head);
/// Nothing until a node has told.
std::optional<Position> head_of(Layer layer);
/// The last positions that the store has loaded and derived. One loader's lag is also that of the name `all`.
void note_coverage(const LoaderInfo& loader, std::optional<Position> loaded, std::optional<Position> derived,
                   Position head, bool stands_for_all);

void note_fork(std::string_view network, std::string_view fork, std::string_view version, uint64_t epoch,
               Position start, bool is_known);

/// Counts a piece of work as under way for as long as it lives. `operation` is `load` or `transform`.
class UnderWay {
  public:
    UnderWay(const LoaderInfo& loader, std::string_view operation);
    UnderWay(const UnderWay&) = delete;
    UnderWay& operator=(const UnderWay&) = delete;
    ~UnderWay();
    void note_completed(size_t chunks) const;

  private:
    const LoaderInfo& loader_;
    std::string_view operation_;
    double started_;
};

void note_rows(const LoaderInfo& loader, const Table& table, size_t count);
void note_chunks(const LoaderInfo& loader, std::string_view status, size_t chunks);
void note_transform_failure(const LoaderInfo& loader, Position position);

/// The values of one gauge at one moment, each with its labels.
struct Readings {
    std::string name;
    std::string help;
    std::vector<std::pair<std::map<std::string, std::string>, double>> values;
};
/// In Prometheus's text format. Nothing is kept, so a series that is left out ends.
std::string exposition_of(const std::vector<Readings>& gauges);

/// All the others, in Prometheus's text format.
std::string exposition();

}  // namespace chainkeep::metrics
