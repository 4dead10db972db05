/* Clones and frees a search tree, whose every node is reached by a call stack of its own. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct node {
    struct node *left;
    struct node *right;
    uint32_t key;
};

static struct node *make(uint32_t key)
{
    struct node *node = malloc(sizeof *node);

    if (!node)
        abort();
    *node = (struct node){ .key = key };
    return node;
}

static void insert(struct node **link, uint32_t key)
{
    while (*link)
        link = key < (*link)->key ? &(*link)->left : &(*link)->right;
    *link = make(key);
}

__attribute__((noinline)) static struct node *clone_tree(const struct node *tree)
{
    if (!tree)
        return NULL;
    struct node *copy = make(tree->key);
    copy->left = clone_tree(tree->left);
    copy->right = clone_tree(tree->right);
    return copy;
}

static uint64_t sum_and_free(struct node *tree)
{
    if (!tree)
        return 0;
    const uint64_t sum = tree->key + sum_and_free(tree->left) + sum_and_free(tree->right);
    free(tree);
    return sum;
}

int main(void)
{
    struct node *tree = NULL;
    uint32_t key = 1;
    uint64_t sum = 0;

    for (uint32_t i = 0; i < 50000; i++) {
        key = key * 1664525U + 1013904223U;
        insert(&tree, key);
    }
    for (uint32_t round = 0; round < 100; round++)
        sum += sum_and_free(clone_tree(tree));
    printf("%" PRIu64 "\n", sum + sum_and_free(tree));
    return 0;
}
