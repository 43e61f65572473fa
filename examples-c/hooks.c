/* Python callables as C function pointers: with a `void *` in SQLite, and without one in qsort. Link with -lsqlite3 */
#include <typereg.h>

#include <sqlite3.h>
#include <stdlib.h>

TR_BIND(int, sqlite3_open, const char *path, sqlite3 **db);
TR_BIND(int, sqlite3_close_v2, sqlite3 *db);
TR_BIND(int, sqlite3_exec, sqlite3 *db, const char *sql, sqlite3_callback each_row, void *data, char **message);

TR_FUNCTION(void, check, int code, sqlite3 *db) {
    if (code != SQLITE_OK)
        TrErr_Set(TR_EXC_RUNTIME, sqlite3_errmsg(db));
}

TR_BIND(void, sqlite3_progress_handler, sqlite3 *db, int period, int (*handler)(void *), void *data);
TR_CALLBACK(int, progress, void *, data);

/* qsort multiplies a count by a size, so it needs a wrapper. */
TR_CALLBACK(int, compare, const double *, a, const double *, b);
TR_FUNCTION(void, sort, double *values, size_t count, int (*order)(const void *, const void *)) {
    qsort(values, count, sizeof *values, order);
}

static int setup(TrModule *module) {
    TrModule_RegisterDoc(module, "Lets qsort and SQLite call Python.");
    TrModule_RegisterHelper(module, "check", TR_DEF(check));

    TrModule_RegisterCallback(module, "compare(a: float, b: float) where failure = 0", TR_DEF(compare));
    TrModule_RegisterFunction(module, "sort where order calls compare", TR_DEF(sort), 0, "Sort doubles in place.");

    TrType *type = TrType_Setup(module, "Database", TR_HANDLE(sqlite3 *));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_CLOSE);
    TrType_RegisterMethod(type, "__init__(self, path: os.PathLike) where result is a status", TR_DEF(sqlite3_open), 0,
                          NULL);
    TrType_RegisterMethod(type, "__del__", TR_DEF(sqlite3_close_v2), 0, NULL);
    TrType_RegisterMethod(type, "run where each_row = NULL, data = NULL, message = NULL, result is a status",
                          TR_DEF(sqlite3_exec), TR_RELEASE_GIL, "Run any number of SQL statements.");

    TrModule_RegisterCallback(module, "progress() -> bool where failure = 1", TR_DEF(progress));
    TrType_RegisterMethod(type, "on_progress(self, period, handler=None)"
                                " where handler calls progress with data, handler is set on self",
                          TR_DEF(sqlite3_progress_handler), 0, "Ask `handler` now and then whether to stop.");
    return TrType_Ready(&type);
}

TR_MODULE(hooks, setup, TR_MODULE_THREAD_SAFE)
