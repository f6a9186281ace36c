#include "store/parquet/edit.hpp"

namespace chainkeep {

void Edit::clear(const Table& table, Range range, uint64_t chunk_size) {
    for (const FileId& file : lock_.files(table.name, range)) {
        remove(file);
        std::vector<Range> others = split_on_grid({file.range.begin, range.begin}, chunk_size);
        others.append_range(split_on_grid({range.end, file.range.end}, chunk_size));
        for (const Range kept : others) {
            ParquetWriter writer(table, folder_.private_path());
            reading(file, [&] { writer.copy(lock_.open(file), kept); });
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
