#include "base/log.hpp"
#include "consensus/reply_reader.hpp"
#include "engine/import/import.hpp"
#include "engine/repair/row_digests.hpp"
#include "engine/run/writer.hpp"
#include "engine/subjects.hpp"

namespace chainkeep {
namespace {

using clickhouse::Archive;
using consensus::Subject;

/// The reply that was chosen for a subject fails a check.
struct Unfit {
    Position position;
    std::string cause;
};

class ReplyImport {
  public:
    ReplyImport(const DatasetPlan& plan, Archive& archive, const Job& job)
        : plan_(plan),
          archive_(archive),
          table_(plan.dataset.info.raw->name),
          job_(job),
          subjects_(plan, job.range, job.scope) {
        archive.visit(table_, job.range, /*with_payloads=*/false,
                      [&](const Archive::Reply& reply) { offered_[reply.slot].push_back({reply.slot, reply.id}); });
    }

    /// Commits as far as each subject has a good reply, or else passes over those that have none.
    Position run() {
        Position end = job_.range.end;
        for (const Subject& subject : subjects_.list) {
            if (choose(subject)) continue;
            end = subject.position;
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
        const auto next = std::ranges::find_if(subjects_.list, [&](const Subject& subject) {
            return subject.position > end && offered_.contains(subject.position);
        });
        return next == subjects_.list.end() ? job_.range.end : next->position;
    }

  private:
    void warn(const Unfit& unfit) const {
        log::warning("leaving out {} for slot {}: {}", plan_.dataset.info.name, unfit.position, unfit.cause);
    }

    /// Without a payload, it streams the reply.
    void read(const Subject& subject, const Archive::Reply& reply, bool keep_raw, Batch& batch) const {
        try {
            consensus::ReplyReader reader(plan_.dataset, subject, keep_raw, batch);
            const auto feed = [&](std::string_view bytes) { reader.feed(bytes); };
            reply.payload.empty() ? archive_.stream(table_, reply, feed) : feed(reply.payload);
            reader.finish();
        } catch (const BadData& error) {
            throw Unfit{subject.position, error.what()};
        } catch (const consensus::NotKept& lack) {
            throw Unfit{subject.position, lack.what()};
        }
    }

    /// No hash tells which of two replies is right, so those that pass the checks must give the same rows.
    bool choose(const Subject& subject) {
        const auto found = offered_.find(subject.position);
        if (found == offered_.end()) return false;
        std::vector<Archive::Reply>& replies = found->second;
        if (replies.size() == 1) return true;
        std::vector<RowDigests> results;
        std::erase_if(replies, [&](const Archive::Reply& reply) {
            RowDigests rows(plan_.dataset.info);
            Batch batch([&](const Rows& full) { rows.add(full); });
            try {
                read(subject, reply, /*keep_raw=*/false, batch);
            } catch (const Unfit&) {
                return true;
            }
            batch.flush();
            results.push_back(std::move(rows));
            return false;
        });
        if (!results.empty() && std::ranges::count(results, results.front()) == std::ssize(results)) return true;
        if (subject.position == job_.range.begin)
            warn({subject.position, results.empty() ? "none of its replies is good" : "it has replies that disagree"});
        return false;
    }

    void write(const Job& job) const {
        RowWriter writer(plan_.store, plan_.dataset.info, job);
        auto next = subjects_.list.begin();
        const auto is_done = [&] { return next == subjects_.list.end() || next->position >= job.range.end; };
        const bool is_large = plan_.dataset.streamed.read != nullptr;
        if (!is_large) {
            archive_.visit(table_, job.range, /*with_payloads=*/true, [&](const Archive::Reply& reply) {
                if (!is_done() && reply.slot == next->position && reply.id == offered_.at(reply.slot).front().id)
                    read(*next++, reply, job.scope.raw, writer.batch());
            });
        }
        for (; !is_done(); ++next) read(*next, offered_.at(next->position).front(), job.scope.raw, writer.batch());
        writer.commit(job);
    }

    const DatasetPlan& plan_;
    Archive& archive_;
    const std::string& table_;
    const Job& job_;
    Subjects subjects_;
    /// The newest first, and without their payloads.
    std::map<Position, std::vector<Archive::Reply>> offered_;
};

}  // namespace

Position import_replies(const DatasetPlan& plan, Archive& archive, const Job& job) {
    return ReplyImport(plan, archive, job).run();
}

}  // namespace chainkeep
