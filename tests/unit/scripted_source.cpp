#include "scripted_source.hpp"

#include <stdexcept>

namespace chainkeep::test {
namespace {

ChainView view_of(const Script& script) {
    return {.head = script.block_at(script.head).value().link,
            .finalized = script.block_at(script.finalized).value().link,
            .child_decides_from = script.child_decides ? 0 : no_end};
}

class ScriptedHeaders : public ChainReader {
  public:
    explicit ScriptedHeaders(const Script& script) : script_(script) {}

    std::unique_ptr<Record> block_at(Position /*position*/) override { throw std::logic_error("it has only headers"); }
    std::unique_ptr<Record> block_of(const Link& link) override { return block_at(link.position); }
    Link tip() override { return view_of(script_).head; }

    std::optional<Link> header_at(Position position) override {
        const auto block = script_.block_at(position);
        return block && position >= script_.oldest_block ? std::optional(block->link) : std::nullopt;
    }

    std::optional<Link> header_of(const Hash& hash) override {
        const auto header = hash == Hash{} ? std::nullopt : header_at(std::stoull(name_in(hash).substr(1)));
        return header && header->hash == hash ? header : std::nullopt;
    }

  private:
    const Script& script_;
};

class ScriptedReplies : public Replies {
  public:
    ScriptedReplies(ScriptedSource& source, const Script& script, const Inquiry& inquiry)
        : source_(source), script_(script), inquiry_(inquiry) {}

    void get(size_t index, const Feed& feed) override {
        const Question& question = *inquiry_.questions[index];
        const Position position = question.position();
        source_.asked.push_back(position);
        if (position < script_.oldest_reply) throw NotKept("the node has pruned that state");
        if (script_.failing_replies.contains(position)) throw GaveUp("the node is down");
        feed(source_.answer(question));
    }

    void confirm() override {
        if (inquiry_.anchor && !ScriptedHeaders(script_).header_of(inquiry_.anchor->hash))
            throw Retryable("the node is on another chain");
    }

  private:
    ScriptedSource& source_;
    const Script& script_;
    Inquiry inquiry_;
};

}  // namespace

Hash hash_of(std::string_view name) {
    Hash hash{};
    std::ranges::copy(as_bytes(name), hash.begin());
    return hash;
}

std::string name_in(const Hash& hash) {
    return {hash.begin(), std::ranges::find(hash, 0)};
}

void Script::fork_at(Position position) {
    const auto next = static_cast<char>(branches.rbegin()->second + 1);
    branches.erase(branches.lower_bound(position), branches.end());
    branches[position] = next;
}

void Script::flip(Position position) {
    flipped.insert(name_before(position + 1));
    fork_at(position + 1);
}

std::optional<ToyBlock> Script::block_at(Position position) const {
    if (position > head || empty.contains(position)) return std::nullopt;
    const Edges edges = edges_of({position, position + 1});
    return ToyBlock{{position, edges.last, edges.parent}, edges.carried_in, edges.carried_out};
}

std::string Script::state_at(Position position) const {
    return name_in(carried_before(position + 1));
}

Edges Script::edges_of(Range range) const {
    return {hash_of(name_before(range.begin)), hash_of(name_before(range.end)), carried_before(range.begin),
            carried_before(range.end)};
}

std::string Script::name_before(Position end) const {
    while (end > 0 && empty.contains(end - 1)) --end;
    return end == 0 ? "" : std::prev(branches.lower_bound(end))->second + std::to_string(end - 1);
}

Hash Script::carried_before(Position end) const {
    const std::string name = name_before(end);
    return hash_of(flipped.contains(name) ? name + "'" : name);
}

ScriptedSource::ScriptedSource(const Script& script, MakeRecord make_record)
    : answer([&script](const Question& question) { return script.state_at(question.position()); }),
      script_(script),
      make_record_(std::move(make_record)),
      view_(view_of(script)) {}

ChainView ScriptedSource::survey(const RetryBudget& /*budget*/) {
    return view_ = view_of(script_);
}

Position ScriptedSource::oldest(Position from, const RetryBudget& /*budget*/) {
    return std::max(from, script_.oldest_block);
}

Edges ScriptedSource::fetch(Range range, Tie /*tie*/, size_t /*attempt*/, const RecordVisitor& visit,
                            const RetryBudget& /*budget*/) {
    fetched.push_back(range);
    if (range.begin < script_.oldest_block) throw Unavailable(range.begin);
    if (range.end > script_.head + 1) throw GaveUp("the node has no such blocks yet");
    for (Position position = range.begin; position < range.end; ++position) {
        if (script_.failing_blocks.contains(position)) throw GaveUp("the node is down");
        if (const auto block = script_.block_at(position)) visit(*make_record_(*block));
    }
    const Edges edges = script_.edges_of(range);
    return {edges.parent, edges.last};
}

std::unique_ptr<Replies> ScriptedSource::ask(const Inquiry& inquiry, size_t /*attempt*/,
                                             const RetryBudget& /*budget*/) {
    auto replies = std::make_unique<ScriptedReplies>(*this, script_, inquiry);
    replies->confirm();
    return replies;
}

void ScriptedSource::read_headers(const std::function<void(ChainReader&)>& work, const RetryBudget& /*budget*/) {
    ScriptedHeaders headers(script_);
    work(headers);
}

}  // namespace chainkeep::test
