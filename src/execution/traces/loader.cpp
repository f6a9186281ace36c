#include "execution/traces/loader.hpp"

#include "codec/checksum.hpp"
#include "codec/hex.hpp"
#include "codec/text.hpp"
#include "execution/traces/common_form.hpp"
#include "execution/traces/tables.hpp"
#include "execution/traces/tree_check.hpp"
#include "execution/traces/tree_reader.hpp"

namespace chainkeep::execution {
namespace {

/// A reply up to this size adds no row until all of it has passed, and is kept as one value.
constexpr size_t most_held_bytes = 8 << 20;
constexpr size_t part_bytes = 1 << 20;

struct RawReply {
    std::optional<std::string_view> payload;
    std::string_view hash;
};

const auto& raw_traces() {
    using Row = const SubjectItem<RawReply>&;
    static const auto table = subject_table<RawReply>(
        "raw_traces", "The node's reply with each block's traces.", {},
        {
            {"payload", "The whole JSON-RPC reply, byte for byte; NULL if it is over 8 MB, and so kept in parts.",
             [](Row r) { return r.item.payload.transform([](std::string_view bytes) { return Payload{bytes}; }); }},
            {"payload_hash", "The reply's 64-bit XXH3, in hex.", [](Row r) { return r.item.hash; }},
            {"retrieved_at", "When it was fetched.", [](Row) { return Timestamp::now(); }},
        });
    return table;
}

const auto& raw_parts() {
    using Row = const SubjectItem<std::string_view>&;
    static const auto table = subject_table<std::string_view>(
        "raw_traces_parts", "The replies that are too long for one value, in parts of about a megabyte.", {"part"},
        {
            {"part", "Counts from 0.", [](Row r) { return r.index; }},
            {"payload", "The next bytes of the reply.", [](Row r) { return Payload{r.item}; }},
        });
    return table;
}

class TraceParser : public ReplyParser {
  public:
    TraceParser(const Chain& chain, const TracedBlock& block, const Scope& scope, Batch& batch)
        : block_(block), keeps_raw_(scope.raw), derives_(scope.derived), batch_(batch), check_(chain, block) {}

    void feed(std::string_view bytes) override {
        hash_.add(bytes);
        // Growing step by step would copy it again and again. What is only reserved takes no memory.
        if (keeps_raw_) text_.reserve(2 * part_bytes);
        // A compressed reply can come hundreds of megabytes at a time.
        for (size_t at = 0; at < bytes.size(); at += part_bytes) {
            const std::string_view some = bytes.substr(at, part_bytes);
            read(some);
            if (keeps_raw_) text_ += some;
            size_ += some.size();
            if (!has_added_rows()) continue;
            add_trees();
            while (text_.size() > part_bytes) add_part(whole_characters(text_, part_bytes));
        }
    }

    std::string finish() override {
        tokenizer_.finish();
        reader_.finish();
        check_.finish();
        add_trees();
        std::string hash = hash_.text();
        if (!keeps_raw_) return hash;
        if (has_added_rows()) add_part(text_.size());
        batch_.add(
            raw_traces(),
            {block_.subject, {has_added_rows() ? std::nullopt : std::optional<std::string_view>(text_), hash}, 0});
        return hash;
    }

    bool has_added_rows() const override { return size_ > most_held_bytes; }

  private:
    void read(std::string_view bytes) {
        try {
            tokenizer_.feed(bytes);
        } catch (const NotKept& lack) {
            // What is unavailable must have left no rows.
            if (has_added_rows()) throw BadData("{}", lack.what());
            throw;
        }
    }

    void take(CallTree& tree) {
        const size_t transaction = check_.check(tree);
        if (!derives_) return;
        to_common_form(tree, block_.transactions[transaction]);
        trees_.emplace_back(transaction, std::move(tree));
    }

    void add_trees() {
        for (; !trees_.empty(); trees_.pop_front())
            add_trace_rows(block_, trees_.front().first, trees_.front().second, batch_);
    }

    void add_part(size_t size) {
        batch_.add(raw_parts(), {block_.subject, std::string_view(text_).substr(0, size), parts_++});
        text_.erase(0, size);
    }

    const TracedBlock& block_;
    bool keeps_raw_;
    bool derives_;
    Batch& batch_;
    TreeCheck check_;
    TreeReader reader_{std::bind_front(&TraceParser::take, this)};
    /// Each frame is an object in an array, and a few more levels are around and inside them.
    JsonTokenizer tokenizer_{reader_, 2 * TreeReader::deepest_frame + 16};
    Checksum hash_;
    size_t size_ = 0;
    /// What has not yet gone to the batch.
    std::deque<std::pair<size_t, CallTree>> trees_;
    std::string text_;
    uint64_t parts_ = 0;
};

class TraceQuestion : public Question {
  public:
    TraceQuestion(const Chain& chain, TracedBlock block) : chain_(chain), block_(std::move(block)) {}

    Position position() const override { return block_.subject.number; }
    std::vector<Request> requests() const override {
        return trace_requests(block_.subject.number, block_.subject.hash);
    }
    std::unique_ptr<ReplyParser> parser(const Scope& scope, Batch& batch) const override {
        return trace_parser(chain_, block_, scope, batch);
    }

  private:
    const Chain& chain_;
    TracedBlock block_;
};

}  // namespace

const LoaderInfo& traces_info() {
    static const LoaderInfo info{.name = "traces",
                                 .layer = Layer::execution,
                                 .version = 1,
                                 .raw = &raw_traces(),
                                 .raw_parts = &raw_parts(),
                                 .derived = trace_tables(),
                                 .inputs = {"blocks"}};
    return info;
}

std::vector<Request> trace_requests(Position number, const Hash& hash) {
    // geth gives up on a transaction after 5 seconds, unless it is told otherwise.
    constexpr std::string_view options = R"({"tracer":"callTracer","tracerConfig":{"withLog":true},"timeout":"60s"})";
    return {{"debug_traceBlockByHash", fmt::format(R"(["{}",{}])", to_hex(hash), options)},
            {"debug_traceBlockByNumber", fmt::format(R"(["{:#x}",{}])", number, options)},
            {"trace_block", fmt::format(R"(["{:#x}"])", number)},
            {"debug_traceBlockByNumber", fmt::format(R"(["{:#x}",{{"tracer":"callTracer"}}])", number)}};
}

std::unique_ptr<ReplyParser> trace_parser(const Chain& chain, const TracedBlock& block, const Scope& scope,
                                          Batch& batch) {
    return std::make_unique<TraceParser>(chain, block, scope, batch);
}

ReplyTraits TracesLoader::replies() const {
    return {.is_streamed = true, .advice = "old blocks need an archive node with the debug or the trace API"};
}

Questions TracesLoader::questions(Range units, const LoaderOptions& /*options*/, const StoredInputs& stored) const {
    Questions found;
    for (TracedBlock& block : read_traced_blocks(chain_, units, stored)) {
        // Nothing ran in the genesis block, and no node traces it.
        if (block.subject.number > 0) found.push_back(std::make_unique<TraceQuestion>(chain_, std::move(block)));
    }
    return found;
}

Questions TracesLoader::questions_about(const Link& block, const LoaderOptions& /*options*/) const {
    Questions found;
    if (block.position > 0)
        found.push_back(
            std::make_unique<TraceQuestion>(chain_, TracedBlock{{.number = block.position, .hash = block.hash}}));
    return found;
}

}  // namespace chainkeep::execution
