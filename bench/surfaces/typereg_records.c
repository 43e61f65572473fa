#include <typereg.h>

typedef struct {
    TrObject *first, *last;
    int64_t age;
} Person;

static int add_members(TrType *type, uint32_t flags) {
    TrType_RegisterMember(type, "first: str", TR_FIELD(Person, first), flags, NULL);
    TrType_RegisterMember(type, "last: str", TR_FIELD(Person, last), flags, NULL);
    TrType_RegisterMember(type, "age", TR_FIELD(Person, age), flags, NULL);
    return TrType_Ready(&type);
}

static int setup(TrModule *module) {
    const uint32_t derived = TR_DERIVE_INIT | TR_DERIVE_REPR | TR_DERIVE_EQ | TR_DERIVE_PICKLE;
    TrType *person = TrType_Setup(module, "Person", TR_STRUCT(Person));
    TrType_Register(person, TR_TP_DERIVE, derived);
    if (add_members(person, 0) < 0)
        return -1;

    TrType *frozen = TrType_Setup(module, "FrozenPerson", TR_STRUCT(Person));
    TrType_Register(frozen, TR_TP_DERIVE, derived | TR_DERIVE_HASH);
    return add_members(frozen, TR_READONLY);
}

TR_MODULE(typereg_records, setup, TR_MODULE_THREAD_SAFE)
