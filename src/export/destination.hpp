#pragma once

#include <memory>
#include <set>

#include "net/retry.hpp"
#include "store/linux.hpp"

namespace chainkeep::exporting {

/// Where a lake is kept. Folders are relative to its root, and are made as they are needed.
class Destination {
  public:
    virtual ~Destination() = default;

    /// For messages: it holds no credentials.
    virtual std::string where(const std::string& folder) const = 0;
    virtual std::set<std::string> list(const std::string& folder) = 0;
    /// The file, or a copy of it. Nothing if there is none.
    virtual std::optional<os::File> get(const std::string& folder, const std::string& name) = 0;
    /// It appears whole or not at all, in place of any that has the name.
    virtual void put(const std::string& folder, const std::string& name, const os::File& content) = 0;
    virtual void remove(const std::string& folder, const std::string& name) = 0;
};

std::unique_ptr<Destination> open_folder(std::string root);

/// For `s3://bucket/prefix`, with the AWS variables of the environment. A process can open only one. Throws UsageError.
std::unique_ptr<Destination> open_bucket(std::string_view url, const RetryBudget& budget);

}  // namespace chainkeep::exporting
