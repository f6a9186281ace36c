#pragma once

#include "cli/settings/options.hpp"

namespace chainkeep::cli {

int sync(const Options& options, const std::stop_token& stop);
int load_backfill(const Options& options, const std::stop_token& stop);
int load_realtime(const Options& options, const std::stop_token& stop);
int transform_batch(const Options& options, const std::stop_token& stop);
int transform_run(const Options& options, const std::stop_token& stop);
int transform_reprocess(const Options& options, const std::stop_token& stop);
int import(const Options& options, const std::stop_token& stop);
int verify(const Options& options, const std::stop_token& stop);
int doctor(const Options& options, const std::stop_token& stop);
int maintain_check(const Options& options, const std::stop_token& stop);
int maintain_fix(const Options& options, const std::stop_token& stop);
int maintain_merge(const Options& options, const std::stop_token& stop);
int maintain_reset(const Options& options, const std::stop_token& stop);
int maintain_refresh_specs(const Options& options, const std::stop_token& stop);
int report_income(const Options& options, const std::stop_token& stop);
int export_tables(const Options& options, const std::stop_token& stop);
int prune(const Options& options, const std::stop_token& stop);
int serve(const Options& options, const std::stop_token& stop);
int status(const Options& options, const std::stop_token& stop);
int snapshot(const Options& options, const std::stop_token& stop);
int migrate(const Options& options, const std::stop_token& stop);
int fork_info(const Options& options, const std::stop_token& stop);
int fork_list(const Options& options, const std::stop_token& stop);
int schema(const Options& options, const std::stop_token& stop);

}  // namespace chainkeep::cli
