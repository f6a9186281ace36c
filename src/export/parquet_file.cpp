#include "export/parquet_file.hpp"

#include <unistd.h>

#include "store/parquet/writer.hpp"
#include "store/reader.hpp"

namespace chainkeep::exporting {

/// The path by which a writer can open a file that has no name.
// NOLINTNEXTLINE(misc-use-internal-linkage): in a unity build GCC wants a member's type as visible as its class
class Alias {
  public:
    explicit Alias(const os::File& file) : descriptor_(file.duplicate()) {}
    Alias(const Alias&) = delete;
    Alias& operator=(const Alias&) = delete;
    ~Alias() { ::close(descriptor_); }

    std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

  private:
    int descriptor_;
};

namespace {

/// The alias would tell the user nothing.
void naming_folder(const os::File& file, const std::function<void()>& write) {
    try {
        write();
    } catch (const Error& error) {
        const std::string_view message = error.what();
        throw Error("cannot write a temporary file in {}{}; TMPDIR chooses the folder", file.path(),
                    message.substr(std::min(message.find(": "), message.size())));
    }
}

}  // namespace

struct ParquetFile::Writer {
    Writer(const Table& table, const os::File& file) : alias(file), parquet(table, StagedFile(alias.path())) {}

    Alias alias;
    ParquetWriter parquet;
};

ParquetFile::ParquetFile(const Table& table) {
    naming_folder(file_, [&] { writer_ = std::make_unique<Writer>(table, file_); });
}

ParquetFile::~ParquetFile() = default;

void ParquetFile::write(const Rows& rows) {
    naming_folder(file_, [&] { writer_->parquet.write(rows); });
}

const os::File& ParquetFile::finish() {
    naming_folder(file_, [&] { writer_->parquet.finish(); });
    return file_;
}

void visit_parquet(const os::File& file, const Table& table, const std::string& position, Range range,
                   const RowVisitor& visit) {
    read_parquet(file, table, std::nullopt, [&](const StoredRow& row) {
        if (range.contains(row.number(position))) visit(row);
    });
}

}  // namespace chainkeep::exporting
