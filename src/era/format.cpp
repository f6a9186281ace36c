#include "era/format.hpp"

namespace chainkeep::era {

Edges Format::read(E2Store& file, const Contents& contents, Range range, const RecordVisitor& visit) const {
    const auto first = std::ranges::lower_bound(contents.blocks, range.begin, {}, &ListedBlock::position);
    const Hash before = first == contents.blocks.begin() ? contents.before : std::prev(first)->hash;
    Edges edges{before, before};
    for (auto block = first; block != contents.blocks.end() && block->position < range.end; ++block) {
        try {
            const std::unique_ptr<Record> record = decode(file, *block);
            const Link link = record->link();
            if (link.position != block->position || link.hash != block->hash)
                throw BadData("it is not the block that the rest of the file leads to");
            if (edges.last != Hash{} && link.parent != edges.last) throw BadData("it does not link to the one before");
            if (block == first) edges.parent = link.parent;
            edges.last = link.hash;
            visit(*record);
        } catch (const BadData& damage) {
            throw Unusable({block->position, block->position + 1},
                           fmt::format("{} {} is damaged: {}", unit_of(layer()), block->position, damage.what()));
        }
    }
    return edges;
}

}  // namespace chainkeep::era
