#include "typereg_calls.h"

TR_MODULE(typereg_calls, register_calls, TR_MODULE_THREAD_SAFE)
