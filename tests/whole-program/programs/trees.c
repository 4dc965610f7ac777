/* Recursion over a linked structure. */
#include <stdio.h>
#include <stdlib.h>

struct node {
    struct node *left, *right;
};

static struct node *grow(int depth) {
    struct node *node = calloc(1, sizeof *node);
    if (depth > 0) {
        *node = (struct node){grow(depth - 1), depth % 3 ? grow(depth - 1) : NULL};
    }
    return node;
}

static long fell(struct node *node) {
    long count = node ? 1 + fell(node->left) + fell(node->right) : 0;
    free(node);
    return count;
}

static int ackermann(int m, int n) {
    return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

int main(void) {
    for (int depth = 4; depth <= 16; depth += 4) {
        printf("%ld %d\n", fell(grow(depth)), ackermann(3, depth / 4));
    }
}
