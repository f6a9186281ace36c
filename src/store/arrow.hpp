#pragma once

#include <memory>

#include <arrow/record_batch.h>
#include <arrow/result.h>

#include "base/error.hpp"
#include "table/rows.hpp"

namespace chainkeep {

arrow::MemoryPool* memory_pool();

std::string cause_of(const arrow::Status& status);

/// Throws if Arrow reports a failure.
void check(const arrow::Status& status);

template <class Value>
Value value_of(arrow::Result<Value> result) {
    check(result.status());
    return result.MoveValueUnsafe();
}

std::shared_ptr<arrow::Schema> arrow_schema(const Table& table);

/// A batch that points into `rows`.
std::shared_ptr<arrow::RecordBatch> to_arrow(const Rows& rows, const std::shared_ptr<arrow::Schema>& schema);

void visit_rows(const arrow::RecordBatch& batch, const RowVisitor& visit);

void visit_row(const arrow::RecordBatch& batch, int64_t index, const RowVisitor& visit);

}  // namespace chainkeep
