/* The classes in the stored pickles. VERSION in the environment picks how they have changed since. */
#include "../support/common.h"

typedef struct {
    TrObject *name, *friend;
    int32_t age;
    double height;
    bool active;
    char code[6];
    uint64_t secret;
} Person;

typedef struct {
    int16_t added;
    char code[16];
    uint64_t secret;
    TrObject *friend, *tags;
    int64_t age;
    bool active;
    double height;
    TrObject *name;
} Later;

typedef struct { int64_t badge; } Staff;
typedef struct { int64_t code; } Fault;

TR_FUNCTION(uint64_t, person_tell, Person *self, uint64_t add) { return self->secret += add; }
TR_FUNCTION(uint64_t, later_tell, Later *self, uint64_t add) { return self->secret += add; }

static TrType *as_released(TrModule *module) {
    TrType *CLASS(Person, TR_TYPE_MIXIN, DATA);
    MEMBER(Person, name, ": str", TR_READONLY);
    MEMBER(Person, friend, ": Person | None = None", 0);
    MEMBER(Person, age, " = 0", 0);
    MEMBER(Person, height, " = 0.0", 0);
    MEMBER(Person, active, " = False", 0);
    MEMBER(Person, code, " = ''", 0);
    MEMBER(Person, secret, "", TR_PRIVATE);
    METHOD("tell", person_tell, 0);
    return READY();
}

static TrType *changed(TrModule *module, const char *version) {
    TrType *type = begin(TrType_Setup(module, "Person", TR_STRUCT(Later)), 0, DATA);
    const char *added = strcmp(version, "required") == 0 ? "added" : "added = 9";
    TrType_RegisterMember(type, added, TR_FIELD(Later, added), TR_KEYWORD_ONLY, NULL);
    MEMBER(Later, secret, "", TR_PRIVATE);
    MEMBER(Later, name, ": str", TR_READONLY);
    MEMBER(Later, code, " = ''", 0);
    MEMBER(Later, tags, ": tuple = ()", 0);
    MEMBER(Later, active, " = False", 0);
    const char *age = strcmp(version, "renamed") == 0 ? "years = 0" : "age = 0";
    TrType_RegisterMember(type, age, TR_FIELD(Later, age), 0, NULL);
    MEMBER(Later, height, " = 0.0", 0);
    MEMBER(Later, friend, ": Person | None = None", 0);
    METHOD("tell", later_tell, 0);
    return READY();
}

static int setup(TrModule *module) {
    register_listener(module);
    const char *version = getenv("VERSION");
    TrType *person = strcmp(version, "released") == 0 ? as_released(module) : changed(module, version);

    TrType *CLASS(Staff, TR_TYPE_DICT, 0);
    BASE(person);
    MEMBER(Staff, badge, " = 0", 0);
    READY();

    CLASS(Fault, 0, TR_DERIVE_INIT | TR_DERIVE_PICKLE);
    PYTHON_BASE("Exception");
    MEMBER(Fault, code, "", 0);
    READY();
    return 0;
}

TR_MODULE(saved, setup, TR_MODULE_THREAD_SAFE)
