#include "export/plain.hpp"

#include <cstdio>

#include "api/query/row_json.hpp"
#include "base/log.hpp"
#include "export/local_files.hpp"
#include "export/parquet_file.hpp"
#include "export/reading.hpp"
#include "table/csv.hpp"

namespace chainkeep::exporting {
namespace {

using ByteSink = std::function<void(std::string_view)>;

/// So much text is held back, which lets a small export start again unseen.
constexpr size_t held_bytes = 4 << 20;
constexpr size_t text_batch_bytes = 256 << 10;

void append_json_lines(const Table& table, const Rows& rows, std::string& out) {
    for (size_t row = 0; row < rows.count; ++row) {
        JsonObject json;
        for (const auto& [column, cells] : std::views::zip(rows.table->columns, rows.columns))
            json.add(column.name, api::cell_json(table, column, cells, row));
        out.append(json.text()).push_back('\n');
    }
}

/// One try at one table.
class TableExport {
  public:
    TableExport(const Request& request, const std::stop_token& stop) : subject_(request.subject), stop_(stop) {
        if (!subject_.has_positions()) return;
        holdings_.emplace(subject_);
        require_whole(request, *holdings_);
        ranges_ = holdings_->stored.clip(holdings_->range_of(request.wanted));
        reading_.emplace(subject_, *holdings_, ranges_, stop);
    }

    void write(Format format, const ByteSink& sink) {
        if (format == Format::parquet) {
            ParquetFile file(subject_.output);
            read(std::bind_front(&ParquetFile::write, &file), Rows::full_bytes);
            return visit_bytes(file.finish(), sink);
        }
        std::string text = format == Format::csv ? csv_header(subject_.output) : "";
        const auto add = [&](const Rows& rows) {
            format == Format::csv ? append_csv(rows, text) : append_json_lines(subject_.table, rows, text);
            if (text.size() < held_bytes) return;
            sink(text);
            text.clear();
        };
        read(add, text_batch_bytes);
        sink(text);
    }

    void check() {
        if (reading_) reading_->check();
    }

    void tell() const {
        log::info("exported {} rows of {}{}", count_, subject_.name(),
                  ranges_.empty() ? "" : ", in " + describe(subject_.layer(), ranges_.hull()));
    }

  private:
    void read(const Batch::Sink& sink, size_t batch_bytes) {
        Batcher batcher(subject_.output, sink, stop_, batch_bytes);
        const RowVisitor visit = std::bind_front(&Batcher::add, &batcher);
        reading_ ? reading_->visit_until(no_end, visit) : visit_whole_table(subject_, visit);
        batcher.flush();
        count_ = batcher.count();
    }

    const Subject& subject_;
    std::stop_token stop_;
    std::optional<Holdings> holdings_;
    RangeSet ranges_;
    std::optional<Reading> reading_;
    uint64_t count_ = 0;
};

/// A new file, or else a comparison with the one that has its name.
class Output {
  public:
    Output(const std::string& folder, const std::string& name)
        : path_(os::join(folder, name)), present_(os::File::open_if_exists(path_)) {
        if (!present_) added_.emplace(folder, name);
    }

    void append(std::string_view bytes) {
        if (added_) return added_->append(bytes);
        std::string old(bytes.size(), '\0');
        old.resize(present_->read_at(compared_, old));
        if (old != bytes) refuse();
        compared_ += bytes.size();
    }

    void check() const {
        if (present_ ? present_->size() != compared_ : os::status(path_).has_value()) refuse();
    }

    void publish() {
        if (added_) added_->publish();
    }

  private:
    [[noreturn]] void refuse() const {
        throw Error("{} exists with other content, and is not replaced; remove it, or give another --to", path_);
    }

    std::string path_;
    std::optional<os::File> present_;
    uint64_t compared_ = 0;
    std::optional<NewFile> added_;
};

}  // namespace

void require_whole(const Request& request, const Holdings& holdings, const RangeSet& elsewhere) {
    const Subject& subject = request.subject;
    if (auto gaps = holdings.gaps(request.wanted, elsewhere); !gaps.empty()) throw Incomplete(std::move(gaps));
    if (holdings.stored.empty() && elsewhere.empty())
        throw Error("the store has nothing of {}, which chainkeep sync fills with the loader {}{}", subject.name(),
                    subject.loader, subject.table.name.starts_with("raw_") ? " and --raw" : "");
}

void export_to_stdout(const Request& request, Format format, const std::stop_token& stop) {
    bool has_written = false;
    const auto print = [&](std::string_view bytes) {
        has_written = true;
        if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0)
            throw Error("cannot write to stdout: {}", std::generic_category().message(errno));
    };
    until_unchanged(
        [&] {
            TableExport table(request, stop);
            table.write(format, print);
            table.tell();
        },
        [&] { return !has_written; });
}

void export_to_folder(const std::vector<Request>& requests, Format format, const std::string& folder,
                      const std::stop_token& stop) {
    until_unchanged([&] {
        std::deque<TableExport> tables;
        for (const Request& request : requests) tables.emplace_back(request, stop);
        std::deque<Output> outputs;
        for (const auto& [request, table] : std::views::zip(requests, tables)) {
            const std::string name =
                fmt::format("{}.{}", request.subject.name(), format == Format::csv ? "csv" : "jsonl");
            table.write(format, std::bind_front(&Output::append, &outputs.emplace_back(folder, name)));
        }
        // If none has changed since it was read, all were as written when the last one ended.
        std::ranges::for_each(tables, &TableExport::check);
        std::ranges::for_each(outputs, &Output::check);
        std::ranges::for_each(outputs, &Output::publish);
        std::ranges::for_each(tables, &TableExport::tell);
    });
}

}  // namespace chainkeep::exporting
