/* Binds the 40 functions of sqlite3.h from sqlite3_prepare on, with facts alone. Only `check` has a body. */
#include <typereg.h>

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

TR_BIND(int, sqlite3_prepare, sqlite3 *db, const char *sql, int size, sqlite3_stmt **statement, const char **tail);
TR_BIND(int, sqlite3_prepare_v2, sqlite3 *db, const char *sql, int size, sqlite3_stmt **statement, const char **tail);
TR_BIND(int, sqlite3_prepare_v3, sqlite3 *db, const char *sql, int size, unsigned flags, sqlite3_stmt **statement,
        const char **tail);
TR_BIND(int, sqlite3_prepare16, sqlite3 *db, const void *sql, int size, sqlite3_stmt **statement, const void **tail);
TR_BIND(int, sqlite3_prepare16_v2, sqlite3 *db, const void *sql, int size, sqlite3_stmt **statement, const void **tail);
TR_BIND(int, sqlite3_prepare16_v3, sqlite3 *db, const void *sql, int size, unsigned flags, sqlite3_stmt **statement,
        const void **tail);
TR_BIND(const char *, sqlite3_sql, sqlite3_stmt *statement);
TR_BIND(char *, sqlite3_expanded_sql, sqlite3_stmt *statement);
TR_BIND(int, sqlite3_stmt_readonly, sqlite3_stmt *statement);
TR_BIND(int, sqlite3_stmt_isexplain, sqlite3_stmt *statement);
TR_BIND(int, sqlite3_stmt_busy, sqlite3_stmt *statement);
TR_BIND(int, sqlite3_bind_blob, sqlite3_stmt *statement, int place, const void *data, int size, void (*release)(void *));
TR_BIND(int, sqlite3_bind_blob64, sqlite3_stmt *statement, int place, const void *data, sqlite3_uint64 size,
        void (*release)(void *));
TR_BIND(int, sqlite3_bind_double, sqlite3_stmt *statement, int place, double value);
TR_BIND(int, sqlite3_bind_int, sqlite3_stmt *statement, int place, int value);
TR_BIND(int, sqlite3_bind_int64, sqlite3_stmt *statement, int place, sqlite3_int64 value);
TR_BIND(int, sqlite3_bind_null, sqlite3_stmt *statement, int place);
TR_BIND(int, sqlite3_bind_text, sqlite3_stmt *statement, int place, const char *text, int size, void (*release)(void *));
TR_BIND(int, sqlite3_bind_text16, sqlite3_stmt *statement, int place, const void *text, int size,
        void (*release)(void *));
TR_BIND(int, sqlite3_bind_text64, sqlite3_stmt *statement, int place, const char *text, sqlite3_uint64 size,
        void (*release)(void *), unsigned char encoding);
TR_BIND(int, sqlite3_bind_value, sqlite3_stmt *statement, int place, const sqlite3_value *value);
TR_BIND(int, sqlite3_bind_pointer, sqlite3_stmt *statement, int place, void *pointer, const char *type,
        void (*release)(void *));
TR_BIND(int, sqlite3_bind_zeroblob, sqlite3_stmt *statement, int place, int size);
TR_BIND(int, sqlite3_bind_zeroblob64, sqlite3_stmt *statement, int place, sqlite3_uint64 size);
TR_BIND(int, sqlite3_bind_parameter_count, sqlite3_stmt *statement);
TR_BIND(const char *, sqlite3_bind_parameter_name, sqlite3_stmt *statement, int place);
TR_BIND(int, sqlite3_bind_parameter_index, sqlite3_stmt *statement, const char *name);
TR_BIND(int, sqlite3_clear_bindings, sqlite3_stmt *statement);
TR_BIND(int, sqlite3_column_count, sqlite3_stmt *statement);
TR_BIND(const char *, sqlite3_column_name, sqlite3_stmt *statement, int column);
TR_BIND(const void *, sqlite3_column_name16, sqlite3_stmt *statement, int column);
TR_BIND(const char *, sqlite3_column_database_name, sqlite3_stmt *statement, int column);
TR_BIND(const void *, sqlite3_column_database_name16, sqlite3_stmt *statement, int column);
TR_BIND(const char *, sqlite3_column_table_name, sqlite3_stmt *statement, int column);
TR_BIND(const void *, sqlite3_column_table_name16, sqlite3_stmt *statement, int column);
TR_BIND(const char *, sqlite3_column_origin_name, sqlite3_stmt *statement, int column);
TR_BIND(const void *, sqlite3_column_origin_name16, sqlite3_stmt *statement, int column);
TR_BIND(const char *, sqlite3_column_decltype, sqlite3_stmt *statement, int column);
TR_BIND(const void *, sqlite3_column_decltype16, sqlite3_stmt *statement, int column);

/* From elsewhere in the header: what it takes to make, run and free the handles. */
TR_BIND(int, sqlite3_open, const char *path, sqlite3 **db);
TR_BIND(int, sqlite3_close, sqlite3 *db);
TR_BIND(int, sqlite3_step, sqlite3_stmt *statement);
TR_BIND(int, sqlite3_finalize, sqlite3_stmt *statement);
TR_BIND(sqlite3_value *, sqlite3_column_value, sqlite3_stmt *statement, int column);
TR_BIND(void, sqlite3_free, void *memory);
TR_BIND(sqlite3_int64, sqlite3_memory_used, void);

TR_FUNCTION(void, check, int code, sqlite3 *db) {
    if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE)
        TrErr_Set(TR_EXC_RUNTIME, sqlite3_errmsg(db));
}

#define METHOD(name, rest) TrType_RegisterMethod(type, #name rest, TR_DEF(sqlite3_##name), 0, NULL)
#define PREPARED "statement is a child of self, result is a status"
#define COPIED " where release = -1, result is a status"

static int setup(TrModule *module) {
    TrModule_RegisterHelper(module, "check", TR_DEF(check));
    TrModule_RegisterHelper(module, "sqlite3_free", TR_DEF(sqlite3_free));
    TrModule_RegisterFunction(module, "memory_used", TR_DEF(sqlite3_memory_used), 0, NULL);

    TrType *type = TrType_Setup(module, "Value", TR_HANDLE(sqlite3_value *));
    TrType_Ready(&type);

    type = TrType_Setup(module, "Statement", TR_HANDLE(sqlite3_stmt *));
    TrType_RegisterMethod(type, "__del__", TR_DEF(sqlite3_finalize), 0, NULL);
    METHOD(step, " where result is checked, self is cleared");
    METHOD(column_value, " where result is borrowed from self");
    METHOD(sql, "");
    METHOD(expanded_sql, " where result is freed by sqlite3_free");
    METHOD(stmt_readonly, "(self) -> bool");
    METHOD(stmt_isexplain, "");
    METHOD(stmt_busy, "(self) -> bool");
    METHOD(bind_blob, "(self, place, data)" COPIED);
    METHOD(bind_blob64, "(self, place, data)" COPIED);
    METHOD(bind_double, " where result is a status");
    METHOD(bind_int, " where result is a status");
    METHOD(bind_int64, " where result is a status");
    METHOD(bind_null, " where result is a status");
    METHOD(bind_text, "(self, place, text)" COPIED);
    METHOD(bind_text16, "(self, place, text)" COPIED);
    METHOD(bind_text64, "(self, place, text)" COPIED ", encoding = 1");
    METHOD(bind_value, " where result is a status");
    METHOD(bind_zeroblob, " where result is a status");
    METHOD(bind_zeroblob64, " where result is a status");
    METHOD(bind_parameter_count, "");
    METHOD(bind_parameter_name, "(self, place) -> str | None");
    METHOD(bind_parameter_index, "");
    METHOD(clear_bindings, " where result is a status");
    METHOD(column_count, "");
    METHOD(column_name, "(self, column) -> str | None");
    METHOD(column_database_name, "(self, column) -> str | None");
    METHOD(column_table_name, "(self, column) -> str | None");
    METHOD(column_origin_name, "(self, column) -> str | None");
    METHOD(column_decltype, "(self, column) -> str | None");

    /* These fail the import, so each is tried only on request. */
    const char *attempt = getenv("ATTEMPT");
#define ATTEMPT(name, rest) (void)(attempt && strcmp(attempt, #name) == 0 && METHOD(name, rest))
    ATTEMPT(bind_pointer, "(self, place, pointer, type) where release = NULL, result is a status");
    ATTEMPT(column_name16, "");
    ATTEMPT(column_database_name16, "");
    ATTEMPT(column_table_name16, "");
    ATTEMPT(column_origin_name16, "");
    ATTEMPT(column_decltype16, "");
    TrType_Ready(&type);

    type = TrType_Setup(module, "Connection", TR_HANDLE(sqlite3 *));
    TrType_RegisterMethod(type, "__init__ where result is a status", TR_DEF(sqlite3_open), 0, NULL);
    TrType_RegisterMethod(type, "__del__", TR_DEF(sqlite3_close), 0, NULL);
    METHOD(prepare, "(self, sql) -> Statement | None where tail = NULL, " PREPARED);
    METHOD(prepare_v2, "(self, sql) -> tuple[Statement | None, str] where tail is static, " PREPARED);
    METHOD(prepare_v3, "(self, sql, flags=0) -> Statement | None where tail = NULL, " PREPARED);
    METHOD(prepare16, "(self, sql) -> Statement | None where tail = NULL, " PREPARED);
    METHOD(prepare16_v2, "(self, sql) -> Statement | None where tail = NULL, " PREPARED);
    METHOD(prepare16_v3, "(self, sql, flags=0) -> Statement | None where tail = NULL, " PREPARED);
    return TrType_Ready(&type);
}

TR_MODULE(statements, setup, TR_MODULE_THREAD_SAFE)
