#pragma once

#include <mutex>

#include "store/parquet/staging.hpp"
#include "store/parquet/table_folder.hpp"

namespace chainkeep {

struct ListedFile {
    Range range;
    Generation generation = Generation::final;

    bool operator==(const ListedFile&) const = default;
};

enum class Order : uint8_t { ascending, descending };

/// Which files one table has, without listing its folder. Each commit appends what it changed to a journal, and ends
/// with the version that it sealed the folder with. The journal is only a cache: where the folder has another version,
/// the folder is listed. Any number of threads may use this, and reading takes no lock on the store.
class FileList {
  public:
    /// `spare` is a free name beside the journal, for the writer.
    FileList(std::string folder, std::string journal, std::string spare)
        : folder_(std::move(folder)), journal_(std::move(journal)), spare_(std::move(spare)) {}

    struct Found {
        std::vector<ListedFile> files;
        /// The folder's version when it had them.
        std::optional<Version> version;
    };
    /// The files that overlap `range`, or the first or last few of them.
    Found overlapping(Range range, size_t most = no_end, Order order = Order::ascending);
    size_t count();
    size_t count_fresh();
    /// Of all the files. Only where the journal does not know the folder is each one looked at.
    uint64_t size_in_bytes() const;

    /// It is another after each commit to the table, also on a file system whose times are too coarse for a seal.
    using Stamp = std::pair<std::optional<Version>, std::optional<Version>>;
    Stamp stamp();
    /// The folder's version, if the journal knows it.
    std::optional<Version> known_version();
    /// The names that have changed since the folder had `version`.
    Backlog backlog_since(std::optional<Version> version);

    /// One line of the journal.
    struct Entry;
    /// What to write to the journal for a commit. Both calls need the store's lock.
    struct Update {
        std::string entries;
        bool starts_over = false;
    };
    /// Before the folder changes. `delta` may have the files of other tables too.
    Update prepare(const std::string& table, const Delta& delta, Version next);
    /// At once after it has.
    void write(const Update& update) const;

  private:
    struct State {
        /// In order, and without the base file.
        std::vector<ListedFile> files;
        size_t fresh = 0;
        std::optional<Version> version;

        void apply(const Entry& entry);
    };

    const State& present();
    void read_journal();
    uint64_t size_of(Range file) const;
    uint64_t add_up_sizes() const;
    void list_folder(std::optional<Version> version);

    std::string folder_;
    std::string journal_;
    std::string spare_;

    std::mutex mutex_;
    State journalled_;
    /// How many of the journal's entries that has.
    size_t entries_read_ = 0;
    State listed_;
    /// The journal's version when the folder was listed.
    std::optional<Version> listed_after_;
};

/// The lists of a layer's tables.
class FileLists {
  public:
    FileLists(std::string live, std::string journals) : live_(std::move(live)), journals_(std::move(journals)) {}

    FileList& of(const std::string& table);
    const std::string& journals() const { return journals_; }

  private:
    std::string live_;
    std::string journals_;
    std::mutex mutex_;
    std::map<std::string, FileList> lists_;
};

}  // namespace chainkeep
