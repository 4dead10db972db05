/*
 * A small program with figures that can be worked out by hand.
 * Usage: shop [ORDERS [LEAKS]]; the defaults are 1000 and 10.
 */
#include "tests/programs/check.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ORDERS = 4000,
    ORDER_BYTES = 1000,
};

static char *orders[MOST_ORDERS];

SITE static void *xmalloc(size_t size)
{
    void *block = malloc(size);

    CHECK(block);
    return block;
}

__attribute__((always_inline)) static inline char *new_order(void)
{
    char *order = xmalloc(ORDER_BYTES); /* line: new_order */

    KEEP(order);
    return order;
}

SITE static void take_orders(long count)
{
    for (long i = 0; i < count; i++)
        orders[i] = new_order(); /* line: take_orders */
}

SITE static void print_orders(long count)
{
    static const char FORM[ORDER_BYTES / 2] = "order";

    for (long i = 0; i < count; i++)
        KEEP(memcpy(orders[i], FORM, sizeof FORM)); /* line: print_orders */
}

SITE static void lose_receipt(void)
{
    KEEP(strdup("a receipt")); /* line: lose_receipt */
}

SITE static void count_stock(void)
{
    void *shelves = malloc(3000);

    KEEP(shelves);
    free(shelves);
    void *cellar = malloc(5000);
    KEEP(cellar);
    free(cellar);
}

int main(int argc, char **argv)
{
    const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
    const long leaks = argc > 2 ? strtol(argv[2], NULL, 10) : 10;

    CHECK(count <= MOST_ORDERS);
    count_stock();
    take_orders(count);
    print_orders(count);
    for (long i = 0; i < count; i++)
        free(orders[i]);
    for (long i = 0; i < leaks; i++)
        lose_receipt();
    return 0;
}
