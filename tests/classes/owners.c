/* Instances that point into the memory of those they hold, and calls that take many structs or locks. */
#include <typereg.h>

typedef struct { int64_t id; TrObject *parent, *hook, *kept; } Node;
typedef struct { TrObject *target; } Link;
typedef struct { int64_t value; } Base, Derived, Cell;

/* The destructor's only way out, so that the class works the same with no objects in the module's state. */
TR_FUNCTION(void, node_del, Node *self) {
    TrObject *id = TrObject_FromInt(self->id);
    if (self->hook != TR_NONE)
        TrObject_Release(TrObject_Call(self->hook, &id, 1, NULL));
    TrObject_Release(id), TrObject_Release(self->kept);
}
TR_FUNCTION(void, node_init, TrCall *call, Node *self, int64_t id, TrObject *hook, const Node *parent) {
    self->id = id;
    TrObject_Store(&self->hook, hook);
    if (parent)
        TrObject_Store(&self->parent, TrCall_Object(call, parent));
}
TR_FUNCTION(void, node_traverse, TrCall *call, const Node *self) { TrCall_Visit(call, self->kept); }
TR_FUNCTION(void, node_keep, Node *self, TrObject *kept) { TrObject_Store(&self->kept, kept); }
TR_FUNCTION(Link, node_link, TrCall *call, const Node *self) { return (void)self, (Link){TrObject_Retain(TrCall_Self(call))}; }
TR_FUNCTION(void, node_buffer, Node *self, TrView *view) {
    *view = (TrView){.data = &self->id, .item_size = 1, .dimensions = 1, .shape = {8}};
}
TR_FUNCTION(int64_t, link_id, TrCall *call, const Link *self) {
    const Node *node = TR_AS(call, self->target, Node);
    return node ? node->id : 0;
}

static void run(TrObject *callback) { TrObject_Release(TrObject_Call(callback, NULL, 0, NULL)); }

/* Each runs the callback between taking one struct and asking for another. */
TR_FUNCTION(void, base_then, TrCall *call, Base *self, TrObject *callback, TrObject *other) {
    (void)self, run(callback);
    TR_AS(call, other, Base);
}
TR_FUNCTION(void, derived_then_base, TrCall *call, Derived *self, TrObject *callback) {
    (void)self, run(callback);
    TR_SELF_AS(call, Base);
}

/* Takes each struct twice, and gives the objects that it finds around them. */
TR_FUNCTION(TrObject *, bump_all, TrCall *call, TrObject *cells) {
    TrObject *found = TrObject_NewList(), *iterator = TrObject_Iter(cells);
    for (TrObject *item; (item = TrObject_Next(iterator)); TrObject_Release(item)) {
        Cell *cell = TR_AS(call, item, Cell);
        if (cell && cell == TR_AS(call, item, Cell))
            cell->value++, TrObject_Append(found, TrObject_Retain(TrCall_Object(call, cell)));
    }
    TrObject_Release(iterator);
    return found;
}
TR_FUNCTION(int64_t, sum_after, const Cell *a, const Cell *b, const Cell *c, TrObject *callback) {
    return run(callback), a->value + b->value + c->value;
}

#define METHOD(signature, function, flags) TrType_RegisterMethod(type, signature, TR_DEF(function), flags, NULL)
#define MEMBER(owner, field) TrType_RegisterMember(type, #field, TR_FIELD(owner, field), 0, NULL)

static int setup(TrModule *module) {
    TrType *type = TrType_Setup(module, "Node", TR_STRUCT(Node));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_CLOSE);
    MEMBER(Node, parent), MEMBER(Node, hook);
    METHOD("__init__(self, id, hook=None, parent: Node | None = None)", node_init, 0), METHOD("__del__", node_del, 0);
    METHOD("__traverse__", node_traverse, 0), METHOD("__buffer__", node_buffer, 0);
    METHOD("keep", node_keep, 0), METHOD("link", node_link, 0);
    TrType_Ready(&type);

    type = TrType_Setup(module, "Link", TR_STRUCT(Link));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_INIT);
    MEMBER(Link, target), METHOD("id", link_id, 0);
    TrType_Ready(&type);

    TrType *base = type = TrType_Setup(module, "Base", TR_STRUCT(Base));
    METHOD("then", base_then, TR_RELEASE_GIL);
    TrType_Ready(&type);

    type = TrType_Setup(module, "Derived", TR_STRUCT(Derived));
    TrType_RegisterBase(type, base);
    MEMBER(Derived, value), METHOD("then_base", derived_then_base, TR_RELEASE_GIL);
    TrType_Ready(&type);

    type = TrType_Setup(module, "Cell", TR_STRUCT(Cell));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_INIT);
    MEMBER(Cell, value);
    TrType_Ready(&type);
    TrModule_RegisterFunction(module, "bump_all", TR_DEF(bump_all), 0, NULL);
    return TrModule_RegisterFunction(module, "sum_after", TR_DEF(sum_after), 0, NULL);
}

TR_MODULE(owners, setup, TR_MODULE_THREAD_SAFE)
