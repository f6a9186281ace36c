#include "cli/settings/remembered_job.hpp"

#include <fmt/ranges.h>

#include "codec/json_writer.hpp"
#include "codec/number.hpp"
#include "codec/text.hpp"

namespace chainkeep::cli {
namespace {

/// Settings are never changed, only added, so each job has a number.
constexpr std::string_view setting_prefix = "job_";

}  // namespace

RememberedJob::RememberedJob(const Options& given, Store& store) : store_(store), options_(given) {
    for (const auto& [name, value] : store.settings()) {
        if (!name.starts_with(setting_prefix)) continue;
        const uint64_t number = within(name, [&] { return parse_uint64(name.substr(setting_prefix.size())); });
        if (number > count_) std::tie(count_, last_) = std::tie(number, value);
    }
    within("the job in store_info", [&] { recall(given, JsonDocument(last_).root()); });
}

void RememberedJob::recall(const Options& given, Json job) {
    const auto validators = job.find("validators");
    // Validators that are named for the first time bring their own loaders.
    const bool turns_to_staking = !validators && !given.validators.empty() && !given.validators.all;
    if (const auto loaders = job.find("loaders"); loaders && !turns_to_staking) {
        for (const Json& name : loaders->items()) last_loaders_.emplace_back(name.text());
    }
    if (given.loaders.empty() && !last_loaders_.empty()) {
        options_.loaders = last_loaders_;
        recalled_flags_.push_back(fmt::format("--loaders {}", fmt::join(options_.loaders, ",")));
    }
    if (validators && given.validators.empty()) {
        // A store may be a stranger's, and must not make us read a file.
        if (validators->text().starts_with('@')) throw BadData("its validators are not a list");
        options_.validators.add_argument(std::string(validators->text()));
        recalled_flags_.push_back("--validators " + excerpt(validators->text()));
    }
    if (const auto mode = job.find("validator_mode"); mode && !given.snapshots) {
        for (const auto& [name, snapshots] : validator_modes()) {
            if (name == mode->text()) options_.snapshots = snapshots;
        }
        recalled_flags_.push_back(fmt::format("--validator-mode {}", mode->text()));
    }
    if (job.find("no_raw") && !given.raw) {
        options_.raw = false;
        recalled_flags_.emplace_back("--no-raw");
    }
    if (job.find("skip_senders") && !given.senders) {
        options_.senders = false;
        recalled_flags_.emplace_back("--skip-senders");
    }
}

void RememberedJob::tell() const {
    if (recalled_flags_.empty()) return;
    log::info("the {} layer carries on with what it was last given: {}", name_of(store_.layer()),
              fmt::join(recalled_flags_, " "));
}

/// It has only what differs from the defaults.
std::string RememberedJob::text() const {
    JsonObject job;
    if (store_.layer() == Layer::consensus) {
        if (!options_.loaders.empty()) job.add("loaders", options_.loaders);
        if (!options_.validators.empty()) job.add("validators", options_.validators.text());
        for (const auto& [name, snapshots] : validator_modes()) {
            if (options_.snapshots == snapshots && !snapshots.daily) job.add("validator_mode", name);
        }
    }
    if (store_.layer() == Layer::execution && std::ranges::contains(options_.loaders, "traces", to_lower))
        job.add("loaders", std::array{"traces"});
    if (options_.raw == false) job.add("no_raw", true);
    if (options_.senders == false) job.add("skip_senders", true);
    return job.text();
}

void RememberedJob::copy_to(Store& other) const {
    if (count_ > 0 && RememberedJob({}, other).count_ == 0)
        other.add_settings({{fmt::format("{}1", setting_prefix), last_}});
}

void RememberedJob::save(const std::optional<ValidatorList>& validators) {
    if (validators) options_.validators = *validators;
    if (text() == last_) return;
    last_ = text();
    store_.add_settings({{fmt::format("{}{}", setting_prefix, ++count_), last_}});
}

}  // namespace chainkeep::cli
