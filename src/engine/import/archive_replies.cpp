#include "base/log.hpp"
#include "engine/import/archive.hpp"
#include "engine/run/reply_jobs.hpp"
#include "engine/run/row_digests.hpp"
#include "engine/run/writer.hpp"

namespace chainkeep {
namespace {

using clickhouse::Archive;

/// The reply that was chosen for a question fails a check.
struct Unfit {
    Position position;
    std::string cause;
};

class ReplyImport {
  public:
    ReplyImport(const Indexer& indexer, const FetchedLoader& loader, Archive& archive, const Job& job)
        : indexer_(indexer),
          loader_(loader),
          archive_(archive),
          table_(loader.info().raw->name),
          job_(job),
          questions_(loader.questions(job.range, job.scope.options, inputs_of(indexer.store, job.coverage))) {
        archive.visit(table_, job.range, Archive::Payloads::without,
                      [&](const Archive::Reply& reply) { offered_[reply.slot].push_back({reply.slot, reply.id}); });
    }

    /// Commits as far as each question has a good reply, or else passes over those that have none.
    Position run() {
        Position end = job_.range.end;
        for (const auto& question : questions_) {
            if (choose(*question)) continue;
            end = question->position();
            break;
        }
        while (end > job_.range.begin) {
            try {
                write(job_.up_to(end));
                return end;
            } catch (const Unfit& unfit) {
                end = unfit.position;
                if (end == job_.range.begin) warn(unfit);
            }
        }
        const auto next = std::ranges::find_if(questions_, [&](const auto& question) {
            return question->position() > end && offered_.contains(question->position());
        });
        return next == questions_.end() ? job_.range.end : (*next)->position();
    }

  private:
    void warn(const Unfit& unfit) const {
        log::warning("leaving out {} for slot {}: {}", loader_.info().name, unfit.position, unfit.cause);
    }

    /// Without a payload, it streams the reply.
    void read(const Question& question, const Archive::Reply& reply, const Scope& scope, Batch& batch) const {
        try {
            const auto parser = question.parser(scope, batch);
            const auto feed = [&](std::string_view bytes) { parser->feed(bytes); };
            reply.payload.empty() ? archive_.stream(table_, reply, feed) : feed(reply.payload);
            parser->finish();
        } catch (const BadData& error) {
            throw Unfit{question.position(), error.what()};
        } catch (const NotKept& lack) {
            throw Unfit{question.position(), lack.what()};
        }
    }

    /// No hash tells which of two replies is right, so those that pass the checks must give the same rows.
    bool choose(const Question& question) {
        const auto found = offered_.find(question.position());
        if (found == offered_.end()) return false;
        std::vector<Archive::Reply>& replies = found->second;
        if (replies.size() == 1) return true;
        std::vector<RowDigests> results;
        std::erase_if(replies, [&](const Archive::Reply& reply) {
            RowDigests rows(loader_.info());
            Batch batch([&](const Rows& full) { rows.add(full); });
            try {
                read(question, reply, {}, batch);
            } catch (const Unfit&) {
                return true;
            }
            batch.flush();
            results.push_back(std::move(rows));
            return false;
        });
        if (!results.empty() && std::ranges::count(results, results.front()) == std::ssize(results)) return true;
        if (question.position() == job_.range.begin)
            warn({question.position(),
                  results.empty() ? "none of its replies is good" : "it has replies that disagree"});
        return false;
    }

    void write(const Job& job) const {
        RowWriter writer(indexer_, loader_, job);
        auto next = questions_.begin();
        const auto is_done = [&] { return next == questions_.end() || (*next)->position() >= job.range.end; };
        const bool is_large = loader_.replies().is_streamed;
        if (!is_large) {
            archive_.visit(table_, job.range, Archive::Payloads::with, [&](const Archive::Reply& reply) {
                if (!is_done() && reply.slot == (*next)->position() && reply.id == offered_.at(reply.slot).front().id)
                    read(**next++, reply, job.scope, writer.batch());
            });
        }
        for (; !is_done(); ++next) read(**next, offered_.at((*next)->position()).front(), job.scope, writer.batch());
        writer.commit(job);
    }

    const Indexer& indexer_;
    const FetchedLoader& loader_;
    Archive& archive_;
    const std::string& table_;
    const Job& job_;
    Questions questions_;
    /// The newest first, and without their payloads.
    std::map<Position, std::vector<Archive::Reply>> offered_;
};

}  // namespace

Position import_archived_replies(const Indexer& indexer, const FetchedLoader& loader, Archive& archive,
                                 const Job& job) {
    return ReplyImport(indexer, loader, archive, job).run();
}

}  // namespace chainkeep
