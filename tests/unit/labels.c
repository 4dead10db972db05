#include "libmtrack/count/labels.h"
#include "libmtrack/base/text.h"
#include "libmtrack/count/gaps.h"
#include "tests/unit/unit.h"

TEST(a_label_is_copied_and_kept_once)
{
    char name[] = "cache";
    const uint16_t id = mt_labels_add(&mt_categories, name);

    name[0] = 'C';
    ck_assert_str_eq(mt_categories.names[id], "cache");
    EQUAL(mt_labels_add(&mt_categories, "cache"), id);
    EQUAL(mt_labels_find(&mt_categories, "cach"), 0);
    EQUAL(mt_labels_find(&mt_categories, name), 0);
    EQUAL(mt_labels_find(&mt_copy_labels, "cache"), 0);
}

TEST(a_long_label_is_cut)
{
    char name[2 * MT_LABEL_BYTES] = "";

    memset(name, 'x', sizeof name - 1);
    EQUAL(mt_labels_add(&mt_categories, name), 1);
    EQUAL(strlen(mt_categories.names[1]), MT_LABEL_BYTES);
    EQUAL(mt_labels_find(&mt_categories, name), 1);
}

TEST(a_full_table_keeps_its_labels_and_counts_the_rest)
{
    for (uint32_t i = 1; i < MT_CATEGORY_LIMIT + 10; i++)
        EXPECT(mt_labels_add(&mt_categories, mt_digits(i).text) == (i < MT_CATEGORY_LIMIT ? i : 0));
    EQUAL(mt_labels_add(&mt_categories, "7"), 7);
    EQUAL(mt_gaps[MT_GAP_TOO_MANY_NAMES], 10);
}

static void add_the_same_labels(uint32_t number)
{
    (void)number;
    for (uint32_t i = 1; i <= 500; i++)
        EXPECT(mt_labels_add(&mt_copy_labels, mt_digits(i).text) == i);
}

TEST(threads_agree_on_each_labels_id)
{
    run_threads(4, add_the_same_labels);
    EQUAL(mt_copy_labels.count, 500);
}
