#include "engine/run/reply_jobs.hpp"

#include "base/finishing.hpp"
#include "base/log.hpp"
#include "engine/run/failures.hpp"
#include "engine/run/stored_chain.hpp"
#include "engine/run/writer.hpp"
#include "store/bookkeeping.hpp"

namespace chainkeep {

StoredInputs inputs_of(TableReader& store, const Coverage& coverage, const std::stop_token& stop) {
    return {[&store, stop](const Table& table, Range range, const RowVisitor& visit) {
                throw_if_stopped(stop);
                store.scan(table, range, visit);
            },
            coverage};
}

namespace {

/// Commits the first part of a job that must stop, as those answers were paid for.
void keep_answers(Replies& replies, RowWriter& writer, const Job& part) {
    if (part.audit != nullptr || part.range.empty()) return;
    const Finishing finishing;
    try {
        replies.confirm();
        writer.commit(part);
    } catch (const Error& error) {
        log::debug("dropping the answers in hand: {}", error.what());
    }
}

}  // namespace

/// The questions from here on are so near the head that a node which lacks an answer may only be slow to have it.
Position ReplyJobs::fresh_from() const {
    constexpr uint64_t fresh_positions = 4;
    return back_from(indexer_.source->view().head.position + 1, fresh_positions + loader_.reach());
}

void ReplyJobs::read(const Question& question, ReplyParser& parser,
                     const std::function<void(const Replies::Feed&)>& get) const {
    within(fmt::format("{} for {} {}", loader_.name(), unit_of(loader_.info().layer), question.position()), [&] {
        get([&](std::string_view bytes) { parser.feed(bytes); });
        parser.finish();
    });
}

/// Why no node has this answer. Of a large one, only the start is waited for.
std::optional<std::string> ReplyJobs::lack_of(Replies& replies, size_t index, const Question& question) const {
    struct Begun {};
    if (question.known_reply()) return std::nullopt;
    try {
        Batch dropped([](const Rows& /*rows*/) {});
        if (loader_.replies().is_streamed) replies.get(index, [](std::string_view /*bytes*/) { throw Begun(); });
        read(question, *question.parser({}, dropped), std::bind_front(&Replies::get, &replies, index));
    } catch (const NotKept& lack) {
        return lack.what();
    } catch (const Begun&) {
        return std::nullopt;
    } catch (const Retryable&) {
        // It has one, if a bad one: the job will tell.
        return std::nullopt;
    }
    return std::nullopt;
}

std::unique_ptr<Replies> ReplyJobs::ask(Inquiry inquiry, size_t attempt, const RetryBudget& budget) const {
    if (asks_other_layer(loader_)) {
        inquiry.depends_on = {inquiry.questions.front()->position_at_node(), 0};
        for (const auto& question : inquiry.questions)
            inquiry.depends_on.end = std::max(inquiry.depends_on.end, question->position_at_node() + 1);
        inquiry.anchor.reset();
    }
    return indexer_.source_of(loader_)->ask(inquiry, attempt, budget);
}

Inquiry ReplyJobs::inquiry_of(const Job& job, QuestionSpan questions) const {
    const Position last = loader_.last_input_of(job.range);
    Inquiry inquiry{loader_, questions, {job.range.begin, last + 1}};
    if (last < goal_.settled_end) return inquiry;
    // The state at an empty position is that of the block before it, and only the block after it proves it empty.
    const uint64_t margin = indexer_.chain().epoch_size();
    const auto hashes = stored_hashes(
        indexer_.store, indexer_.chain().info(),
        {back_from(std::max(job.range.begin, goal_.settled_end), margin), std::max(job.range.end, last) + margin});
    if (hashes.empty()) return inquiry;
    const auto found = hashes.lower_bound(last) != hashes.end() ? hashes.lower_bound(last) : std::prev(hashes.end());
    inquiry.anchor = {found->first, found->second};
    return inquiry;
}

/// Empty if it is not at hand, or is not to be used.
std::string ReplyJobs::reply_before(const Job& job) const {
    std::string reply;
    if (!loader_.replies().may_repeat || job.fetch()->asks_afresh || goal_.redo != Redo::nothing) return reply;
    indexer_.store.scan(*loader_.info().raw, {back_from(job.range.begin, 1), job.range.begin},
                        [&](const StoredRow& row) {
                            if (payload_hash({row.text("payload")}) == row.text("payload_hash"))
                                reply = row.text("payload");
                        });
    return reply;
}

std::optional<Position> ReplyJobs::end_of_loss(Replies& replies, const Questions& questions, size_t first_lost) const {
    for (size_t next = first_lost + 1; next < questions.size(); ++next) {
        const Question& question = *questions[next];
        if (question.position() >= fresh_from() || !lack_of(replies, next, question)) return question.position();
    }
    return std::nullopt;
}

ReplyJobs::Fetched ReplyJobs::try_fetch(const Job& job, size_t attempt, const RetryBudget& budget) const {
    const Questions questions =
        loader_.questions(job.range, job.scope.options, inputs_of(indexer_.store, job.coverage));
    RowWriter writer(indexer_, loader_, job);
    const auto replies = questions.empty() ? nullptr : ask(inquiry_of(job, questions), attempt, budget);
    std::string last_reply = reply_before(job);
    // Where the stored blocks show that an answer must equal the one before, the node is spared a state.
    const auto get = [&](size_t index, const Replies::Feed& feed) {
        if (const auto known = questions[index]->known_reply()) return feed(*known);
        if (!loader_.replies().may_repeat) return replies->get(index, feed);
        if (last_reply.empty() || !questions[index]->repeats(last_reply)) {
            last_reply.clear();
            replies->get(index, [&](std::string_view bytes) { last_reply += bytes; });
        }
        feed(last_reply);
    };

    Fetched fetched{job.range.end};
    size_t next = 0;
    std::unique_ptr<ReplyParser> parser;
    try {
        for (; next < questions.size(); ++next) {
            parser = questions[next]->parser(job.scope, writer.batch());
            read(*questions[next], *parser, std::bind_front(get, next));
            writer.note_reached(questions[next]->position() + 1);
        }
    } catch (const Retryable& error) {
        // The answers before it were costly, so they are committed, and the next job starts with this question.
        if (next == 0 || parser->has_added_rows() || job.audit != nullptr) throw;
        log::debug("{}; trying again", error.what());
        fetched.end = questions[next]->position();
    } catch (const Interrupted&) {
        if (next > 0 && !parser->has_added_rows())
            keep_answers(*replies, writer, job.up_to(questions[next]->position()));
        throw;
    } catch (const NotKept& lack) {
        if (job.audit != nullptr) throw;
        const Position end = end_of_loss(*replies, questions, next).value_or(job.range.end);
        fetched = {end, {questions[next]->position(), end}, lack.what()};
    }
    if (replies) replies->confirm();
    const Job stored = job.up_to(fetched.lost.empty() ? fetched.end : fetched.lost.begin);
    if (!stored.range.empty()) writer.commit(stored);
    if (!fetched.lost.empty() && fetched.lost.begin >= fresh_from()) {
        throw NotYet("the node has no {} for {} {} yet: {}", loader_.name(), unit_of(loader_.info().layer),
                     fetched.lost.begin, fetched.cause);
    }
    return fetched;
}

ReplyJobs::Fetched ReplyJobs::fetch(const Job& job, const RetryBudget& budget) const {
    for (Retry tries(budget, indexer_.source_of(loader_)->endpoint_count());;) {
        try {
            return try_fetch(job, tries.failures(), budget);
        } catch (const Retryable& error) {
            check_inputs(job.guard, indexer_.store, indexer_.store.coverage());
            tries.after_failure(error);
        }
    }
}

void ReplyJobs::replay(const Job& job, const std::stop_token& stop) const {
    RowWriter writer(indexer_, loader_, job);
    read_kept(indexer_.store, job, writer.batch(), stop);
    writer.commit(job);
}

void ReplyJobs::read_kept(TableReader& store, const Job& job, Batch& batch, const std::stop_token& stop) const {
    const Table& raw = *loader_.info().raw;
    const std::string_view unit = unit_of(loader_.info().layer);
    const Questions questions =
        loader_.questions(job.range, job.scope.options, inputs_of(indexer_.store, job.coverage));
    auto next = questions.begin();
    store.scan(raw, job.range, [&](const StoredRow& row) {
        const Position position = row.number(raw.columns.front().name);
        if (next == questions.end() || (*next)->position() != position)
            throw BadData("{} lacks a row before {} {}, or has one too many", raw.name, unit, position);
        const auto parser = (*next++)->parser(job.scope, batch);
        const auto feed = [&](const StoredRow& part) {
            throw_if_stopped(stop);
            parser->feed(part.text("payload"));
        };
        within(fmt::format("{} at {} {}", raw.name, unit, position), [&] {
            row.is_null("payload") ? store.scan(*loader_.info().raw_parts, {position, position + 1}, feed) : feed(row);
            check_payload_hash(row, parser->finish());
        });
    });
    if (next != questions.end()) throw BadData("{} lacks the row of {} {}", raw.name, unit, (*next)->position());
}

std::optional<std::string> ReplyJobs::confirmed_lack(const Inquiry& inquiry, const RetryBudget& budget) const {
    const auto replies = ask(inquiry, 0, budget);
    auto why = lack_of(*replies, 0, *inquiry.questions.front());
    if (why) replies->confirm();
    return why;
}

std::optional<std::string> ReplyJobs::probe(Range range, const Coverage& coverage, const RetryBudget& budget) const {
    // One reply can be missing by itself, which says nothing of those before it.
    constexpr size_t sample_size = 2;
    try {
        const Questions all =
            loader_.questions(loader_.units_of(range), goal_.scope.options, inputs_of(indexer_.store, coverage));
        const QuestionSpan sample = QuestionSpan(all).first(std::min(all.size(), sample_size));
        if (sample.empty() || sample.back()->position() >= fresh_from()) return std::nullopt;
        const Range depends_on{range.begin, sample.back()->position() + loader_.reach() + 1};
        std::optional<std::string> why;
        // One at a time, as a request that is dropped still costs the node its state.
        for (size_t i = 0; i < sample.size() && (i == 0 || why); ++i)
            why = confirmed_lack({loader_, sample.subspan(i, 1), depends_on}, budget);
        return why;
    } catch (const Retryable&) {
        // The jobs will tell.
        return std::nullopt;
    }
}

std::optional<std::string> ReplyJobs::probe(const Link& block, const RetryBudget& budget) const {
    const Questions questions = loader_.questions_about(block, goal_.scope.options);
    return questions.empty() ? std::nullopt : confirmed_lack({loader_, questions}, budget);
}

}  // namespace chainkeep
