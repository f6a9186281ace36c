#include "store/parquet/edit.hpp"

#include "store/parquet/writer.hpp"

namespace chainkeep {

void Edit::add(FileId file, StagedFile content, Generation generation) {
    delta_.added.try_emplace(std::move(file), std::move(content), generation);
}

void Edit::write(const Rows& rows, Range name, Generation generation) {
    ParquetWriter writer(*rows.table, folder_.stage());
    writer.write(rows);
    add({rows.table->name, name}, writer.finish(), generation);
}

void Edit::publish() {
    if (!delta_.empty()) lock_.publish(delta_);
}

}  // namespace chainkeep
