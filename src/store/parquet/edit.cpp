#include "store/parquet/edit.hpp"

namespace chainkeep {

void Edit::clear(const Table& table, Range range) {
    for (const FileId& file : lock_.files(table.name, range)) {
        remove(file);
        for (const Range kept : {Range{file.range.begin, range.begin}, Range{range.end, file.range.end}}) {
            if (kept.empty()) continue;
            ParquetWriter writer(table, folder_.private_path());
            writer.copy(lock_.open(file), kept);
            if (!writer.empty()) add({table.name, kept}, writer.finish());
        }
    }
}

void Edit::add(FileId file, os::File content) {
    delta_.added.emplace(std::move(file), std::move(content));
}

void Edit::write(const Rows& rows, Range name) {
    ParquetWriter writer(*rows.table, folder_.private_path());
    writer.write(rows);
    add({rows.table->name, name}, writer.finish());
}

void Edit::publish() {
    if (!delta_.added.empty() || !delta_.removed.empty()) lock_.publish(delta_);
}

}  // namespace chainkeep
