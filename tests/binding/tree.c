/* cJSON, a library whose handles own one another as a tree, bound with facts alone: 71 of its 78 functions.
 *
 * Not bound: CreateStringArray takes an array of strings, and InitHooks a struct of function pointers. Minify edits text
 * in place with no length. malloc gives raw memory, and GetErrorPtr a pointer into input that may be gone.
 * DetachItemViaPointer and ReplaceItemViaPointer trust that the item is in that parent, which takes a wrapper to check. */
#include <cjson/cJSON.h>
#include <typereg.h>

TR_BIND(const char*, cJSON_Version, void);
TR_BIND(cJSON *, cJSON_Parse, const char *value);
TR_BIND(cJSON *, cJSON_ParseWithLength, const char *value, size_t length);
TR_BIND(cJSON *, cJSON_ParseWithOpts, const char *value, const char **return_parse_end, cJSON_bool require_null_terminated);
TR_BIND(cJSON *, cJSON_ParseWithLengthOpts, const char *value, size_t length, const char **return_parse_end, cJSON_bool require_null_terminated);
TR_BIND(char *, cJSON_Print, const cJSON *item);
TR_BIND(char *, cJSON_PrintUnformatted, const cJSON *item);
TR_BIND(char *, cJSON_PrintBuffered, const cJSON *item, int prebuffer, cJSON_bool fmt);
TR_BIND(cJSON_bool, cJSON_PrintPreallocated, cJSON *item, char *buffer, const int length, const cJSON_bool format);
TR_BIND(void, cJSON_Delete, cJSON *item);
TR_BIND(int, cJSON_GetArraySize, const cJSON *array);
TR_BIND(cJSON *, cJSON_GetArrayItem, const cJSON *array, int index);
TR_BIND(cJSON *, cJSON_GetObjectItem, const cJSON * const object, const char * const string);
TR_BIND(cJSON *, cJSON_GetObjectItemCaseSensitive, const cJSON * const object, const char * const string);
TR_BIND(cJSON_bool, cJSON_HasObjectItem, const cJSON *object, const char *string);
TR_BIND(char *, cJSON_GetStringValue, const cJSON * const item);
TR_BIND(double, cJSON_GetNumberValue, const cJSON * const item);
TR_BIND(cJSON_bool, cJSON_IsInvalid, const cJSON * const item);
TR_BIND(cJSON_bool, cJSON_IsFalse, const cJSON * const item);
TR_BIND(cJSON_bool, cJSON_IsTrue, const cJSON * const item);
TR_BIND(cJSON_bool, cJSON_IsBool, const cJSON * const item);
TR_BIND(cJSON_bool, cJSON_IsNull, const cJSON * const item);
TR_BIND(cJSON_bool, cJSON_IsNumber, const cJSON * const item);
TR_BIND(cJSON_bool, cJSON_IsString, const cJSON * const item);
TR_BIND(cJSON_bool, cJSON_IsArray, const cJSON * const item);
TR_BIND(cJSON_bool, cJSON_IsObject, const cJSON * const item);
TR_BIND(cJSON_bool, cJSON_IsRaw, const cJSON * const item);
TR_BIND(cJSON *, cJSON_CreateNull, void);
TR_BIND(cJSON *, cJSON_CreateTrue, void);
TR_BIND(cJSON *, cJSON_CreateFalse, void);
TR_BIND(cJSON *, cJSON_CreateBool, cJSON_bool boolean);
TR_BIND(cJSON *, cJSON_CreateNumber, double num);
TR_BIND(cJSON *, cJSON_CreateString, const char *string);
TR_BIND(cJSON *, cJSON_CreateRaw, const char *raw);
TR_BIND(cJSON *, cJSON_CreateArray, void);
TR_BIND(cJSON *, cJSON_CreateObject, void);
TR_BIND(cJSON *, cJSON_CreateStringReference, const char *string);
TR_BIND(cJSON *, cJSON_CreateObjectReference, const cJSON *child);
TR_BIND(cJSON *, cJSON_CreateArrayReference, const cJSON *child);
TR_BIND(cJSON *, cJSON_CreateIntArray, const int *numbers, int count);
TR_BIND(cJSON *, cJSON_CreateFloatArray, const float *numbers, int count);
TR_BIND(cJSON *, cJSON_CreateDoubleArray, const double *numbers, int count);
TR_BIND(cJSON_bool, cJSON_AddItemToArray, cJSON *array, cJSON *item);
TR_BIND(cJSON_bool, cJSON_AddItemToObject, cJSON *object, const char *string, cJSON *item);
TR_BIND(cJSON_bool, cJSON_AddItemToObjectCS, cJSON *object, const char *string, cJSON *item);
TR_BIND(cJSON_bool, cJSON_AddItemReferenceToArray, cJSON *array, cJSON *item);
TR_BIND(cJSON_bool, cJSON_AddItemReferenceToObject, cJSON *object, const char *string, cJSON *item);
TR_BIND(cJSON *, cJSON_DetachItemFromArray, cJSON *array, int which);
TR_BIND(void, cJSON_DeleteItemFromArray, cJSON *array, int which);
TR_BIND(cJSON *, cJSON_DetachItemFromObject, cJSON *object, const char *string);
TR_BIND(cJSON *, cJSON_DetachItemFromObjectCaseSensitive, cJSON *object, const char *string);
TR_BIND(void, cJSON_DeleteItemFromObject, cJSON *object, const char *string);
TR_BIND(void, cJSON_DeleteItemFromObjectCaseSensitive, cJSON *object, const char *string);
TR_BIND(cJSON_bool, cJSON_InsertItemInArray, cJSON *array, int which, cJSON *newitem);
TR_BIND(cJSON_bool, cJSON_ReplaceItemInArray, cJSON *array, int which, cJSON *newitem);
TR_BIND(cJSON_bool, cJSON_ReplaceItemInObject, cJSON *object,const char *string,cJSON *newitem);
TR_BIND(cJSON_bool, cJSON_ReplaceItemInObjectCaseSensitive, cJSON *object,const char *string,cJSON *newitem);
TR_BIND(cJSON *, cJSON_Duplicate, const cJSON *item, cJSON_bool recurse);
TR_BIND(cJSON_bool, cJSON_Compare, const cJSON * const a, const cJSON * const b, const cJSON_bool case_sensitive);
TR_BIND(cJSON*, cJSON_AddNullToObject, cJSON * const object, const char * const name);
TR_BIND(cJSON*, cJSON_AddTrueToObject, cJSON * const object, const char * const name);
TR_BIND(cJSON*, cJSON_AddFalseToObject, cJSON * const object, const char * const name);
TR_BIND(cJSON*, cJSON_AddBoolToObject, cJSON * const object, const char * const name, const cJSON_bool boolean);
TR_BIND(cJSON*, cJSON_AddNumberToObject, cJSON * const object, const char * const name, const double number);
TR_BIND(cJSON*, cJSON_AddStringToObject, cJSON * const object, const char * const name, const char * const string);
TR_BIND(cJSON*, cJSON_AddRawToObject, cJSON * const object, const char * const name, const char * const raw);
TR_BIND(cJSON*, cJSON_AddObjectToObject, cJSON * const object, const char * const name);
TR_BIND(cJSON*, cJSON_AddArrayToObject, cJSON * const object, const char * const name);
TR_BIND(double, cJSON_SetNumberHelper, cJSON *object, double number);
TR_BIND(char*, cJSON_SetValuestring, cJSON *object, const char *valuestring);
TR_BIND(void, cJSON_free, void *object);

TR_FUNCTION(void, check, cJSON_bool ok) {
    if (!ok)
        TrErr_Set(TR_EXC_VALUE, "cJSON refused");
}

TR_FUNCTION(void, allocated, const void *pointer) {
    if (!pointer)
        TrErr_Set(TR_EXC_VALUE, "cJSON gave no result");
}

TR_FUNCTION(void, parsed, const void *pointer) {
    if (!pointer)
        TrErr_Set(TR_EXC_VALUE, "invalid JSON");
}

#define METHOD(function, signature) TrType_RegisterMethod(node, signature, TR_DEF(function), 0, NULL)
#define FUNCTION(function, signature) TrModule_RegisterFunction(module, signature, TR_DEF(function), 0, NULL)
#define MADE "result is checked by allocated"
#define NEW "result is new, " MADE

static int setup(TrModule *module) {
    TrModule_RegisterHelper(module, "check", TR_DEF(check));
    TrModule_RegisterHelper(module, "allocated", TR_DEF(allocated));
    TrModule_RegisterHelper(module, "parsed", TR_DEF(parsed));
    TrModule_RegisterHelper(module, "cJSON_free", TR_DEF(cJSON_free));

    TrType *node = TrType_Setup(module, "Node", TR_HANDLE(cJSON *));
    TrType_Register(node, TR_TP_DOC, "A JSON value.");
    TrType_Register(node, TR_TP_FLAGS, TR_TYPE_WEAKREF | TR_TYPE_DICT);
    TrType_Register(node, TR_TP_DERIVE, TR_DERIVE_CLOSE);
    METHOD(cJSON_Delete, "__del__");
    METHOD(cJSON_Print, "pretty where result is freed by cJSON_free, " MADE);
    METHOD(cJSON_PrintUnformatted, "dumps where result is freed by cJSON_free, " MADE);
    METHOD(cJSON_PrintBuffered, "dumps_buffered(self, prebuffer, fmt: bool) -> str where result is freed by cJSON_free, " MADE);
    METHOD(cJSON_PrintPreallocated, "dump_into(self, buffer: Buffer, format: bool = False) -> None where result is a status");
    METHOD(cJSON_GetArraySize, "__len__");
    METHOD(cJSON_GetArrayItem, "at(self, index) -> Node | None where result is borrowed from self");
    METHOD(cJSON_GetObjectItem, "get_nocase(self, string) -> Node | None where result is borrowed from self");
    METHOD(cJSON_GetObjectItemCaseSensitive, "get(self, string) -> Node | None where result is borrowed from self");
    METHOD(cJSON_HasObjectItem, "has_nocase(self, string) -> bool");
    METHOD(cJSON_GetStringValue, "get_string(self) -> str | None where result is borrowed from self");
    METHOD(cJSON_GetNumberValue, "get_number");
    METHOD(cJSON_SetNumberHelper, "set_number where result is ignored");
    METHOD(cJSON_SetValuestring, "set_string(self, valuestring) -> None where result is a status checked by allocated");
    METHOD(cJSON_IsInvalid, "is_invalid(self) -> bool");
    METHOD(cJSON_IsFalse, "is_false(self) -> bool");
    METHOD(cJSON_IsTrue, "is_true(self) -> bool");
    METHOD(cJSON_IsBool, "is_bool(self) -> bool");
    METHOD(cJSON_IsNull, "is_null(self) -> bool");
    METHOD(cJSON_IsNumber, "is_number(self) -> bool");
    METHOD(cJSON_IsString, "is_string(self) -> bool");
    METHOD(cJSON_IsArray, "is_array(self) -> bool");
    METHOD(cJSON_IsObject, "is_object(self) -> bool");
    METHOD(cJSON_IsRaw, "is_raw(self) -> bool");
    METHOD(cJSON_AddItemToArray, "append where item is taken by self, result is a status");
    METHOD(cJSON_AddItemToObject, "add where item is taken by self, result is a status");
    METHOD(cJSON_AddItemToObjectCS, "add_constant_key where item is taken by self, string is kept by item, result is a status");
    METHOD(cJSON_AddItemReferenceToArray, "append_reference where item is kept by self, result is a status");
    METHOD(cJSON_AddItemReferenceToObject, "add_reference where item is kept by self, result is a status");
    METHOD(cJSON_InsertItemInArray, "insert where newitem is taken by self, result is a status");
    METHOD(cJSON_DetachItemFromArray, "pop_at(self, which) -> Node | None where result is new");
    METHOD(cJSON_DetachItemFromObject, "pop_nocase(self, string) -> Node | None where result is new");
    METHOD(cJSON_DetachItemFromObjectCaseSensitive, "pop(self, string) -> Node | None where result is new");
    METHOD(cJSON_DeleteItemFromArray, "delete_at where self is cleared");
    METHOD(cJSON_DeleteItemFromObject, "delete_nocase where self is cleared");
    METHOD(cJSON_DeleteItemFromObjectCaseSensitive, "delete where self is cleared");
    METHOD(cJSON_ReplaceItemInArray, "replace_at where self is cleared, newitem is taken by self, result is a status");
    METHOD(cJSON_ReplaceItemInObject, "replace_nocase where self is cleared, newitem is taken by self, result is a status");
    METHOD(cJSON_ReplaceItemInObjectCaseSensitive, "replace where self is cleared, newitem is taken by self, result is a status");
    METHOD(cJSON_Duplicate, "copy(self, recurse: bool = True) -> Node where " NEW);
    METHOD(cJSON_Compare, "equals(self, b, case_sensitive: bool = True) -> bool");
    METHOD(cJSON_AddNullToObject, "add_null where result is borrowed from self, " MADE);
    METHOD(cJSON_AddTrueToObject, "add_true where result is borrowed from self, " MADE);
    METHOD(cJSON_AddFalseToObject, "add_false where result is borrowed from self, " MADE);
    METHOD(cJSON_AddNumberToObject, "add_number where result is borrowed from self, " MADE);
    METHOD(cJSON_AddStringToObject, "add_string where result is borrowed from self, " MADE);
    METHOD(cJSON_AddRawToObject, "add_raw where result is borrowed from self, " MADE);
    METHOD(cJSON_AddObjectToObject, "add_object where result is borrowed from self, " MADE);
    METHOD(cJSON_AddArrayToObject, "add_array where result is borrowed from self, " MADE);
    METHOD(cJSON_AddBoolToObject, "add_bool(self, name, boolean: bool) -> Node where result is borrowed from self, " MADE);
    if (TrType_Ready(&node) < 0)
        return -1;

    FUNCTION(cJSON_Version, "version");
    FUNCTION(cJSON_Parse, "parse(value) -> Node where result is new, result is checked by parsed");
    FUNCTION(cJSON_ParseWithLength, "parse_bytes(value: Buffer) -> Node where result is new, result is checked by parsed");
    FUNCTION(cJSON_ParseWithOpts, "parse_prefix(value, require_null_terminated: bool = False) -> tuple[Node, str] where result is new, return_parse_end is an output, result is checked by parsed");
    FUNCTION(cJSON_ParseWithLengthOpts, "parse_bytes_with(value: Buffer, require_null_terminated: bool = False) -> Node where result is new, return_parse_end = NULL, result is checked by parsed");
    FUNCTION(cJSON_CreateNull, "null where " NEW);
    FUNCTION(cJSON_CreateTrue, "true where " NEW);
    FUNCTION(cJSON_CreateFalse, "false where " NEW);
    FUNCTION(cJSON_CreateNumber, "number where " NEW);
    FUNCTION(cJSON_CreateString, "string where " NEW);
    FUNCTION(cJSON_CreateRaw, "raw where " NEW);
    FUNCTION(cJSON_CreateArray, "array where " NEW);
    FUNCTION(cJSON_CreateObject, "new_object where " NEW);
    FUNCTION(cJSON_CreateIntArray, "int_array where " NEW);
    FUNCTION(cJSON_CreateFloatArray, "float_array where " NEW);
    FUNCTION(cJSON_CreateDoubleArray, "double_array where " NEW);
    FUNCTION(cJSON_CreateBool, "boolean(boolean: bool) -> Node where " NEW);
    FUNCTION(cJSON_CreateStringReference, "string_reference where " NEW ", string is kept by result");
    FUNCTION(cJSON_CreateObjectReference, "object_reference where " NEW ", child is kept by result");
    FUNCTION(cJSON_CreateArrayReference, "array_reference where " NEW ", child is kept by result");
    return 0;
}

TR_MODULE(tree, setup, 0)
