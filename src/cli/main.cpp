#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include <unistd.h>

#include "cli/output/finding_output.hpp"
#include "cli/output/logging.hpp"
#include "cli/settings/command_line.hpp"
#include "cli/settings/dotenv.hpp"
#include "cli/settings/limits.hpp"
#include "cli/settings/trust_store.hpp"
#include "net/url.hpp"
#include "source/source.hpp"

namespace {

using namespace chainkeep;

/// Turns Ctrl-C and SIGTERM into a request to stop. If that takes long the process just ends, which any store survives.
std::stop_token stop_on_signal() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    const std::stop_source source;
    std::thread([signals, source] {
        int number = 0;
        sigwait(&signals, &number);
        source.request_stop();
        // A second signal must not cut the wait short, because the `timeout` command sends its signal twice.
        std::this_thread::sleep_for(std::chrono::seconds(4));
        std::fputs("chainkeep: ending without waiting for the work under way; the store is whole\n", stderr);
        std::_Exit(1);
    }).detach();
    return source.get_token();
}

int fail(const std::exception& error, int exit_code) {
    // A command that we print has no secret in its --store, and needs all of it. A usage error may quote anything.
    const std::string whole = error.what();
    const size_t command = std::min(exit_code == 1 ? whole.find(" --store ") : whole.size(), whole.size());
    const std::string message = without_url_secrets(whole.substr(0, command)) + whole.substr(command);
    log::has_format() ? log::write(log::Level::error, message)
                      : void(std::fputs(("chainkeep: " + message + "\n").c_str(), stderr));
    return exit_code;
}

}  // namespace

int main(int argc, char** argv) {
    // A file size limit is then an error that we can name, as a full disk is.
    std::signal(SIGXFSZ, SIG_IGN);
    try {
        cli::allow_more_open_files();
        cli::load_dotenv();
        cli::trust_system_certificates();
        const auto command = cli::parse_command_line(argc, argv);
        if (!command) return 0;
        cli::start_logging(command->options);
        try {
            return command->verb(command->options, stop_on_signal());
        } catch (const ChainParted& parted) {
            throw Error("{}", cli::explain(parted, command->options));
        }
    } catch (const UsageError& error) {
        return fail(error, 2);
    } catch (const std::exception& error) {
        return fail(error, 1);
    }
}
