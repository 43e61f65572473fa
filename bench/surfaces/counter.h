/* A library with a handle and a callback. Its functions are not inlined, as a real library's would not be. */
#include <stdint.h>
#include <stdlib.h>

#define COUNTER_API static __attribute__((noinline, noclone, unused))

typedef struct counter { int64_t total; } counter;
typedef int (*counter_source)(void *data, int index);

COUNTER_API counter *counter_new(void) { return (counter *)calloc(1, sizeof(counter)); }
COUNTER_API void counter_free(counter *it) { free(it); }
COUNTER_API int64_t counter_add(counter *it, int step) { return it->total += step; }

/* Adds up to `times` answers of `source`, and stops at a negative one. */
COUNTER_API int64_t counter_feed(counter *it, int times, counter_source source, void *data) {
    for (int i = 0, step; i < times && (step = source(data, i)) >= 0; i++)
        it->total += step;
    return it->total;
}
