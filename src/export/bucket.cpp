#include <atomic>

#include <arrow/buffer.h>
#include <arrow/filesystem/s3fs.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/io_util.h>

#include "base/stop.hpp"
#include "export/destination.hpp"
#include "export/local_files.hpp"
#include "net/url.hpp"
#include "store/arrow.hpp"

namespace chainkeep::exporting {
namespace {

namespace fs = arrow::fs;

/// The first of these that is set.
std::string variable(std::initializer_list<const char*> names) {
    for (const char* name : names) {
        const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any by now
        if (value != nullptr && *value != '\0') return value;
    }
    return "";
}

/// Waits out an outage for as long as a node's. Before any answer a wrong address is the likely cause.
class Retries : public fs::S3RetryStrategy {
  public:
    explicit Retries(RetryBudget budget) : budget_(std::move(budget)) {}

    bool ShouldRetry(const AWSErrorDetail& error, int64_t retries) override {
        const double limit = has_answered ? budget_.retry_seconds : std::min(budget_.retry_seconds, 2.0);
        return error.should_retry && !budget_.stop.stop_requested() &&
               static_cast<double>(retries * pause_ms) < limit * 1000;
    }

    int64_t CalculateDelayBeforeNextRetry(const AWSErrorDetail& /*error*/, int64_t retries) override {
        return retries == 0 ? pause_ms / 10 : pause_ms;
    }

    std::atomic<bool> has_answered = false;

  private:
    static constexpr int64_t pause_ms = 1000;
    RetryBudget budget_;
};

class Sdk {
  public:
    // Its own log goes to stdout, and has signed requests in it.
    Sdk() { check(fs::InitializeS3({.log_level = fs::S3LogLevel::Off, .install_sigpipe_handler = true})); }
    Sdk(const Sdk&) = delete;
    Sdk& operator=(const Sdk&) = delete;
    ~Sdk() { (void)fs::FinalizeS3(); }
};

void set_endpoint(fs::S3Options& options) {
    const std::string endpoint = variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
    if (endpoint.empty()) return;
    if (!endpoint.starts_with("http://") && !endpoint.starts_with("https://"))
        throw UsageError("AWS_ENDPOINT_URL must start with https:// or http://");
    const UrlParts url = parse_url(endpoint, "AWS_ENDPOINT_URL");
    if (!url.user.empty() || !url.password.empty() || !url.query.empty())
        throw UsageError("AWS_ENDPOINT_URL takes no credentials; give AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    options.scheme = url.scheme;
    options.endpoint_override =
        fmt::format("{}{}{}{}", url.host, url.port.empty() ? "" : ":", url.port, url.path == "/" ? "" : url.path);
}

/// Arrow completes an upload that is dropped while open, so one that cannot be aborted is never dropped.
void abandon(std::shared_ptr<arrow::io::OutputStream> upload) {
    static auto* kept = new std::vector<std::shared_ptr<arrow::io::OutputStream>>();
    if (!upload->Abort().ok()) kept->push_back(std::move(upload));
}

class Bucket : public Destination {
  public:
    Bucket(std::string root, const RetryBudget& budget)
        : root_(std::move(root)), stop_(budget.stop), retries_(std::make_shared<Retries>(budget)) {
        fs::S3Options options = fs::S3Options::Defaults();
        set_endpoint(options);
        options.region = variable({"AWS_REGION", "AWS_DEFAULT_REGION"});
        // The libraries' own default is a path in the toolchain that built them.
        options.tls_ca_file_path = variable({"AWS_CA_BUNDLE", "SSL_CERT_FILE"});
        options.retry_strategy = retries_;
        options.connect_timeout = 10;
        options.request_timeout = 60;
        // Parts would else pile up in memory before a slow link.
        options.background_writes = false;
        options.allow_delayed_open = true;
        files_ = value_of(fs::S3FileSystem::Make(options, arrow::io::IOContext(memory_pool())));
    }

    std::string where(const std::string& folder) const override {
        const std::string path = os::join(root_, folder);
        return fmt::format("{} of the bucket {}", path.substr(path.find('/') + 1), path.substr(0, path.find('/')));
    }

    std::set<std::string> list(const std::string& folder) override {
        fs::FileSelector selector;
        selector.base_dir = os::join(root_, folder);
        selector.allow_not_found = true;
        const auto entries = answer("list", folder, files_->GetFileInfo(selector));
        return {std::from_range, entries | std::views::transform(&fs::FileInfo::base_name)};
    }

    std::optional<os::File> get(const std::string& folder, const std::string& name) override {
        auto opened = files_->OpenInputStream(path_of(folder, name));
        if (arrow::internal::ErrnoFromStatus(opened.status()) == ENOENT) return std::nullopt;
        const auto input = answer("read", folder, std::move(opened));
        constexpr int64_t piece_bytes = 4 << 20;
        for (os::File copy = os::File::temporary();;) {
            const auto piece = answer("read", folder, input->Read(piece_bytes));
            if (piece->size() == 0) return copy;
            copy.append(std::string_view(*piece));
            throw_if_stopped(stop_);
        }
    }

    void put(const std::string& folder, const std::string& name, const os::File& content) override {
        const auto upload = answer("write to", folder, files_->OpenOutputStream(path_of(folder, name), nullptr));
        try {
            visit_bytes(content, [&](std::string_view bytes) {
                throw_if_stopped(stop_);
                require("write to", folder, upload->Write(bytes));
            });
            require("write to", folder, upload->Close());
        } catch (...) {
            abandon(upload);
            throw;
        }
    }

    void remove(const std::string& folder, const std::string& name) override {
        const arrow::Status status = files_->DeleteFile(path_of(folder, name));
        if (arrow::internal::ErrnoFromStatus(status) != ENOENT) require("delete from", folder, status);
    }

  private:
    std::string path_of(const std::string& folder, const std::string& name) const {
        return fmt::format("{}/{}/{}", root_, folder, name);
    }

    void require(std::string_view action, const std::string& folder, const arrow::Status& status) const {
        if (status.ok()) return;
        throw_if_stopped(stop_);
        // A server's words may echo the request.
        const fs::S3Options options = files_->options();
        std::string words = status.message();
        for (const std::string& secret : {options.GetSessionToken(), options.GetSecretKey(), options.GetAccessKey()})
            words = masked(masked(std::move(words), secret), url_encode(secret));
        // What comes before this only repeats the path.
        if (const size_t cause = words.find("AWS Error"); cause != std::string::npos) words.erase(0, cause);
        throw Error("cannot {} {}: {}", action, where(folder), excerpt(words));
    }

    template <class Value>
    Value answer(std::string_view action, const std::string& folder, arrow::Result<Value> result) const {
        require(action, folder, result.status());
        retries_->has_answered = true;
        return result.MoveValueUnsafe();
    }

    Sdk sdk_;
    /// The bucket and the prefix.
    std::string root_;
    std::stop_token stop_;
    std::shared_ptr<Retries> retries_;
    std::shared_ptr<fs::S3FileSystem> files_;
};

}  // namespace

std::unique_ptr<Destination> open_bucket(std::string_view url, const RetryBudget& budget) {
    std::string root(url.substr(url.find("://") + 3));
    while (root.ends_with('/')) root.pop_back();
    // It is not quoted, as it may have keys in it.
    if (root.empty() || root.starts_with('/') || root.contains("//") || root.find_first_of("@?#:") != std::string::npos)
        throw UsageError(
            "--to takes only a bucket and a prefix; the keys, region and endpoint come from AWS_ACCESS_KEY_ID, "
            "AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL");
    return std::make_unique<Bucket>(std::move(root), budget);
}

}  // namespace chainkeep::exporting
