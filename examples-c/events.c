/* A module with state of its own, which calls back into Python. */
#include <typereg.h>

typedef struct {
    TrObject *handler;
    uint64_t emitted;
} State;

TR_FUNCTION(void, listen, TrCall *call, TrObject *handler) {
    TrObject_Store(&TR_STATE(call, State)->handler, handler);
}

TR_FUNCTION(TrObject *, emit, TrCall *call, TrObject *event) {
    State *state = TR_STATE(call, State);
    if (state->handler == TR_NONE) {
        TrErr_Format(TrCall_Lookup(call, "Unheard"), "nothing listens after %llu events",
                     (unsigned long long)state->emitted);
        return NULL;
    }
    state->emitted++;
    return TrObject_Call(state->handler, &event, 1, NULL);
}

TR_FUNCTION(TrObject *, emit_all, TrCall *call, TrObject *events) {
    TrObject *answers = TrObject_NewList();
    TrObject *iterator = TrObject_Iter(events);
    for (TrObject *event; (event = TrObject_Next(iterator)); TrObject_Release(event))
        TrObject_Append(answers, emit(call, event));
    TrObject_Release(iterator);
    return answers;
}

static int setup(TrModule *module) {
    State *state = TrModule_RegisterState(module, TR_STRUCT(State));
    if (!state)
        return -1;
    TrModule_RegisterStateObject(module, &state->handler);

    TrModule_RegisterDoc(module, "Passes events to one handler.");
    TrModule_RegisterConstant(module, "VERSION", TrObject_FromString("1.0"));
    TrModule_RegisterException(module, "Unheard", "RuntimeError", "There is no handler.");
    TrModule_RegisterFunction(module, "listen(handler: Callable[[str], object] | None)", TR_DEF(listen), 0,
                              "Set the handler.");
    TrModule_RegisterFunction(module, "emit(event: str)", TR_DEF(emit), 0, "Return the handler's answer.");
    TrModule_RegisterFunction(module, "emit_all(*events: str) -> list[object]", TR_DEF(emit_all), 0,
                              "Return the handler's answer to each.");
    return 0;
}

TR_MODULE(events, setup, TR_MODULE_THREAD_SAFE)
