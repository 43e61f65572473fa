/* Explains a conflict of bases with no interpreter. Link it with `--link static`. */
#include <typereg_api.h>

#include <stdio.h>

int main(void) {
    TrGraph *graph = TrGraph_New();
    int32_t a = TrGraph_Add(graph, "A", NULL, 0);
    int32_t b = TrGraph_Add(graph, "B", &a, 1);
    int32_t z = TrGraph_Add(graph, "Z", (int32_t[]){a, b}, 2);

    const int32_t *order;
    int32_t count = TrGraph_Linearize(graph, z, TR_ORDER_C3, &order);
    if (count < 0)
        puts(TrGraph_Error(graph)->message);
    TrGraph_Free(graph);
}
