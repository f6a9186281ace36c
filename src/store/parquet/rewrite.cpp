#include "store/parquet/rewrite.hpp"

#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>

#include "base/stop.hpp"
#include "store/parquet/reader.hpp"
#include "store/parquet/writer.hpp"
#include "store/reader.hpp"

namespace chainkeep {
namespace {

using Footer = std::shared_ptr<parquet::FileMetaData>;

/// Row groups of this size are large enough for a reader as they are.
constexpr uint64_t large_group_bytes = 128 << 10;

Footer footer_of(const os::File& file) {
    Footer footer;
    ParquetReader(file).use([&](parquet::arrow::FileReader& reader) { footer = reader.parquet_reader()->metadata(); });
    return footer;
}

/// Whether its row groups are laid out as ours are, which those of a file that a user has rewritten may not be.
bool is_plain(const parquet::FileMetaData& footer) {
    for (int group = 0; group < footer.num_row_groups(); ++group) {
        const auto columns = footer.RowGroup(group);
        for (int i = 0; i < footer.num_columns(); ++i) {
            const auto chunk = columns->ColumnChunk(i);
            if (chunk->has_dictionary_page() || chunk->compression() != parquet::Compression::ZSTD ||
                chunk->bloom_filter_offset().has_value() != chunk->bloom_filter_length().has_value())
                return false;
        }
    }
    return true;
}

/// Writes a file from the bytes of other files' row groups. Only the offsets in the footer are new.
class Splicer {
  public:
    /// All inputs must have the schema of `first`.
    Splicer(StagedFile name, Footer first)
        : name_(std::move(name)),
          file_(os::File::create(name_.path())),
          first_(std::move(first)),
          footer_(parquet::FileMetaDataBuilder::Make(
              first_->schema(),
              parquet::WriterProperties::Builder().compression(parquet::Compression::ZSTD)->build())) {
        file_.append(magic);
    }

    void add(const os::File& source, const parquet::RowGroupMetaData& group) {
        parquet::RowGroupMetaDataBuilder& copy = *footer_->AppendRowGroup();
        copy.set_num_rows(group.num_rows());
        for (int i = 0; i < group.num_columns(); ++i) {
            const auto chunk = group.ColumnChunk(i);
            std::map<parquet::Encoding::type, int32_t> pages;
            for (const auto& stats : chunk->encoding_stats()) pages[stats.encoding] += stats.count;
            parquet::ColumnChunkMetaDataBuilder& column = *copy.NextColumnChunk();
            if (const auto statistics = chunk->encoded_statistics()) column.SetStatistics(*statistics);
            const int64_t offset = copy_bytes(source, chunk->data_page_offset(), chunk->total_compressed_size());
            column.Finish(chunk->num_values(), 0, -1, offset, chunk->total_compressed_size(),
                          chunk->total_uncompressed_size(), /*has_dictionary=*/false, /*dictionary_fallback=*/false, {},
                          pages);
        }
        copy.Finish(group.total_byte_size());
        for (int i = 0; i < group.num_columns(); ++i) {
            const auto chunk = group.ColumnChunk(i);
            if (const auto length = chunk->bloom_filter_length()) {
                const int64_t offset = copy_bytes(source, *chunk->bloom_filter_offset(), *length);
                bloom_filters_.push_back({{groups_, i}, {offset, static_cast<int32_t>(*length)}});
            }
        }
        ++groups_;
    }

    StagedFile finish() {
        footer_->SetIndexLocations(parquet::IndexKind::kBloomFilter, bloom_filters_);
        const auto bytes = value_of(arrow::io::BufferOutputStream::Create());
        parquet::WriteFileMetaData(*footer_->Finish(first_->key_value_metadata()), bytes.get());
        file_.append(std::string_view(*value_of(bytes->Finish())));
        file_.sync();
        return std::move(name_);
    }

  private:
    static constexpr std::string_view magic = "PAR1";

    /// Gives where the bytes start in the new file.
    int64_t copy_bytes(const os::File& source, int64_t offset, int64_t size) {
        for (int64_t done = 0; done < size;) {
            const size_t read =
                source.read_at(offset + done, std::span(buffer_).first(std::min<size_t>(size - done, buffer_.size())));
            if (read == 0) throw Unreadable(source.path(), "it ends within a row group");
            file_.append({buffer_.data(), read});
            done += static_cast<int64_t>(read);
        }
        return std::exchange(size_, size_ + size);
    }

    StagedFile name_;
    os::File file_;
    Footer first_;
    std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
    parquet::IndexLocations bloom_filters_;
    int32_t groups_ = 0;
    int64_t size_ = magic.size();
    std::vector<char> buffer_ = std::vector<char>(256 << 10);
};

/// Nothing if an input cannot be copied as it is.
std::optional<StagedFile> splice(Folder& folder, size_t count, const InputOpener& open, const std::stop_token& stop) {
    const Footer first = footer_of(open(0));
    Splicer splicer(folder.stage(), first);
    for (size_t i = 0; i < count; ++i) {
        throw_if_stopped(stop);
        const os::File input = open(i);
        const Footer footer = footer_of(input);
        if (!is_plain(*footer) || !footer->schema()->Equals(*first->schema())) return std::nullopt;
        for (int group = 0; group < footer->num_row_groups(); ++group) splicer.add(input, *footer->RowGroup(group));
    }
    return splicer.finish();
}

std::optional<StagedFile> copy_piece(Folder& folder, const os::File& file, const Footer& footer, Range piece) {
    std::optional<Splicer> splicer;
    for (int group = 0; group < footer->num_row_groups(); ++group) {
        if (!piece.contains(bounds_of(*footer, group, 0))) continue;
        if (!splicer) splicer.emplace(folder.stage(), footer);
        splicer->add(file, *footer->RowGroup(group));
    }
    return splicer ? std::optional(splicer->finish()) : std::nullopt;
}

/// Reads the file once for all the pieces.
void decode_pieces(Folder& folder, const Table& table, const os::File& file, std::span<const Range> pieces,
                   std::map<Range, StagedFile>& made) {
    std::optional<ParquetWriter> writer;
    const auto finish_piece = [&] {
        if (writer) made.emplace(pieces.front(), writer->finish());
        writer.reset();
        pieces = pieces.subspan(1);
    };
    ParquetReader(file).read(table, pieces.front().hull(pieces.back()), [&](const BatchPointer& batch) {
        while (!pieces.empty()) {
            if (const BatchPointer rows = rows_in(*batch, pieces.front()); rows->num_rows() > 0) {
                if (!writer) writer.emplace(table, folder.stage());
                writer->copy(rows);
            }
            if (rows_in(*batch, {pieces.front().end, no_end})->num_rows() == 0) return;
            finish_piece();
        }
    });
    if (writer) finish_piece();
}

}  // namespace

StagedFile join_files(Folder& folder, const Table& table, size_t count, uint64_t bytes, const InputOpener& open,
                      const std::stop_token& stop) {
    if (auto spliced = bytes >= count * large_group_bytes ? splice(folder, count, open, stop) : std::nullopt)
        return std::move(*spliced);
    ParquetWriter writer(table, folder.stage());
    for (size_t i = 0; i < count; ++i) {
        const os::File input = open(i);
        ParquetReader(input).read(table, std::nullopt, [&](const BatchPointer& batch) {
            throw_if_stopped(stop);
            writer.copy(batch);
        });
    }
    return writer.finish();
}

std::map<Range, StagedFile> split_file(Folder& folder, const Table& table, const os::File& file,
                                       const std::vector<Range>& pieces) {
    const Footer footer = footer_of(file);
    const auto cuts_a_group = [&](Range piece) {
        return std::ranges::any_of(std::views::iota(0, footer->num_row_groups()), [&](int group) {
            const Range bounds = bounds_of(*footer, group, 0);
            return piece.overlaps(bounds) && !piece.contains(bounds);
        });
    };
    std::map<Range, StagedFile> made;
    if (!is_plain(*footer) || std::ranges::any_of(pieces, cuts_a_group)) {
        decode_pieces(folder, table, file, pieces, made);
        return made;
    }
    for (const Range piece : pieces) {
        if (auto copied = copy_piece(folder, file, footer, piece)) made.emplace(piece, std::move(*copied));
    }
    return made;
}

}  // namespace chainkeep
