/* Classes to copy and pickle. Release 0.1.0 wrote pickles-0.1.0.json from them, so add classes but change none. */
#include "../support/common.h"

#include <string.h>

#define HASHED (DATA | TR_DERIVE_HASH)
#define SIMPLE(name, base, derives) \
    CLASS(name, 0, derives);        \
    PYTHON_BASE(base);              \
    MEMBER(name, n, " = 0", 0)

typedef struct {
    double real;
    uint64_t big;
    int32_t colour, access, on;
    char code[4], digest[8];
    TrObject *label, *cache;
} Raw;

TR_FUNCTION(void, raw_poke, Raw *self, TrBytes data) {
    if (data.size == offsetof(Raw, label))
        memcpy(self, data.data, data.size);
}
TR_FUNCTION(TrBytes, raw_peek, const Raw *self) { return (TrBytes){(const void *)self, offsetof(Raw, label)}; }
TR_FUNCTION(void, raw_relabel, Raw *self, TrObject *label) { TrObject_Store(&self->label, label); }
TR_FUNCTION(TrObject *, raw_cache, const Raw *self) { return TrObject_Retain(self->cache); }

static void register_raw(TrModule *module) {
    static const TrEnumItem colours[] = {{"RED", 1}, {"BLUE", 2}}, rights[] = {{"READ", 1}, {"WRITE", 2}};
    TrModule_RegisterEnum(module, "Colour", NULL, colours, TR_COUNT(colours), 0, NULL);
    TrModule_RegisterEnum(module, "Access", NULL, rights, TR_COUNT(rights), TR_ENUM_BITS, NULL);
    TrType *CLASS(Raw, 0, DATA);
    MEMBER(Raw, label, ": str", 0);
    MEMBER(Raw, real, " = 0.0", 0);
    MEMBER(Raw, big, " = 0", 0);
    MEMBER(Raw, colour, ": Colour = Colour.RED", 0);
    MEMBER(Raw, access, ": Access = Access.READ", 0);
    MEMBER(Raw, on, ": bool = False", 0);
    MEMBER(Raw, code, " = ''", 0);
    MEMBER(Raw, digest, "", TR_PRIVATE);
    MEMBER(Raw, cache, ": dict", TR_PRIVATE);
    METHOD("poke", raw_poke, 0);
    METHOD("peek", raw_peek, 0);
    METHOD("relabel", raw_relabel, 0);
    METHOD("cached", raw_cache, 0);
    READY();
}

typedef struct { int64_t n; TrObject *key, *link; } Record;
typedef struct { int64_t n; TrObject *key, *link; } Node;
typedef struct { int64_t n; TrObject *key, *link; } Built;
typedef struct { int64_t n; TrObject *peers; } Peer;

TR_FUNCTION(void, built_init, Built *self, int64_t n) { self->n = n; }
TR_FUNCTION(int64_t, built_hash, const Built *self) { return self->n; }
TR_FUNCTION(int64_t, peer_hash, const Peer *self) { return self->n; }

static void register_records(TrModule *module) {
    TrType *CLASS(Record, 0, DATA);
    MEMBER(Record, n, " = 0", 0);
    MEMBER(Record, key, " = None", 0);
    MEMBER(Record, link, " = None", 0);
    READY();

    CLASS(Node, TR_TYPE_DICT, HASHED);
    MEMBER(Node, n, " = 0", TR_READONLY);
    MEMBER(Node, key, " = None", 0);
    MEMBER(Node, link, " = None", 0);
    READY();

    CLASS(Built, TR_TYPE_DICT, TR_DERIVE_PICKLE);
    MEMBER(Built, n, "", TR_READONLY);
    MEMBER(Built, key, ": tuple", 0);
    MEMBER(Built, link, " = None", 0);
    METHOD("__init__", built_init, 0);
    METHOD("__hash__", built_hash, 0);
    READY();

    CLASS(Peer, 0, TR_DERIVE_INIT | TR_DERIVE_PICKLE);
    MEMBER(Peer, n, "", 0);
    MEMBER(Peer, peers, ": set", 0);
    METHOD("__hash__", peer_hash, 0);
    READY();

    EMPTY(Empty, 0, TR_DERIVE_PICKLE);
    READY();
}

typedef struct { int64_t n; } List;
typedef struct { int64_t n; } Dict;
typedef struct { int64_t n; } Text;
typedef struct { int64_t n; } Real;
typedef struct { int64_t n; } Error;
typedef struct { int64_t n; } Mapping;
typedef struct { int64_t n; } Plain;
typedef struct { int64_t n; } PlainBytes;
typedef struct { int64_t n; } PlainQueue;
typedef struct { int64_t n; } PlainMapping;

static void register_on_bases(TrModule *module) {
    TrType *type;
    SIMPLE(List, "list", TR_DERIVE_PICKLE), READY();
    SIMPLE(Dict, "dict", TR_DERIVE_PICKLE), READY();
    SIMPLE(Text, "str", TR_DERIVE_PICKLE), READY();
    SIMPLE(Real, "float", TR_DERIVE_PICKLE), READY();
    SIMPLE(Error, "Exception", TR_DERIVE_PICKLE), READY();
    SIMPLE(Mapping, "collections.UserDict", TR_DERIVE_PICKLE), READY();
    SIMPLE(PlainBytes, "bytearray", 0), READY();
    SIMPLE(PlainQueue, "collections.deque", 0), READY();
    SIMPLE(PlainMapping, "collections.UserDict", 0), READY();
    CLASS(Plain, 0, 0);
    MEMBER(Plain, n, " = 0", 0);
    READY();
}

typedef struct { int64_t n; } Reduced;
typedef struct { int64_t n; } Paired;
typedef struct { int64_t n; } PairedError;
typedef struct { int64_t n; } PairedQueue;
typedef struct { int64_t extra; } PlainMixin;
typedef struct { int64_t extra; } Mixin;
typedef struct { int64_t extra; } BelowReduced;
typedef struct { int64_t extra; } BelowPaired;
typedef struct { int64_t extra; } DerivedBelowReduced;

TR_FUNCTION(TrObject *, reduce, TrCall *call, const Reduced *self) {
    TrObject *cls = TrObject_GetAttr(TrCall_Self(call), "__class__");
    return TrObject_NewTuple((TrObject *[]){cls, TrObject_NewTuple((TrObject *[]){TrObject_FromInt(self->n)}, 1)}, 2);
}

#define PAIR(name)                                                           \
    TR_FUNCTION(int64_t, get_##name, const name *self) { return self->n; } \
    TR_FUNCTION(void, set_##name, name *self, int64_t state) { self->n = state; }
#define PAIRED(name) METHOD("__getstate__", get_##name, 0), METHOD("__setstate__", set_##name, 0), READY()
#define EXTRA(name, flags, derives, base) \
    CLASS(name, flags, derives);          \
    if (base)                             \
        BASE(base);                       \
    MEMBER(name, extra, " = 0", 0);       \
    READY()

PAIR(Paired)
PAIR(PairedError)
PAIR(PairedQueue)

static void register_written(TrModule *module) {
    TrType *CLASS(Reduced, TR_TYPE_MIXIN, TR_DERIVE_INIT);
    MEMBER(Reduced, n, " = 0", 0);
    METHOD("__reduce__", reduce, 0);
    TrType *reduced = READY();

    CLASS(Paired, TR_TYPE_MIXIN, 0);
    MEMBER(Paired, n, " = 0", 0);
    TrType *paired = (PAIRED(Paired)), *none = NULL;
    SIMPLE(PairedError, "Exception", 0), PAIRED(PairedError);
    SIMPLE(PairedQueue, "collections.deque", 0), PAIRED(PairedQueue);

    EXTRA(PlainMixin, TR_TYPE_MIXIN, 0, none);
    EXTRA(Mixin, TR_TYPE_MIXIN, TR_DERIVE_PICKLE, none);
    EXTRA(BelowReduced, 0, 0, reduced);
    EXTRA(BelowPaired, 0, 0, paired);
    EXTRA(DerivedBelowReduced, 0, TR_DERIVE_PICKLE, reduced);
}

static int setup(TrModule *module) {
    register_listener(module);
    register_raw(module);
    register_records(module);
    register_on_bases(module);
    register_written(module);
    return 0;
}

TR_MODULE(copied, setup, TR_MODULE_THREAD_SAFE)
