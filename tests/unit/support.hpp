#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "base/error.hpp"

/// Expects `statement` to throw `Kind`, with `cause` in its message.
#define EXPECT_REFUSED(statement, Kind, cause) \
    EXPECT_THAT([&] { (void)(statement); }, testing::ThrowsMessage<Kind>(testing::HasSubstr(cause)))

#define SKIP_WITHOUT_CHAIN_DATA() \
    if (!std::filesystem::exists(CHAIN_DATA)) GTEST_SKIP() << "no recorded chain data beside the checkout"

namespace chainkeep::test {

/// The bytes of hex digits that have no `0x`, and may have spaces.
std::string bytes_of(std::string_view digits);

/// A file of the recorded chain data, unzipped if need be.
std::string recorded(const std::string& path);

/// The rows of a recorded `index.tsv`, by column name.
std::vector<std::map<std::string, std::string>> recorded_index(const std::string& folder);

/// A folder that is removed with this object.
class ScratchFolder {
  public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    const std::string& path() const { return path_; }

  private:
    std::string path_;
};

}  // namespace chainkeep::test
