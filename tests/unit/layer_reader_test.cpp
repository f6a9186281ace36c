#include "api/query/layer_reader.hpp"

#include "catalogue/network.hpp"
#include "execution/loader.hpp"
#include "support.hpp"

namespace chainkeep {
namespace {

TEST(LayerReader, ReadsAgainIfAPruneLandsMeanwhile) {
    const test::ScratchFolder folder;
    const auto store = open_store({.location = folder.path()}, Layer::execution);
    adopt_network(*store, execution::Chain{1}, 10);
    const LoaderInfo& blocks = execution::blocks_info();
    const Range range{0, 10};
    Replace stored{&blocks, Stage::load, range};
    stored.spans = {{{"blocks", Stage::load, range, Status::completed}},
                    {{"blocks", Stage::transform, range, Status::completed, {.derived = true}, blocks.version}}};
    store->commit(stored);
    store->commit(Finalize{"blocks", 99});

    std::vector<uint64_t> indexed;
    api::LayerReader(*store).read([&](const api::Reading& reading) {
        indexed.push_back(reading.derived(blocks).size());
        if (indexed.size() == 1) store->commit(Clear{&blocks, range, {}, Clear::Why::expired});
        return api::Response();
    });
    EXPECT_THAT(indexed, testing::ElementsAre(10, 0));
}

}  // namespace
}  // namespace chainkeep
