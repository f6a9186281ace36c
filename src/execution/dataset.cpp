#include "execution/dataset.hpp"

#include "execution/loader.hpp"

namespace chainkeep::execution {
namespace {

class ResultParser : public ReplyParser {
  public:
    ResultParser(const Dataset& dataset, const Subject& subject, const Scope& scope, Batch& batch)
        : dataset_(dataset), subject_(subject), keeps_raw_(scope.raw), batch_(batch) {}

    void feed(std::string_view bytes) override { result_ += bytes; }

    std::string finish() override {
        dataset_.read(subject_, JsonDocument(result_).root(), batch_);
        if (keeps_raw_) batch_.add(static_cast<const RawTable&>(*dataset_.info.raw), {subject_, result_, 0});
        return payload_hash({result_});
    }

  private:
    const Dataset& dataset_;
    Subject subject_;
    bool keeps_raw_;
    Batch& batch_;
    std::string result_;
};

class BlockQuestion : public Question {
  public:
    BlockQuestion(const Dataset& dataset, const Subject& subject) : dataset_(dataset), subject_(subject) {}

    Position position() const override { return subject_.number; }
    std::vector<Request> requests() const override { return dataset_.requests(subject_); }
    std::unique_ptr<ReplyParser> parser(const Scope& scope, Batch& batch) const override {
        return std::make_unique<ResultParser>(dataset_, subject_, scope, batch);
    }

  private:
    const Dataset& dataset_;
    Subject subject_;
};

class DatasetLoader : public FetchedLoader {
  public:
    explicit DatasetLoader(const Dataset& dataset) : dataset_(dataset) {}

    const LoaderInfo& info() const override { return dataset_.info; }
    ReplyTraits replies() const override { return dataset_.replies; }

    Questions questions(Range units, const LoaderOptions& /*options*/, const StoredInputs& stored) const override {
        // A block may be only loaded, or only derived.
        std::map<Position, Subject> blocks;
        for (const Table* table : {blocks_info().raw, blocks_info().derived.front()}) {
            stored.scan(table->select({"block_timestamp", "block_hash"}), units, [&](const StoredRow& row) {
                const Position number = row.number("block_number");
                blocks[number] = {number, row.time("block_timestamp"), row.hash("block_hash")};
            });
        }
        if (blocks.size() != units.size())
            throw BadData("the store lacks some of {}", describe(Layer::execution, units));
        Questions found;
        for (const auto& [number, block] : blocks) ask(block, found);
        return found;
    }

    Questions questions_about(const Link& block, const LoaderOptions& /*options*/) const override {
        Questions found;
        ask({.number = block.position, .hash = block.hash}, found);
        return found;
    }

  private:
    void ask(const Subject& block, Questions& questions) const {
        if (!dataset_.requests(block).empty()) questions.push_back(std::make_unique<BlockQuestion>(dataset_, block));
    }

    const Dataset& dataset_;
};

}  // namespace

RawTable raw_table(std::string_view loader) {
    using Row = const SubjectItem<std::string_view>&;
    return subject_table<std::string_view>(
        fmt::format("raw_{}", loader), fmt::format("The node's replies for `{}`.", loader), {},
        {
            {"payload", "The `result`, byte for byte.", [](Row r) { return Payload{r.item}; }},
            {"payload_hash", "Its 64-bit XXH3, in hex.", [](Row r) { return payload_hash({r.item}); }},
            {"retrieved_at", "When it was fetched.", [](Row) { return Timestamp::now(); }},
        });
}

std::unique_ptr<const Loader> loader_of(const Dataset& dataset) {
    return std::make_unique<DatasetLoader>(dataset);
}

}  // namespace chainkeep::execution
