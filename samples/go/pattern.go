// Go's regular expressions as a Python class. cgo sees functions, structs and constants, but no macro with arguments.
package main

/*
#include <stdlib.h>
#include <typereg_api.h>

// The functions below, declared so that Go can take their addresses.
int32_t setup(TrModule *);
void patternInit(TrCall *, TrValue *, void *);
void patternFree(TrCall *, TrValue *, void *);
void patternCount(TrCall *, TrValue *, void *);
*/
import "C"

import (
	"regexp"
	"runtime/cgo"
	"unsafe"
)

// The struct is C memory, which may hold no Go pointer.
type pattern struct{ compiled cgo.Handle }

// cgo shows a union as bytes.
func argument[T any](args *C.TrValue, index int) T {
	return *(*T)(unsafe.Pointer(&unsafe.Slice(args, index+1)[index]))
}

func text(args *C.TrValue, index int) string {
	value := argument[C.TrText](args, index)
	return string(unsafe.Slice((*byte)(unsafe.Pointer(value.data)), value.size))
}

// typereg copies each string that it is given, so they are freed together afterwards.
type cStrings []*C.char

func (strings *cStrings) of(text string) *C.char {
	*strings = append(*strings, C.CString(text))
	return (*strings)[len(*strings)-1]
}

func (strings *cStrings) free() {
	for _, text := range *strings {
		C.free(unsafe.Pointer(text))
	}
}

//export patternInit
func patternInit(call *C.TrCall, args *C.TrValue, result unsafe.Pointer) {
	compiled, err := regexp.Compile(text(args, 1))
	if err != nil {
		var c cStrings
		defer c.free()
		C.TrErr_Set(C.TrErr_Builtin(c.of("ValueError")), c.of(err.Error()))
		return
	}
	argument[*pattern](args, 0).compiled = cgo.NewHandle(compiled)
}

//export patternFree
func patternFree(call *C.TrCall, args *C.TrValue, result unsafe.Pointer) {
	if handle := argument[*pattern](args, 0).compiled; handle != 0 {
		handle.Delete()
	}
}

//export patternCount
func patternCount(call *C.TrCall, args *C.TrValue, result unsafe.Pointer) {
	compiled := argument[*pattern](args, 0).compiled.Value().(*regexp.Regexp)
	*(*int64)(result) = int64(len(compiled.FindAllStringIndex(text(args, 1), -1)))
}

//export setup
func setup(module *C.TrModule) C.int32_t {
	var c cStrings
	defer c.free()
	name := c.of("Pattern")
	class := C.TrType_Setup(module, name, name, C.size_t(unsafe.Sizeof(pattern{})), C.size_t(unsafe.Alignof(pattern{})))
	method := func(name, declaration string, thunk unsafe.Pointer, result C.uint8_t, size C.uint32_t, kinds ...C.uint8_t) {
		def := C.TrFunctionDef{size: C.sizeof_TrFunctionDef, declaration: c.of(declaration), thunk: C.TrThunk(thunk)}
		def.result, def.result_size = result, size
		def.count = C.uint8_t(copy(def.kinds[:], kinds))
		C.TrType_RegisterMethod(class, c.of(name), &def, 0, nil)
	}
	method("__init__", "void init(Pattern *self, TrText expression)", C.patternInit,
		C.TR_KIND_VOID, 0, C.TR_KIND_OTHER, C.TR_KIND_TEXT)
	method("__del__", "void free(Pattern *self)", C.patternFree,
		C.TR_KIND_VOID, 0, C.TR_KIND_OTHER)
	method("count", "int64_t count(const Pattern *self, TrText text)", C.patternCount,
		C.TR_KIND_INT64, C.sizeof_int64_t, C.TR_KIND_OTHER, C.TR_KIND_TEXT)
	return C.TrType_Ready(&class)
}

//export PyInit_pattern
func PyInit_pattern() *C.TrObject {
	var c cStrings
	defer c.free()
	return C.TrModule_Init(c.of("pattern"), C.TrSetup(C.setup), C.TR_MODULE_THREAD_SAFE, C.TR_ABI_VERSION)
}

func main() {}
