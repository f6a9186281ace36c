#include "codec/ssz/root.hpp"
#include "era/format.hpp"
#include "execution/loader.hpp"
#include "execution/rlp_parts.hpp"

namespace chainkeep::era {
namespace {

/// `MAX_HEADER_RECORDS` of the accumulator, and so the most blocks in a file.
constexpr uint64_t blocks_an_era = 8192;

/// A file's entries by kind, each in the order of the blocks. That hides how the two formats interleave them.
struct Columns {
    Columns(E2Store& file, Extension extension) : is_ere(extension == Extension::ere) {
        const std::map<Kind, std::vector<Entry>*> columns{{Kind::header, &headers},
                                                          {Kind::body, &bodies},
                                                          {is_ere ? Kind::slim_receipts : Kind::receipts, &receipts},
                                                          {Kind::total_difficulty, &difficulties},
                                                          {Kind::proof, &proofs}};
        const std::vector<Entry> entries = file.scan();
        for (const Entry& entry : entries) {
            if (const auto column = columns.find(entry.kind); column != columns.end()) column->second->push_back(entry);
            if (entry.kind == Kind::accumulator) accumulator = entry;
        }
        if (headers.size() > blocks_an_era) throw BadData("it has over {} blocks", blocks_an_era);
        const Entry& last = entries.back();
        if (last.kind == (is_ere ? Kind::block_index : Kind::component_index))
            throw BadData("it is an {} file under another extension", is_ere ? ".era1" : ".ere");
        if (last.kind == (is_ere ? Kind::component_index : Kind::block_index) && last.end() == file.size())
            index = last;
    }

    size_t whole_blocks() const { return std::min({headers.size(), bodies.size(), receipts.size()}); }

    /// Those that the index points into, in its order.
    std::vector<const std::vector<Entry>*> indexed() const {
        if (!is_ere) return {&headers};
        std::vector columns{&headers, &bodies, &receipts, &difficulties, &proofs};
        std::erase_if(columns, [](const std::vector<Entry>* column) { return column->empty(); });
        return columns;
    }

    bool is_ere;
    std::vector<Entry> headers;
    std::vector<Entry> bodies;
    std::vector<Entry> receipts;
    std::vector<Entry> difficulties;
    std::vector<Entry> proofs;
    std::optional<Entry> accumulator;
    /// Nothing if the file does not end in one.
    std::optional<Entry> index;
};

/// What the headers of a file say together.
struct HeaderChain {
    /// It goes from the last to the first, so that a damaged header's hash is still known from its child.
    HeaderChain(E2Store& file, const std::vector<Entry>& headers) : hashes(headers.size()) {
        Hash demanded{};
        for (size_t i = headers.size(); i-- > 0;) {
            hashes[i] = std::exchange(demanded, {});
            try {
                const std::string encoded = file.inflate(headers[i]);
                const execution::Header header = execution::decode_header(as_bytes(encoded));
                if (hashes[i] == Hash{}) hashes[i] = header.hash;
                if (hashes[i] != header.hash || header.number < i) continue;
                demanded = header.parent_hash;
                first_number = header.number - i;
                if (header.difficulty == Uint256()) mined = i;
            } catch (const BadData&) {
                // Reading that block will tell.
                continue;
            }
        }
    }

    /// Zeros for a damaged header with no sound child.
    std::vector<Hash> hashes;
    std::optional<Position> first_number;
    /// How many come before the merge.
    size_t mined = hashes.size();
};

void check_index(E2Store& file, const Columns& columns, Position start) {
    const auto indexed = columns.indexed();
    const size_t count = columns.headers.size();
    if (columns.receipts.empty()) throw BadData("it has no receipts, and chainkeep stores no block without them");
    if (columns.bodies.size() != count || columns.receipts.size() != count)
        throw BadData("it has {} headers, {} bodies and {} lists of receipts", count, columns.bodies.size(),
                      columns.receipts.size());
    const auto numbers = within("its index", [&] {
        return file.numbers(*columns.index, 1 + count * indexed.size() + (columns.is_ere ? 2 : 1));
    });
    if (numbers.front() != start || numbers.back() != count || (columns.is_ere && numbers.end()[-2] != indexed.size()))
        throw BadData("its index is not that of {} blocks from block {}", count, start);
    for (size_t i = 0; i < count * indexed.size(); ++i) {
        const std::vector<Entry>& column = *indexed[i % indexed.size()];
        const size_t block = i / indexed.size();
        if (block >= column.size() || target_of(*columns.index, numbers[1 + i]) != column[block].offset)
            throw BadData("its index is wrong at block {}", start + block);
    }
}

/// The root of the list of each block's hash and total difficulty.
Hash accumulator_of(E2Store& file, std::span<const Hash> hashes, std::span<const Entry> difficulties) {
    ssz::Tree tree;
    std::vector<ssz::Tree::Node> records;
    records.reserve(hashes.size());
    for (const auto& [hash, difficulty] : std::views::zip(hashes, difficulties)) {
        std::array fields{tree.of_bytes(hash, 1), tree.of_bytes(file.word(difficulty), 1)};
        records.push_back(tree.of_nodes(fields, fields.size()));
    }
    return tree.hash_of(tree.mix_in(tree.of_nodes(records, blocks_an_era), hashes.size()));
}

void check_roots(E2Store& file, const Columns& columns, const HeaderChain& chain, const FileName& name) {
    if (std::ranges::contains(chain.hashes, Hash{})) return;
    if (columns.is_ere) name.check_root(chain.hashes.back(), "its last block's hash");
    if (columns.is_ere && !columns.accumulator) return;
    if (!columns.accumulator) throw BadData("it has no accumulator");
    const auto covered = std::span(chain.hashes).first(columns.is_ere ? chain.mined : chain.hashes.size());
    const Hash root = within("its accumulator", [&] { return file.word(*columns.accumulator); });
    if (columns.difficulties.size() < covered.size() || accumulator_of(file, covered, columns.difficulties) != root)
        throw BadData("its headers and total difficulties do not give its accumulator");
    if (!columns.is_ere) name.check_root(root, "its accumulator");
}

class ExecutionFormat : public Format {
  public:
    ExecutionFormat(const execution::Chain& chain, BlobGasPrices prices) : chain_(chain), prices_(std::move(prices)) {}

    Layer layer() const override { return Layer::execution; }

    void check_network(const FileName& name) const override {
        if (execution::Chain::named(name.network).value_or(chain_).id != chain_.id)
            throw BadData("it is of {}, and not of {}", name.network, chain_.name());
    }

    Range range_of(uint64_t era) const override { return cell_of(era * blocks_an_era, blocks_an_era); }

    std::optional<Range> peek(E2Store& file, const FileName& name) const override {
        const bool is_ere = name.extension == Extension::ere;
        const uint64_t count = file.number_from_end(0);
        const uint64_t components = is_ere ? file.number_from_end(1) : 1;
        if (count > blocks_an_era || components > blocks_an_era) return std::nullopt;
        const uint64_t numbers = 1 + count * components + (is_ere ? 2 : 1);
        if (!file.last_entry(is_ere ? Kind::component_index : Kind::block_index, numbers * sizeof(uint64_t)))
            return std::nullopt;
        const Position start = file.number_from_end(numbers - 1);
        return start / blocks_an_era == name.era ? std::optional(Range{start, start + count}) : std::nullopt;
    }

    Contents open(E2Store& file, const FileName& name) const override {
        const Columns columns(file, name.extension);
        const HeaderChain headers(file, columns.headers);
        if (!headers.first_number) throw BadData("it has no header that can be read");
        const Position start = *headers.first_number;
        Contents contents{{start, start + columns.whole_blocks()}};
        for (size_t i = 0; i < columns.whole_blocks(); ++i)
            contents.blocks.push_back(
                {start + i, headers.hashes[i], {columns.headers[i], columns.bodies[i], columns.receipts[i]}});
        if (columns.index) {
            check_index(file, columns, start);
            check_roots(file, columns, headers, name);
        } else {
            contents.flaw = fmt::format("it is cut or damaged at block {}, and has no index", contents.range.end);
        }
        check_first_chain_id(file, contents);
        return contents;
    }

  protected:
    std::unique_ptr<Record> decode(E2Store& file, const ListedBlock& block) const override {
        const auto& [header, body, receipts] = block.entries;
        execution::Rlp whole{within("header", [&] { return file.inflate(header); })};
        within("body", [&] { whole.bytes += as_text(rlp::only_list(as_bytes(file.inflate(body))).rest()); });
        rlp::close_list(whole.bytes, 0);
        auto record = std::make_unique<execution::BlockRecord>(std::move(whole), chain_);
        for (const auto& tx : record->block().transactions) check_chain_id(tx.chain_id, block.position);
        execution::Rlp list{within("receipts", [&] { return receipts_in(file, receipts); })};
        if (prices_ && record->block().blob_price_witness() != nullptr) {
            if (const auto price = prices_(record->block())) rlp::append(list.bytes, *price);
        }
        record->add_receipts(std::move(list));
        return record;
    }

  private:
    static std::string receipts_in(E2Store& file, const Entry& entry) {
        std::string list = file.inflate(entry);
        if (entry.kind == Kind::slim_receipts) return execution::widen_slim_receipts(as_bytes(list));
        // What followed the list would be taken for the price of blob gas.
        rlp::only_list(as_bytes(list));
        return list;
    }

    void check_chain_id(std::optional<uint64_t> id, Position number) const {
        if (id.value_or(chain_.id) != chain_.id)
            throw BadData("block {} has a transaction for {}, and not for {}", number, execution::Chain{*id}.name(),
                          chain_.name());
    }

    /// An empty block fits any chain, so the first signature that names one must speak for the whole file.
    void check_first_chain_id(E2Store& file, const Contents& contents) const {
        for (const ListedBlock& block : contents.blocks) {
            if (const auto id = chain_id_in(file, block.entries[1])) return check_chain_id(id, block.position);
        }
    }

    static std::optional<uint64_t> chain_id_in(E2Store& file, const Entry& body) {
        try {
            const std::string encoded = file.inflate(body);
            for (const ByteView tx : execution::unwrap_typed(rlp::only_list(as_bytes(encoded)).list())) {
                if (const auto id = decode_transaction(tx).chain_id) return id;
            }
            return std::nullopt;
        } catch (const BadData&) {
            return std::nullopt;
        }
    }

    execution::Chain chain_;
    BlobGasPrices prices_;
};

}  // namespace

std::unique_ptr<Format> format_of(const execution::Chain& chain, BlobGasPrices prices) {
    return std::make_unique<ExecutionFormat>(chain, std::move(prices));
}

}  // namespace chainkeep::era
