#include "tests/unit/unit.h"

static const TTest *tests[256];
static size_t count;

void add_test(const TTest *test)
{
    CHECK(count < MT_LENGTH(tests));
    tests[count++] = test;
}

/* The argument names the build. CK_RUN_CASE=NAME runs one test. */
int main(int argc, char **argv)
{
    Suite *suite = suite_create(argv[argc - 1]);

    for (size_t i = 0; i < count; i++) {
        TCase *test = tcase_create(tests[i]->name);

        tcase_set_timeout(test, 120);
        tcase_add_test(test, tests[i]);
        suite_add_tcase(suite, test);
    }

    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_ENV);

    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
