#include "export/destination.hpp"
#include "export/local_files.hpp"

namespace chainkeep::exporting {
namespace {

class LocalFolder : public Destination {
  public:
    explicit LocalFolder(std::string root) : root_(std::move(root)) {}

    std::string where(const std::string& folder) const override { return os::join(root_, folder); }

    std::set<std::string> list(const std::string& folder) override {
        return {std::from_range, os::list(where(folder)) | std::views::keys};
    }

    std::optional<os::File> get(const std::string& folder, const std::string& name) override {
        return os::File::open_if_exists(os::join(where(folder), name));
    }

    void put(const std::string& folder, const std::string& name, const os::File& content) override {
        NewFile file(where(folder), name);
        visit_bytes(content, std::bind_front(&NewFile::append, &file));
        file.publish();
    }

    void remove(const std::string& folder, const std::string& name) override {
        os::remove(os::join(where(folder), name));
    }

  private:
    std::string root_;
};

}  // namespace

std::unique_ptr<Destination> open_folder(std::string root) {
    return std::make_unique<LocalFolder>(std::move(root));
}

}  // namespace chainkeep::exporting
