/* A small library with every style of ownership. It logs what it frees, and aborts on a use after that. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct node node;
typedef struct counted *counted_ref;
typedef void *token;
typedef struct { int x, y; } point;
typedef int (*visitor)(node *visited, void *data);

struct node {
    int id, is_alive, error;
    node *parent, *first, *next, *owner, *friend;
    const char *label;
    const double *values;
    visitor listener;
    void *data;
    void (*release)(void *);
    void (*bell)(node *, int);
};
struct counted {
    int count;
};

static _Thread_local char freed[4096];
static _Atomic int alive;

static node *checked(const node *it) {
    if (!it || !it->is_alive || (it->owner && !it->owner->is_alive) || (it->friend && !it->friend->is_alive))
        abort();
    return (node *)it;
}

/* Nodes are never handed out twice, so that a stale pointer is found out. */
static node *node_new(int id) {
    static node pool[1 << 16];
    static _Atomic unsigned used;
    node *it = &pool[used++ % (1 << 16)];
    return id < 0 ? NULL : ((void)alive++, *it = (node){.id = id, .is_alive = 1}, it);
}

static int node_open(int id, node **out) { return (*out = node_new(abs(id)))->error = id < 0 ? -id : 0; }
static int node_id(const node *it) { return checked(it)->id; }
static int node_fail(node *it, int code) { return checked(it)->error = code; }

static void node_listen(node *it, visitor listener, void *data, void (*release)(void *)) {
    void (*old)(void *) = checked(it)->release, *old_data = it->data;
    it->listener = listener, it->data = data, it->release = release;
    if (old)
        old(old_data);
}
static void node_watch(node *it, visitor listener, void *data) { node_listen(it, listener, data, NULL); }
static int node_notify(node *it) { return checked(it)->listener ? it->listener(it, it->data) : -7; }

static int node_free(node *it) {
    checked(it);
    if (it->id == 99)
        node_notify(it);
    node_listen(it, NULL, NULL, NULL);
    for (node *child = it->first; child; child = child->next)
        node_free(child);
    if (strlen(freed) < sizeof freed - 16)
        sprintf(freed + strlen(freed), "%d ", it->id);
    return (void)alive--, it->is_alive = 0;
}

/* Freed by the caller, before its owner is. */
static node *node_spawn(node *owner, int id) {
    node *it = node_new(id);
    return it ? (it->owner = checked(owner), it) : NULL;
}
static node *node_owner(node *it) { return checked(it)->owner; }
static node *node_first(node *it) { return checked(it)->first; }
static int node_append(node *it, node *child) {
    if (checked(child)->id == 13)
        return node_fail(it, 13);
    return child->next = checked(it)->first, it->first = child, child->parent = it, 0;
}
static void node_grow(node *it, int id) { node_append(it, node_new(id)); }
static node *node_detach(node *it) {
    node *child = checked(it)->first;
    return child ? (it->first = child->next, child->next = NULL, child) : NULL;
}
static void node_remove(node *it, node *first) {
    if (checked(it)->first == first)
        node_free(node_detach(it));
}
static void node_prune(node *it) {
    while (checked(it)->first)
        node_free(node_detach(it));
}
static void node_befriend(node *it, node *friend) { checked(it)->friend = friend; }
static void node_forget(node *it, node *friend) { (void)friend, checked(it)->friend = NULL; }
static void node_set_label(node *it, const char *label) { checked(it)->label = label; }
static const char *node_label(node *it) { return checked(it)->label; }
static void node_set_values(node *it, const double *values, size_t count) { (void)count, checked(it)->values = values; }
static double node_value(node *it) { return checked(it)->values ? *it->values : 0; }
static void node_set_bell(node *it, void (*bell)(node *, int)) { checked(it)->bell = bell; }
static void node_ring(node *it, int times) {
    if (checked(it)->bell)
        it->bell(it, times);
}

static int node_walk(node *it, visitor visit, void *data) {
    int result = 0;
    for (node *child = checked(it)->first; child && !result; child = child->next)
        result = visit(child, data);
    return result;
}

static void *notify(void *it) { return (void *)(size_t)node_notify(it); }
static int node_notify_from_thread(node *it) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, notify, it);
    pthread_join(thread, &result);
    return (int)(size_t)result;
}

static _Thread_local int texts;
static char *node_describe(node *it) {
    char *text = (char *)malloc(40) + 8;
    return texts++, sprintf(text, "node %d", node_id(it)), text;
}
static void text_free(void *text) { texts--, free((char *)text - 8); }
static int node_explain(node *it, int code, char **message) { return *message = node_describe(it), code; }

static counted_ref shared;
static counted_ref counted_ref_new(void) { return shared = shared ? shared : calloc(1, sizeof *shared), shared->count++, shared; }
static counted_ref counted_peek(void) { return shared; }
static counted_ref counted_retain(counted_ref it) { return it->count++, it; }
static int counted_count(counted_ref it) { return it->count; }
static void counted_release(counted_ref it) {
    if (!--it->count)
        free(it), shared = NULL;
}

static int token_new(token *out) { return *out = malloc(1), 0; }
static int token_size(token it, size_t size) { return (void)it, (int)size; }

static const point *origin(void) {
    static const point it = {3, 4};
    return &it;
}
