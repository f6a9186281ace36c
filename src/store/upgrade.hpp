#pragma once

#include "store/store.hpp"

/// The way from each format of a store to the next.
namespace chainkeep {

/// All of `store_info`, by name.
using SettingMap = std::map<std::string, std::string>;

/// What an upgrade asks of a kind of store. Each call is safe to repeat, also by two processes at once.
class Upgradable {
  public:
    virtual ~Upgradable() = default;

    /// Ends a wait, or the upgrade between two steps.
    virtual const std::stop_token& stop() const = 0;
    /// Whether a worker holds a claim, of any loader.
    virtual bool has_live_claims() = 0;
    /// Adds whichever of `tables` and the state tables the layer lacks.
    virtual void add_tables(const Tables& tables) = 0;
    /// Stores what `change` makes of the settings, in one step between commits. It may be called more than once.
    virtual void change_settings(const std::function<void(SettingMap&)>& change) = 0;
    /// Workers of format 1 check the format only when they start, so the store itself must refuse their commits.
    virtual void lock_out_format_1() = 0;
    /// Brings views, names of files, and which columns may be NULL, up to date with `tables`. It changes no row.
    virtual void redefine(const Tables& tables) = 0;
};

/// Whether a layer with these settings has an older format, or an upgrade that was cut short.
bool is_upgrade_due(const std::vector<Setting>& settings);

/// Runs the steps that a layer still lacks. Throws, having changed nothing, if other workers keep their claims.
void upgrade(Store& store, Upgradable& layout, const Tables& tables);

/// What `change` makes of `settings`, in the order of their names.
std::vector<Setting> changed_settings(const std::vector<Setting>& settings,
                                      const std::function<void(SettingMap&)>& change);

/// The format that `settings` name.
uint64_t format_in(const std::vector<Setting>& settings);

/// Throws unless `stored` is the format that we write. A store calls it inside each commit.
void check_format(uint64_t stored);

}  // namespace chainkeep
