/* SQLite: handles, a status check, a callback and long calls. docs/binding.md walks through it. Link with -lsqlite3 */
#include <typereg.h>

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

TR_BIND(int, sqlite3_open_v2, const char *path, sqlite3 **db, int flags, const char *vfs);
TR_BIND(void, sqlite3_interrupt, sqlite3 *db);

TR_FUNCTION(void, check, TrCall *call, int code, sqlite3 *db) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE || TrErr_Occurred())
        return;
    TrErr_Set(TrCall_Lookup(call, "Error"), code == sqlite3_errcode(db) ? sqlite3_errmsg(db) : sqlite3_errstr(code));
    TrErr_SetField("code", TrObject_FromInt(code));
}

/* What a connection needs beyond SQLite's own: the call that is stepping, and idle statements by their text's hash. */
typedef struct { TrCall *call; sqlite3_stmt *idle[64]; } Extra;
typedef struct { Extra *extra; sqlite3_stmt *statement, **home; bool has_row, is_running; } Rows;

static int on_progress(void *unused) { return (void)unused, TrErr_CheckSignals(); }

/* SQLite has no sqlite3_set_clientdata before 3.44, but it keeps the pointer of a hook that is not in use. */
static Extra *extra_of(sqlite3 *db) {
    Extra *extra = sqlite3_rollback_hook(db, NULL, NULL);
    if (!extra && (extra = calloc(1, sizeof *extra)))
        sqlite3_progress_handler(db, 10000, on_progress, NULL);
    sqlite3_rollback_hook(db, NULL, extra);
    return extra;
}

TR_FUNCTION(void, disconnect, sqlite3 *db) {
    Extra *extra = sqlite3_rollback_hook(db, NULL, NULL);
    for (size_t i = 0; extra && i < TR_COUNT(extra->idle); i++)
        sqlite3_finalize(extra->idle[i]);
    free(extra);
    sqlite3_close_v2(db);
}

static TrObject *to_python(sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    switch (type) {
    case SQLITE_NULL: return TrObject_Retain(TR_NONE);
    case SQLITE_INTEGER: return TrObject_FromInt(sqlite3_value_int64(value));
    case SQLITE_FLOAT: return TrObject_FromFloat(sqlite3_value_double(value));
    }
    const void *data = type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    size_t size = (size_t)sqlite3_value_bytes(value);
    return type == SQLITE_TEXT ? TrObject_FromText(data, size) : TrObject_FromBytes(data, size);
}

/* Takes over `object`, and makes it the result of `context`, or without one a parameter of `statement`. */
static int from_python(TrObject *object, sqlite3_context *context, sqlite3_stmt *statement, int place) {
#define GIVE(type, ...) \
    (context ? (sqlite3_result_##type(context, __VA_ARGS__), 0) : sqlite3_bind_##type(statement, place, __VA_ARGS__))
    int kind = TrObject_Classify(object), code = SQLITE_OK;
    union { int64_t integer; double real; TrText text; TrBytes bytes; } as;
    TrObject *holder = NULL;
    if ((kind == TR_IS_INT || kind == TR_IS_BOOL) && TrObject_AsInt(object, &as.integer))
        code = GIVE(int64, as.integer);
    else if (kind == TR_IS_FLOAT && TrObject_AsFloat(object, &as.real))
        code = GIVE(double, as.real);
    else if (kind == TR_IS_STR && TrObject_AsText(object, &as.text))
        code = GIVE(text64, as.text.data, as.text.size, SQLITE_TRANSIENT, SQLITE_UTF8);
    else if (kind != TR_IS_NONE && (holder = TrObject_HoldBuffer(object, &as.bytes)))
        code = GIVE(blob64, as.bytes.size ? (const void *)as.bytes.data : "", as.bytes.size, SQLITE_TRANSIENT);
    else if (TrErr_Catch(TR_EXC_TYPE))
        TrErr_Set(TR_EXC_TYPE, "an SQLite value must be None, int, float, str or a bytes-like object");
    TrObject_Release(holder), TrObject_Release(object);
    return code;
}

/* Gives the statement back to the cache, in place of any other with that hash. */
static void finish(Rows *rows) {
    if (!rows->statement)
        return;
    sqlite3_reset(rows->statement), sqlite3_clear_bindings(rows->statement);
    sqlite3_finalize(*rows->home);
    *rows->home = rows->statement, rows->statement = NULL;
}

TR_FUNCTION(void, rows_del, Rows *self) { finish(self), free(self); }

static void step(TrCall *call, Rows *rows) {
    TrCall *outer = rows->extra->call;
    rows->extra->call = call;
    TrCall_ReleaseGil(call);
    int code = sqlite3_step(rows->statement);
    TrCall_AcquireGil(call);
    rows->extra->call = outer;
    if (!(rows->has_row = code == SQLITE_ROW))
        check(call, code, sqlite3_db_handle(rows->statement)), finish(rows);
}

static void prepare(TrCall *call, sqlite3 *db, const char *sql, Rows *rows) {
    size_t hash = 0;
    for (const char *c = sql; *c; c++)
        hash = hash * 31 + (size_t)*c;
    rows->home = &rows->extra->idle[hash % TR_COUNT(rows->extra->idle)];
    if (*rows->home && strcmp(sqlite3_sql(*rows->home), sql) == 0) {
        rows->statement = *rows->home, *rows->home = NULL;
        return;
    }
    sqlite3_stmt *second = NULL;
    check(call, sqlite3_prepare_v2(db, sql, -1, &rows->statement, &sql), db);
    if (rows->statement && *sql && (sqlite3_prepare_v2(db, sql, -1, &second, NULL) != SQLITE_OK || second))
        TrErr_Set(TR_EXC_VALUE, "execute() takes one SQL statement at a time");
    sqlite3_finalize(second);
}

TR_FUNCTION(Rows *, execute, TrCall *call, sqlite3 *db, const char *sql, TrObject *parameters) {
    Rows *rows = calloc(1, sizeof *rows);
    if (!rows || !(rows->extra = extra_of(db)))
        return TrErr_Set(TR_EXC_MEMORY, NULL), rows;
    prepare(call, db, sql, rows);
    int wanted = sqlite3_bind_parameter_count(rows->statement);
    long long given = TrObject_Length(parameters);
    if (given >= 0 && given != wanted)
        TrErr_Format(TR_EXC_VALUE, "the statement has %d parameters, but got %lld", wanted, given);
    for (int i = 0; i < wanted && !TrErr_Occurred(); i++) {
        TrObject *index = TrObject_FromInt(i);
        check(call, from_python(TrObject_GetItem(parameters, index), NULL, rows->statement, i + 1), db);
        TrObject_Release(index);
    }
    if (rows->statement && !TrErr_Occurred())
        step(call, rows);
    return rows; /* After a failure, typereg frees it. */
}

TR_FUNCTION(TrObject *, rows_iter, TrObject *self) { return TrObject_Retain(self); }

TR_FUNCTION(TrObject *, rows_next, TrCall *call, Rows *self) {
    /* The lock keeps other threads out, but not a user function on this one. */
    if (self->is_running)
        return TrErr_Set(TR_EXC_VALUE, "the statement is already running"), NULL;
    self->is_running = true;
    if (self->statement && !self->has_row)
        step(call, self);
    int count = sqlite3_data_count(self->statement);
    TrObject *few[16], **items = count <= 16 ? few : TrCall_Alloc(call, (size_t)count * sizeof *items);
    for (int i = 0; items && i < count; i++)
        items[i] = to_python(sqlite3_column_value(self->statement, i));
    self->has_row = self->is_running = false;
    if (!count && !TrErr_Occurred())
        TrErr_Set(TR_EXC_STOP_ITERATION, NULL);
    return count && items ? TrObject_NewTuple(items, (size_t)count) : NULL;
}

static void call_function(sqlite3_context *context, int count, sqlite3_value **values) {
    TrCall *call = extra_of(sqlite3_context_db_handle(context))->call;
    TrCall_AcquireGil(call); /* Or each object call would take it for itself. */
    TrObject *arguments[127];
    for (int i = 0; i < count; i++)
        arguments[i] = to_python(values[i]);
    from_python(TrCallback_Call(sqlite3_user_data(context), arguments, (size_t)count), context, NULL, 0);
    for (int i = 0; i < count; i++)
        TrObject_Release(arguments[i]);
    if (TrErr_Occurred())
        sqlite3_result_error(context, "a Python function raised", -1);
    else
        TrCall_ReleaseGil(call);
}

TR_FUNCTION(int, create_function, sqlite3 *db, const char *name, int count, TrCallback *callable) {
    sqlite3_limit(db, SQLITE_LIMIT_FUNCTION_ARG, 127);
    return sqlite3_create_function_v2(db, name, count, SQLITE_UTF8, callable, call_function, NULL, NULL,
                                      TrCallback_Release);
}

static int setup(TrModule *module) {
    TrModule_RegisterDoc(module, "A small binding of SQLite. Threads may share a connection: they take turns.");
    TrModule_RegisterException(module, "Error(code: int)", NULL, "SQLite failed, with this result code.");
    TrModule_RegisterHelper(module, "check", TR_DEF(check));
    /* A connection and its rows share a lock of typereg's, so SQLite needs none. */
    TrModule_RegisterConstant(module, "OPEN_FLAGS",
                              TrObject_FromInt(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX));

    TrType *rows = TrType_Setup(module, "Rows", TR_HANDLE(Rows *));
    TrType_Register(rows, TR_TP_DOC, "The rows that a statement has yet to give.");
    TrType_RegisterMethod(rows, "__iter__(self) -> Rows", TR_DEF(rows_iter), 0, NULL);
    TrType_RegisterMethod(rows, "__next__(self) -> tuple[Any, ...]", TR_DEF(rows_next), 0, NULL);
    TrType_RegisterMethod(rows, "__del__", TR_DEF(rows_del), 0, NULL);
    TrType_Ready(&rows);

    TrType *type = TrType_Setup(module, "Connection", TR_HANDLE(sqlite3 *));
    TrType_Register(type, TR_TP_DOC, "An open database. Outside BEGIN and COMMIT, each statement commits itself.");
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_CLOSE);
    TrType_RegisterMethod(type, "__init__(self, path: os.PathLike)"
                                " where flags = OPEN_FLAGS, vfs = NULL, result is a status",
                          TR_DEF(sqlite3_open_v2), 0, NULL);
    TrType_RegisterMethod(type, "__del__", TR_DEF(disconnect), 0, NULL);
    TrType_RegisterMethod(type, "execute(self, sql, parameters: tuple[Any, ...] | list[Any] = ())"
                                " where result is a child of self",
                          TR_DEF(execute), 0, "Run one statement as far as its first row, and return its rows.");
    TrType_RegisterMethod(type, "create_function(self, name, count, callable)"
                                " where callable is kept by self until released, result is a status",
                          TR_DEF(create_function), 0, "Let SQL call this with `count` arguments, or with any for -1.");
    TrType_RegisterMethod(type, "interrupt where self is unlocked", TR_DEF(sqlite3_interrupt), 0,
                          "Make the statements that are running raise Error. Any thread may call this.");
    return TrType_Ready(&type);
}

TR_MODULE(lite, setup, TR_MODULE_THREAD_SAFE)
