/* A mapping that forgets what was used least recently: a C container of Python objects. */
#include <typereg.h>

#include <stdlib.h>

typedef struct Entry {
    TrObject *key, *value;
    int64_t hash;
    struct Entry *older, *newer, *same_bucket;
} Entry;

typedef struct {
    int64_t capacity, hits, misses;
    TrObject *on_evict;
    Entry **buckets, *oldest, *newest;
    size_t bucket_count, count;
    /* Rises at each change. Python code can run in any hash, comparison or release, and change the cache. */
    uint64_t version;
} Cache;

typedef struct {
    TrObject *cache;
    Entry *next;
    uint64_t version;
} Keys;

static Entry **bucket_of(const Cache *self, int64_t hash) {
    return &self->buckets[(uint64_t)hash % self->bucket_count];
}

static void insert(Cache *self, Entry *entry) {
    Entry **bucket = bucket_of(self, entry->hash);
    entry->same_bucket = *bucket;
    entry->older = self->newest;
    entry->newer = NULL;
    *(self->newest ? &self->newest->newer : &self->oldest) = entry;
    self->newest = *bucket = entry;
    self->count++;
    self->version++;
}

static Entry *detach(Cache *self, Entry *entry) {
    Entry **link = bucket_of(self, entry->hash);
    while (*link != entry)
        link = &(*link)->same_bucket;
    *link = entry->same_bucket;
    *(entry->older ? &entry->older->newer : &self->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &self->newest) = entry->older;
    self->count--;
    self->version++;
    return entry;
}

static void discard(Entry *entry) {
    TrObject_Release(entry->key);
    TrObject_Release(entry->value);
    free(entry);
}

/* Keeps the chains short. Without the memory for it, they only grow longer. */
static void grow(Cache *self) {
    size_t wanted = self->bucket_count * 2 + 1;
    Entry **buckets = self->count < self->bucket_count ? NULL : calloc(wanted, sizeof *buckets);
    if (!buckets)
        return;
    free(self->buckets);
    self->buckets = buckets;
    self->bucket_count = wanted;
    for (Entry *entry = self->oldest; entry; entry = entry->newer) {
        entry->same_bucket = *bucket_of(self, entry->hash);
        *bucket_of(self, entry->hash) = entry;
    }
}

/* Returns NULL if the key is absent, or with an exception raised. */
static Entry *find(const Cache *self, TrObject *key, int64_t hash) {
    Entry *entry = hash == -1 ? NULL : *bucket_of(self, hash);
    while (entry) {
        uint64_t version = self->version;
        int equal = 0;
        if (entry->hash == hash) {
            TrObject *candidate = TrObject_Retain(entry->key);
            equal = TrObject_Equal(candidate, key);
            TrObject_Release(candidate);
        }
        if (equal < 0)
            return NULL;
        if (self->version != version)
            entry = *bucket_of(self, hash);
        else if (equal)
            return entry;
        else
            entry = entry->same_bucket;
    }
    return NULL;
}

TR_FUNCTION(void, cache_init, Cache *self, int64_t capacity, TrObject *on_evict) {
    self->capacity = capacity;
    self->bucket_count = 7;
    self->buckets = calloc(self->bucket_count, sizeof *self->buckets);
    TrObject_Store(&self->on_evict, on_evict);
    if (!self->buckets)
        TrErr_Set(TR_EXC_MEMORY, NULL);
    else if (capacity < 1)
        TrErr_Set(TR_EXC_VALUE, "capacity must be at least 1");
}

TR_FUNCTION(void, cache_clear, Cache *self) {
    while (self->oldest)
        discard(detach(self, self->oldest));
}

TR_FUNCTION(void, cache_del, Cache *self) {
    cache_clear(self);
    free(self->buckets);
}

TR_FUNCTION(void, cache_traverse, TrCall *call, const Cache *self) {
    for (const Entry *entry = self->oldest; entry; entry = entry->newer) {
        TrCall_Visit(call, entry->key);
        TrCall_Visit(call, entry->value);
    }
}

TR_FUNCTION(size_t, cache_len, const Cache *self) { return self->count; }

TR_FUNCTION(bool, cache_contains, const Cache *self, TrObject *key) {
    return find(self, key, TrObject_Hash(key)) != NULL;
}

TR_FUNCTION(TrObject *, cache_get, Cache *self, TrObject *key, TrObject *fallback) {
    Entry *entry = find(self, key, TrObject_Hash(key));
    if (!entry) {
        self->misses += !TrErr_Occurred();
        return TrObject_Retain(fallback);
    }
    self->hits++;
    insert(self, detach(self, entry));
    return TrObject_Retain(entry->value);
}

static void raise_missing(TrObject *key) {
    if (!TrErr_Occurred())
        TrErr_SetObject(TR_EXC_KEY, key);
}

TR_FUNCTION(TrObject *, cache_getitem, Cache *self, TrObject *key) {
    TrObject *value = cache_get(self, key, NULL);
    if (!value)
        raise_missing(key);
    return value;
}

TR_FUNCTION(void, cache_delitem, Cache *self, TrObject *key) {
    Entry *entry = find(self, key, TrObject_Hash(key));
    if (entry)
        discard(detach(self, entry));
    else
        raise_missing(key);
}

/* The callback runs when the cache is whole again, so it may use the cache or replace itself. */
static void evict(Cache *self) {
    Entry *entry = detach(self, self->oldest);
    TrObject *callback = TrObject_Retain(self->on_evict);
    if (callback != TR_NONE)
        TrObject_Release(TrObject_Call(callback, (TrObject *[]){entry->key, entry->value}, 2, NULL));
    TrObject_Release(callback);
    discard(entry);
}

TR_FUNCTION(void, cache_setitem, Cache *self, TrObject *key, TrObject *value) {
    int64_t hash = TrObject_Hash(key);
    Entry *entry = find(self, key, hash);
    if (TrErr_Occurred())
        return;
    if (entry) {
        insert(self, detach(self, entry));
        TrObject_Store(&entry->value, value);
        return;
    }
    if (!(entry = malloc(sizeof *entry))) {
        TrErr_Set(TR_EXC_MEMORY, NULL);
        return;
    }
    *entry = (Entry){.key = TrObject_Retain(key), .value = TrObject_Retain(value), .hash = hash};
    grow(self);
    insert(self, entry);
    if (self->count > (uint64_t)self->capacity)
        evict(self);
}

/* A struct returned by value becomes a new object, which takes over the references in its members. */
TR_FUNCTION(Keys, cache_iter, TrCall *call, const Cache *self) {
    return (Keys){TrObject_Retain(TrCall_Self(call)), self->oldest, self->version};
}

TR_FUNCTION(TrObject *, keys_iter, TrObject *self) { return TrObject_Retain(self); }

TR_FUNCTION(TrObject *, keys_next, TrCall *call, Keys *self) {
    const Cache *cache = TR_AS(call, self->cache, Cache);
    const Entry *entry = self->next;
    if (!cache)
        return NULL;
    if (!entry) {
        TrErr_Set(TR_EXC_STOP_ITERATION, NULL);
        return NULL;
    }
    if (cache->version != self->version) {
        TrErr_Set(TR_EXC_RUNTIME, "the cache was used or changed during iteration");
        return NULL;
    }
    self->next = entry->newer;
    return TrObject_Retain(entry->key);
}

static int setup(TrModule *module) {
    TrModule_RegisterDoc(module, "A mapping that forgets what was used least recently.");

    TrType *cache = TrType_Setup(module, "Cache", TR_STRUCT(Cache));
    TrType_Register(cache, TR_TP_DOC, "Holds up to `capacity` items, and evicts the one used least recently.");
    TrType_Register(cache, TR_TP_FLAGS, TR_TYPE_WEAKREF);
    TrType_Register(cache, TR_TP_DERIVE, TR_DERIVE_REPR);
    TrType_RegisterMember(cache, "capacity", TR_FIELD(Cache, capacity), TR_READONLY, "The most items that it holds.");
    TrType_RegisterMember(cache, "hits", TR_FIELD(Cache, hits), TR_READONLY, "Lookups that found their key.");
    TrType_RegisterMember(cache, "misses", TR_FIELD(Cache, misses), TR_READONLY, "Lookups that did not.");
    TrType_RegisterMember(cache, "on_evict: Callable[..., object] | None", TR_FIELD(Cache, on_evict), 0,
                          "Called with the key and the value of each evicted item.");
    TrType_RegisterMethod(cache, "__init__(self, capacity, on_evict: Callable[..., object] | None = None)",
                          TR_DEF(cache_init), 0, NULL);
    TrType_RegisterMethod(cache, "__del__", TR_DEF(cache_del), 0, NULL);
    TrType_RegisterMethod(cache, "__traverse__", TR_DEF(cache_traverse), 0, NULL);
    TrType_RegisterMethod(cache, "__len__", TR_DEF(cache_len), 0, NULL);
    TrType_RegisterMethod(cache, "__contains__", TR_DEF(cache_contains), 0, "Look for a key. This is not a use.");
    TrType_RegisterMethod(cache, "__getitem__", TR_DEF(cache_getitem), 0, NULL);
    TrType_RegisterMethod(cache, "__setitem__", TR_DEF(cache_setitem), 0, NULL);
    TrType_RegisterMethod(cache, "__delitem__", TR_DEF(cache_delitem), 0, NULL);
    TrType_RegisterMethod(cache, "__iter__", TR_DEF(cache_iter), 0, "Yield the keys, least recently used first.");
    TrType_RegisterMethod(cache, "get(self, key, default=None, /)", TR_DEF(cache_get), 0,
                          "Return the key's value, or the default.");
    TrType_RegisterMethod(cache, "clear", TR_DEF(cache_clear), 0, "Remove every item, with no callback.");
    if (TrType_Ready(&cache) < 0)
        return -1;

    TrType *keys = TrType_Setup(module, "Keys", TR_STRUCT(Keys));
    TrType_Register(keys, TR_TP_DOC, "An iterator over the keys of a cache.");
    TrType_Register(keys, TR_TP_FLAGS, TR_TYPE_NO_NEW | TR_TYPE_FINAL);
    TrType_RegisterMember(keys, "cache", TR_FIELD(Keys, cache), TR_PRIVATE, NULL);
    TrType_RegisterMethod(keys, "__iter__", TR_DEF(keys_iter), 0, NULL);
    TrType_RegisterMethod(keys, "__next__", TR_DEF(keys_next), 0, NULL);
    return TrType_Ready(&keys);
}

TR_MODULE(lru, setup, TR_MODULE_THREAD_SAFE)
