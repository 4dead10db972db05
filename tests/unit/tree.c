#include "libmtrack/stack/tree.h"
#include "libmtrack/stack/rule.h"
#include "tests/unit/unit.h"

TEST(every_frame_id_comes_back_from_its_code_and_leaves_the_rest)
{
    for (uint32_t frame = 1; frame < 1U << MT_RULE_FRAME_BITS; frame++) {
        const uint32_t code = mt_code_of(frame);
        const uint32_t width = mt_code_width(code);
        uint64_t frames = (uint64_t)0xabcdef << width | code;

        EXPECT(code >> width == 0 && width * 7 > 64); /* the dump's writer recurses for each */
        EXPECT(mt_codes_pop(&frames) == frame && frames == 0xabcdef);
    }
}

TEST(a_path_has_one_node_whatever_is_thought_likely)
{
    enum {
        PATHS = 50000
    };
    static struct mt_path paths[PATHS];
    static struct mt_node roots[MT_ROOT(MT_CUTS)];
    const uint32_t first = MT_LENGTH(roots);
    struct mt_tree tree = { .nodes = { roots, sizeof roots, false }, .count = first };
    uint64_t random = 1;

    start();
    /* Half of them hang from one root, and the same frames recur under different parents. */
    for (uint32_t i = 0; i < PATHS; i++) {
        paths[i].frames = 1 + i / 2;
        paths[i].parent = i % 2 ? first + draw(&random, i) : MT_ROOT(MT_CUT_NONE);
        EXPECT(mt_tree_node_for(&tree, paths[i].frames, paths[i].parent) == first + i);
    }
    for (uint32_t round = 0; round < 4 * PATHS; round++) {
        const uint32_t i = draw(&random, PATHS);

        tree.likely = round % 2 ? first + i : draw(&random, tree.count);
        EXPECT(mt_tree_node_for(&tree, paths[i].frames, paths[i].parent) == first + i);
    }
    EQUAL(tree.count, first + PATHS);
}
