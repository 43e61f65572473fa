/* Binds forest.h with facts alone. Build with -D_GNU_SOURCE -lpthread */
#include <typereg.h>

#include "forest.h"

#include <unistd.h>

TR_BIND(node *, node_new, int id);
TR_BIND(int, node_open, int id, node **out);
TR_BIND(int, node_free, node *it);
TR_BIND(int, node_id, const node *it);
TR_BIND(int, node_fail, node *it, int code);
TR_BIND(node *, node_spawn, node *owner, int id);
TR_BIND(node *, node_owner, node *it);
TR_BIND(node *, node_first, node *it);
TR_BIND(int, node_append, node *it, node *child);
TR_BIND(void, node_grow, node *it, int id);
TR_BIND(node *, node_detach, node *it);
TR_BIND(void, node_remove, node *it, node *first);
TR_BIND(void, node_prune, node *it);
TR_BIND(void, node_befriend, node *it, node *friend);
TR_BIND(void, node_forget, node *it, node *friend);
TR_BIND(void, node_set_label, node *it, const char *label);
TR_BIND(const char *, node_label, node *it);
TR_BIND(void, node_set_values, node *it, const double *values, size_t count);
TR_BIND(double, node_value, node *it);
TR_BIND(void, node_listen, node *it, visitor listener, void *data, void (*release)(void *));
TR_BIND(void, node_watch, node *it, visitor listener, void *data);
TR_BIND(int, node_notify, node *it);
TR_BIND(int, node_notify_from_thread, node *it);
TR_BIND(int, node_walk, node *it, visitor visit, void *data);
TR_BIND(void, node_set_bell, node *it, void (*bell)(node *, int));
TR_BIND(void, node_ring, node *it, int times);
TR_BIND(char *, node_describe, node *it);
TR_BIND(int, node_explain, node *it, int code, char **message);
TR_BIND(void, text_free, void *text);
TR_BIND(counted_ref, counted_ref_new, void);
TR_BIND(counted_ref, counted_peek, void);
TR_BIND(counted_ref, counted_retain, counted_ref it);
TR_BIND(int, counted_count, counted_ref it);
TR_BIND(void, counted_release, counted_ref it);
TR_BIND(int, token_new, token *out);
TR_BIND(int, token_size, token it, size_t size);
TR_BIND(void, free, void *pointer);
TR_BIND(const point *, origin, void);
TR_BIND(int, rmdir, const char *path);
TR_BIND(pid_t, getpgid, pid_t process);

TR_CALLBACK(int, visit, node *, visited, void *, data);
TR_CALLBACK(void, bell, node *, rung, int, times);

TR_FUNCTION(void, check, int code, node *it, const char *message) {
    if (code)
        TrErr_Format(TR_EXC_VALUE, "code %d of %d%s", code, it ? node_id(it) : -1, message ? message : "");
}
TR_FUNCTION(void, explained, int code, char *message) {
    if (code)
        TrErr_Set(TR_EXC_VALUE, message);
}
TR_FUNCTION(void, allocated, const void *pointer, int id) {
    if (!pointer)
        TrErr_Format(TR_EXC_MEMORY, "no node %d", id);
}
TR_FUNCTION(TrObject *, take_freed, void) {
    TrObject *text = TrObject_FromString(freed);
    return *freed = 0, text;
}
TR_FUNCTION(int, count_alive, void) { return alive + texts + (shared ? shared->count : 0); }
TR_FUNCTION(int, id_of, TrCall *call, TrObject *object) {
    node *it = TR_AS_HANDLE(call, object, node *);
    return it && TrCall_Object(call, it) == object ? node_id(it) : -1;
}

#define METHOD(signature, function) TrType_RegisterMethod(type, signature, TR_DEF(function), 0, NULL)
#define FUNCTION(signature, function) TrModule_RegisterFunction(module, signature, TR_DEF(function), 0, NULL)

static int setup(TrModule *module) {
    TrType *type = TrType_Setup(module, "Node", TR_HANDLE(node *));
    TrType_Register(type, TR_TP_FLAGS, TR_TYPE_WEAKREF | TR_TYPE_DICT);
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_CLOSE);
    METHOD("__init__(self, id=0) where result is a status", node_open);
    METHOD("__del__", node_free);
    METHOD("fail where result is a status", node_fail);
    METHOD("fail_5 where result is a status, code = 5", node_fail);
    METHOD("succeed where result is checked, code = 0", node_fail);
    METHOD("free where self is taken", node_free);
    METHOD("spawn where result is a child of self, result is checked by allocated", node_spawn);
    METHOD("owner(self) -> Node | None where result is known", node_owner);
    METHOD("append where child is taken by self, result is a status", node_append);
    METHOD("known_first(self) -> Node | None where result is known", node_first);
    METHOD("grow", node_grow);
    METHOD("detach(self) -> Node | None where result is new", node_detach);
    METHOD("remove where first is removed", node_remove);
    METHOD("remove_all where self is cleared", node_remove);
    METHOD("prune where self is cleared", node_prune);
    METHOD("befriend where friend is kept by self", node_befriend);
    METHOD("forget where friend is dropped by self", node_forget);
    METHOD("set_label where label is set on self", node_set_label);
    METHOD("label", node_label);
    METHOD("set_values where values is kept by self", node_set_values);
    METHOD("value", node_value);
    METHOD("listen where listener calls visit with data, listener is kept by self until release", node_listen);
    METHOD("watch(self, listener=None) where listener calls visit with data, listener is set on self", node_watch);
    METHOD("notify", node_notify);
    METHOD("walk where visit calls visit with data, visit is temporary", node_walk);
    METHOD("set_bell where bell calls bell, bell is set on self", node_set_bell);
    METHOD("ring", node_ring);
    METHOD("describe where result is freed by text_free", node_describe);
    METHOD("explain where result is a status checked by explained, message is ignored, message is freed by text_free",
           node_explain);
    METHOD("explanation where code = 0, result is ignored, message is freed by text_free", node_explain);
    TrType_RegisterMethod(type, "notify_from_thread", TR_DEF(node_notify_from_thread), TR_RELEASE_GIL, NULL);
    TrType_RegisterProperty(type, "id", TR_DEF(node_id), NULL, NULL);
    TrType_RegisterProperty(type, "first: Node | None where result is borrowed from self", TR_DEF(node_first), NULL, NULL);
    TrType_Ready(&type);

    type = TrType_Setup(module, "Counted", TR_HANDLE(counted_ref));
    METHOD("__retain__", counted_retain);
    METHOD("__del__", counted_release);
    METHOD("count", counted_count);
    TrType_Ready(&type);

    type = TrType_Setup(module, "Token", TR_HANDLE(token));
    METHOD("__init__ where result is ignored", token_new);
    METHOD("__del__", free);
    METHOD("size", token_size);
    TrType_Ready(&type);

    type = TrType_Setup(module, "Point", TR_STRUCT(point));
    TrType_RegisterMember(type, "x", TR_FIELD(point, x), 0, NULL);
    TrType_Ready(&type);

    FUNCTION("new where result is new, result is checked by allocated", node_new);
    FUNCTION("open where out is new, result is a status", node_open);
    FUNCTION("counted where result is new", counted_ref_new);
    FUNCTION("peek() -> Counted | None where result is counted", counted_peek);
    FUNCTION("origin where result is copied", origin);
    FUNCTION("rmdir(path: os.PathLike) where result is a status checked by errno", rmdir);
    FUNCTION("getpgid where result is checked by errno", getpgid);
    FUNCTION("take_freed", take_freed);
    FUNCTION("count_alive", count_alive);
    FUNCTION("id_of", id_of);

    TrModule_RegisterHelper(module, "check", TR_DEF(check));
    TrModule_RegisterHelper(module, "explained", TR_DEF(explained));
    TrModule_RegisterHelper(module, "allocated", TR_DEF(allocated));
    TrModule_RegisterHelper(module, "text_free", TR_DEF(text_free));
    TrModule_RegisterCallback(module, "visit where failure = -1", TR_DEF(visit));
    TrModule_RegisterCallback(module, "bell", TR_DEF(bell));
    return 0;
}

TR_MODULE(forest, setup, TR_MODULE_THREAD_SAFE)
