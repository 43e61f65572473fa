#include "loader.h"
TrObject *TrCall_Self(struct TrCall *call) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(struct TrCall *call))tr_entries[0])(call) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrCall_Object(struct TrCall *call, const void *data) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(struct TrCall *call, const void *data))tr_entries[1])(call, data) : (TrObject *){0};
}
#include "loader.h"
void *TrCall_SelfStruct(struct TrCall *call, const char *struct_name, size_t size) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((void *(*)(struct TrCall *call, const char *struct_name, size_t size))tr_entries[2])(call, struct_name, size) : (void *){0};
}
#include "loader.h"
void *TrCall_Struct(struct TrCall *call, TrObject *object, const char *struct_name, size_t size) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((void *(*)(struct TrCall *call, TrObject *object, const char *struct_name, size_t size))tr_entries[3])(call, object, struct_name, size) : (void *){0};
}
#include "loader.h"
void *TrCall_New(struct TrCall *call, const char *struct_name, size_t size) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((void *(*)(struct TrCall *call, const char *struct_name, size_t size))tr_entries[4])(call, struct_name, size) : (void *){0};
}
#include "loader.h"
void *TrCall_State(struct TrCall *call, const char *struct_name, size_t size) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((void *(*)(struct TrCall *call, const char *struct_name, size_t size))tr_entries[5])(call, struct_name, size) : (void *){0};
}
#include "loader.h"
TrObject *TrCall_Lookup(struct TrCall *call, const char *name) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(struct TrCall *call, const char *name))tr_entries[6])(call, name) : (TrObject *){0};
}
#include "loader.h"
void *TrCall_Data(struct TrCall *call) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((void *(*)(struct TrCall *call))tr_entries[7])(call) : (void *){0};
}
#include "loader.h"
void *TrCall_Alloc(struct TrCall *call, size_t size) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((void *(*)(struct TrCall *call, size_t size))tr_entries[8])(call, size) : (void *){0};
}
#include "loader.h"
int32_t TrCall_Return(struct TrCall *call, TrObject *object) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrCall *call, TrObject *object))tr_entries[9])(call, object) : -1;
}
#include "loader.h"
TrObject *TrCall_Next(struct TrCall *call, TrObject *const *args, size_t count, TrObject *keywords) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(struct TrCall *call, TrObject *const *args, size_t count, TrObject *keywords))tr_entries[10])(call, args, count, keywords) : (TrObject *){0};
}
#include "loader.h"
void TrCall_Visit(struct TrCall *call, TrObject *object) {
    const TrEntry *tr_entries = tr_loader_get();
    if (tr_entries) ((void (*)(struct TrCall *call, TrObject *object))tr_entries[11])(call, object);
}
#include "loader.h"
struct TrType *TrType_Setup(struct TrModule *module, const char *name, const char *struct_name, size_t size, size_t alignment) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((struct TrType *(*)(struct TrModule *module, const char *name, const char *struct_name, size_t size, size_t alignment))tr_entries[12])(module, name, struct_name, size, alignment) : (struct TrType *){0};
}
#include "loader.h"
int32_t TrType_Register(struct TrType *type, int32_t slot, size_t value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrType *type, int32_t slot, size_t value))tr_entries[13])(type, slot, value) : -1;
}
#include "loader.h"
int32_t TrType_RegisterBase(struct TrType *type, struct TrType *base) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrType *type, struct TrType *base))tr_entries[14])(type, base) : -1;
}
#include "loader.h"
int32_t TrType_RegisterPythonBase(struct TrType *type, const char *name) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrType *type, const char *name))tr_entries[15])(type, name) : -1;
}
#include "loader.h"
int32_t TrType_RegisterMember(struct TrType *type, const char *declaration, const char *struct_name, size_t offset, size_t size, uint8_t kind, uint32_t flags, const char *doc) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrType *type, const char *declaration, const char *struct_name, size_t offset, size_t size, uint8_t kind, uint32_t flags, const char *doc))tr_entries[16])(type, declaration, struct_name, offset, size, kind, flags, doc) : -1;
}
#include "loader.h"
int32_t TrType_RegisterMethod(struct TrType *type, const char *signature, const struct TrFunctionDef *function, uint32_t flags, const char *doc) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrType *type, const char *signature, const struct TrFunctionDef *function, uint32_t flags, const char *doc))tr_entries[17])(type, signature, function, flags, doc) : -1;
}
#include "loader.h"
int32_t TrType_RegisterProperty(struct TrType *type, const char *declaration, const struct TrFunctionDef *getter, const struct TrFunctionDef *setter, const char *doc) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrType *type, const char *declaration, const struct TrFunctionDef *getter, const struct TrFunctionDef *setter, const char *doc))tr_entries[18])(type, declaration, getter, setter, doc) : -1;
}
#include "loader.h"
int32_t TrType_RegisterConstant(struct TrType *type, const char *name, TrObject *value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrType *type, const char *name, TrObject *value))tr_entries[19])(type, name, value) : -1;
}
#include "loader.h"
int32_t TrType_Ready(struct TrType **type) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrType **type))tr_entries[20])(type) : -1;
}
#include "loader.h"
TrObject *TrType_Object(struct TrType *type) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(struct TrType *type))tr_entries[21])(type) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrType_Describe(TrObject *class_object) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(TrObject *class_object))tr_entries[22])(class_object) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrErr_Builtin(const char *name) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(const char *name))tr_entries[23])(name) : (TrObject *){0};
}
#include "loader.h"
void TrErr_Set(TrObject *exception_class, const char *message) {
    const TrEntry *tr_entries = tr_loader_get();
    if (tr_entries) ((void (*)(TrObject *exception_class, const char *message))tr_entries[24])(exception_class, message);
}
#include "loader.h"
void TrErr_SetObject(TrObject *exception_class, TrObject *argument) {
    const TrEntry *tr_entries = tr_loader_get();
    if (tr_entries) ((void (*)(TrObject *exception_class, TrObject *argument))tr_entries[25])(exception_class, argument);
}
#include "loader.h"
void TrErr_SetErrno(int32_t error, const char *filename) {
    const TrEntry *tr_entries = tr_loader_get();
    if (tr_entries) ((void (*)(int32_t error, const char *filename))tr_entries[26])(error, filename);
}
#include "loader.h"
bool TrErr_Occurred(void) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((bool (*)(void))tr_entries[27])() : (bool){0};
}
#include "loader.h"
bool TrErr_Catch(TrObject *exception_class) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((bool (*)(TrObject *exception_class))tr_entries[28])(exception_class) : (bool){0};
}
#include "loader.h"
TrObject *TrErr_Take(void) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(void))tr_entries[29])() : (TrObject *){0};
}
#include "loader.h"
void TrErr_Restore(TrObject *exception) {
    const TrEntry *tr_entries = tr_loader_get();
    if (tr_entries) ((void (*)(TrObject *exception))tr_entries[30])(exception);
}
#include "loader.h"
struct TrGraph *TrGraph_New(void) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((struct TrGraph *(*)(void))tr_entries[31])() : (struct TrGraph *){0};
}
#include "loader.h"
void TrGraph_Free(struct TrGraph *graph) {
    const TrEntry *tr_entries = tr_loader_get();
    if (tr_entries) ((void (*)(struct TrGraph *graph))tr_entries[32])(graph);
}
#include "loader.h"
int32_t TrGraph_Add(struct TrGraph *graph, const char *name, const int32_t *bases, size_t base_count) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrGraph *graph, const char *name, const int32_t *bases, size_t base_count))tr_entries[33])(graph, name, bases, base_count) : -1;
}
#include "loader.h"
int32_t TrGraph_Linearize(struct TrGraph *graph, int32_t node, uint32_t order, const int32_t **classes) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrGraph *graph, int32_t node, uint32_t order, const int32_t **classes))tr_entries[34])(graph, node, order, classes) : -1;
}
#include "loader.h"
int32_t TrGraph_CheckMonotonic(struct TrGraph *graph, int32_t node, uint32_t order) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrGraph *graph, int32_t node, uint32_t order))tr_entries[35])(graph, node, order) : -1;
}
#include "loader.h"
const struct TrGraphError *TrGraph_Error(const struct TrGraph *graph) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((const struct TrGraphError *(*)(const struct TrGraph *graph))tr_entries[36])(graph) : (const struct TrGraphError *){0};
}
#include "loader.h"
TrObject *TrModule_Init(const char *name, TrSetup setup, uint32_t flags, uint32_t abi_version) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(const char *name, TrSetup setup, uint32_t flags, uint32_t abi_version))tr_entries[37])(name, setup, flags, abi_version) : (TrObject *){0};
}
#include "loader.h"
int32_t TrModule_RegisterDoc(struct TrModule *module, const char *doc) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrModule *module, const char *doc))tr_entries[38])(module, doc) : -1;
}
#include "loader.h"
int32_t TrModule_RegisterFunction(struct TrModule *module, const char *signature, const struct TrFunctionDef *function, uint32_t flags, const char *doc) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrModule *module, const char *signature, const struct TrFunctionDef *function, uint32_t flags, const char *doc))tr_entries[39])(module, signature, function, flags, doc) : -1;
}
#include "loader.h"
int32_t TrModule_RegisterConstant(struct TrModule *module, const char *name, TrObject *value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrModule *module, const char *name, TrObject *value))tr_entries[40])(module, name, value) : -1;
}
#include "loader.h"
TrObject *TrModule_RegisterException(struct TrModule *module, const char *name, const char *base, const char *doc) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(struct TrModule *module, const char *name, const char *base, const char *doc))tr_entries[41])(module, name, base, doc) : (TrObject *){0};
}
#include "loader.h"
int32_t TrModule_RegisterEnum(struct TrModule *module, const char *name, const char *c_name, const struct TrEnumItem *items, size_t count, uint32_t flags, const char *doc) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrModule *module, const char *name, const char *c_name, const struct TrEnumItem *items, size_t count, uint32_t flags, const char *doc))tr_entries[42])(module, name, c_name, items, count, flags, doc) : -1;
}
#include "loader.h"
int32_t TrModule_RegisterConverter(struct TrModule *module, const char *annotation, const char *c_name, size_t size, size_t alignment, const struct TrConverterDef *converter) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrModule *module, const char *annotation, const char *c_name, size_t size, size_t alignment, const struct TrConverterDef *converter))tr_entries[43])(module, annotation, c_name, size, alignment, converter) : -1;
}
#include "loader.h"
struct TrType *TrModule_ImportType(struct TrModule *module, const char *name, const char *struct_name, size_t size, size_t alignment) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((struct TrType *(*)(struct TrModule *module, const char *name, const char *struct_name, size_t size, size_t alignment))tr_entries[44])(module, name, struct_name, size, alignment) : (struct TrType *){0};
}
#include "loader.h"
void *TrModule_RegisterState(struct TrModule *module, const char *struct_name, size_t size, size_t alignment) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((void *(*)(struct TrModule *module, const char *struct_name, size_t size, size_t alignment))tr_entries[45])(module, struct_name, size, alignment) : (void *){0};
}
#include "loader.h"
int32_t TrModule_RegisterStateObject(struct TrModule *module, TrObject **field) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrModule *module, TrObject **field))tr_entries[46])(module, field) : -1;
}
#include "loader.h"
int32_t TrModule_RegisterCleanup(struct TrModule *module, TrCleanup cleanup, void *data) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(struct TrModule *module, TrCleanup cleanup, void *data))tr_entries[47])(module, cleanup, data) : -1;
}
#include "loader.h"
TrObject *TrObject_Retain(TrObject *object) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(TrObject *object))tr_entries[48])(object) : (TrObject *){0};
}
#include "loader.h"
void TrObject_Release(TrObject *object) {
    const TrEntry *tr_entries = tr_loader_get();
    if (tr_entries) ((void (*)(TrObject *object))tr_entries[49])(object);
}
#include "loader.h"
int32_t TrObject_Store(TrObject **field, TrObject *value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrObject **field, TrObject *value))tr_entries[50])(field, value) : -1;
}
#include "loader.h"
TrObject *TrObject_Call(TrObject *callable, TrObject *const *args, size_t count, TrObject *keywords) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(TrObject *callable, TrObject *const *args, size_t count, TrObject *keywords))tr_entries[51])(callable, args, count, keywords) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_Import(const char *name) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(const char *name))tr_entries[52])(name) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_GetAttr(TrObject *object, const char *name) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(TrObject *object, const char *name))tr_entries[53])(object, name) : (TrObject *){0};
}
#include "loader.h"
int32_t TrObject_SetAttr(TrObject *object, const char *name, TrObject *value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrObject *object, const char *name, TrObject *value))tr_entries[54])(object, name, value) : -1;
}
#include "loader.h"
TrObject *TrObject_GetItem(TrObject *object, TrObject *key) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(TrObject *object, TrObject *key))tr_entries[55])(object, key) : (TrObject *){0};
}
#include "loader.h"
int32_t TrObject_SetItem(TrObject *object, TrObject *key, TrObject *value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrObject *object, TrObject *key, TrObject *value))tr_entries[56])(object, key, value) : -1;
}
#include "loader.h"
int64_t TrObject_Length(TrObject *object) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int64_t (*)(TrObject *object))tr_entries[57])(object) : -1;
}
#include "loader.h"
int64_t TrObject_Hash(TrObject *object) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int64_t (*)(TrObject *object))tr_entries[58])(object) : -1;
}
#include "loader.h"
int32_t TrObject_Equal(TrObject *left, TrObject *right) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrObject *left, TrObject *right))tr_entries[59])(left, right) : -1;
}
#include "loader.h"
int32_t TrObject_IsTrue(TrObject *object) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrObject *object))tr_entries[60])(object) : -1;
}
#include "loader.h"
TrObject *TrObject_Repr(TrObject *object) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(TrObject *object))tr_entries[61])(object) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_Iter(TrObject *object) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(TrObject *object))tr_entries[62])(object) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_Next(TrObject *iterator) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(TrObject *iterator))tr_entries[63])(iterator) : (TrObject *){0};
}
#include "loader.h"
int32_t TrObject_Close(TrObject *object) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrObject *object))tr_entries[64])(object) : -1;
}
#include "loader.h"
TrSlotFunction TrSlot_Find(TrTypeObject *type_object, uint32_t slot, uint32_t *origin) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrSlotFunction (*)(TrTypeObject *type_object, uint32_t slot, uint32_t *origin))tr_entries[65])(type_object, slot, origin) : (TrSlotFunction){0};
}
#include "loader.h"
TrTypeObject *TrSlotType_Setup(const char *name, ptrdiff_t size) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrTypeObject *(*)(const char *name, ptrdiff_t size))tr_entries[66])(name, size) : (TrTypeObject *){0};
}
#include "loader.h"
int32_t TrSlotType_Register(TrTypeObject *builder, uint32_t slot, ptrdiff_t value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrTypeObject *builder, uint32_t slot, ptrdiff_t value))tr_entries[67])(builder, slot, value) : -1;
}
#include "loader.h"
int32_t TrSlotType_RegisterMethod(TrTypeObject *builder, const char *name, TrSlotFunction function, int32_t flags, const char *doc, const char *file, uint32_t line) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrTypeObject *builder, const char *name, TrSlotFunction function, int32_t flags, const char *doc, const char *file, uint32_t line))tr_entries[68])(builder, name, function, flags, doc, file, line) : -1;
}
#include "loader.h"
int32_t TrSlotType_RegisterTypedMethod(TrTypeObject *builder, const char *signature, const struct TrFunctionDef *function, uint32_t flags, const char *doc) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrTypeObject *builder, const char *signature, const struct TrFunctionDef *function, uint32_t flags, const char *doc))tr_entries[69])(builder, signature, function, flags, doc) : -1;
}
#include "loader.h"
int32_t TrSlotModule_RegisterFunction(TrObject *module, const char *name, TrSlotFunction function, int32_t flags, const char *doc, const char *file, uint32_t line) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrObject *module, const char *name, TrSlotFunction function, int32_t flags, const char *doc, const char *file, uint32_t line))tr_entries[70])(module, name, function, flags, doc, file, line) : -1;
}
#include "loader.h"
int32_t TrSlotType_RegisterMember(TrTypeObject *builder, const char *name, int32_t kind, ptrdiff_t offset, int32_t flags, const char *doc) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrTypeObject *builder, const char *name, int32_t kind, ptrdiff_t offset, int32_t flags, const char *doc))tr_entries[71])(builder, name, kind, offset, flags, doc) : -1;
}
#include "loader.h"
int32_t TrSlotType_RegisterGetSet(TrTypeObject *builder, const char *name, TrSlotFunction get, TrSlotFunction set, const char *doc, void *closure) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrTypeObject *builder, const char *name, TrSlotFunction get, TrSlotFunction set, const char *doc, void *closure))tr_entries[72])(builder, name, get, set, doc, closure) : -1;
}
#include "loader.h"
int32_t TrSlotType_RegisterAttribute(TrTypeObject *builder, const char *name, TrObject *value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrTypeObject *builder, const char *name, TrObject *value))tr_entries[73])(builder, name, value) : -1;
}
#include "loader.h"
int32_t TrSlotType_Ready(TrTypeObject **variable) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrTypeObject **variable))tr_entries[74])(variable) : -1;
}
#include "loader.h"
int32_t TrSlotType_ReadyInPlace(TrTypeObject *type_object) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrTypeObject *type_object))tr_entries[75])(type_object) : -1;
}
#include "loader.h"
TrObject *TrObject_None(void) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(void))tr_entries[76])() : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_NotImplemented(void) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(void))tr_entries[77])() : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_FromInt(int64_t value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(int64_t value))tr_entries[78])(value) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_FromUnsigned(uint64_t value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(uint64_t value))tr_entries[79])(value) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_FromFloat(double value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(double value))tr_entries[80])(value) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_FromBool(bool value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(bool value))tr_entries[81])(value) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_FromText(const char *data, size_t size) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(const char *data, size_t size))tr_entries[82])(data, size) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_FromBytes(const void *data, size_t size) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(const void *data, size_t size))tr_entries[83])(data, size) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_NewTuple(TrObject *const *items, size_t count) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(TrObject *const *items, size_t count))tr_entries[84])(items, count) : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_NewList(void) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(void))tr_entries[85])() : (TrObject *){0};
}
#include "loader.h"
TrObject *TrObject_NewDict(void) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((TrObject *(*)(void))tr_entries[86])() : (TrObject *){0};
}
#include "loader.h"
int32_t TrObject_Append(TrObject *list, TrObject *item) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int32_t (*)(TrObject *list, TrObject *item))tr_entries[87])(list, item) : -1;
}
#include "loader.h"
bool TrObject_AsInt(TrObject *object, int64_t *value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((bool (*)(TrObject *object, int64_t *value))tr_entries[88])(object, value) : (bool){0};
}
#include "loader.h"
bool TrObject_AsUnsigned(TrObject *object, uint64_t *value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((bool (*)(TrObject *object, uint64_t *value))tr_entries[89])(object, value) : (bool){0};
}
#include "loader.h"
bool TrObject_AsFloat(TrObject *object, double *value) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((bool (*)(TrObject *object, double *value))tr_entries[90])(object, value) : (bool){0};
}
#include "loader.h"
bool TrObject_AsText(TrObject *object, struct TrText *text) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((bool (*)(TrObject *object, struct TrText *text))tr_entries[91])(object, text) : (bool){0};
}
#include "loader.h"
bool TrObject_AsBytes(TrObject *object, struct TrBytes *bytes) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((bool (*)(TrObject *object, struct TrBytes *bytes))tr_entries[92])(object, bytes) : (bool){0};
}
#include "loader.h"
int64_t TrObject_AsSlice(TrObject *object, int64_t length, int64_t *start, int64_t *step) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((int64_t (*)(TrObject *object, int64_t length, int64_t *start, int64_t *step))tr_entries[93])(object, length, start, step) : -1;
}
#include "loader.h"
uint32_t TrRuntime_Version(void) {
    const TrEntry *tr_entries = tr_loader_get();
    return tr_entries ? ((uint32_t (*)(void))tr_entries[94])() : (uint32_t){0};
}
