/* The two levels in one type: CPython's own struct and callbacks, with typed and introspectable methods.
 * Built with -DPy_LIMITED_API=0x030A0000, one binary serves every GIL build. */
#include <Python.h>
#include <typereg_python.h>

typedef struct {
    PyObject_HEAD
    int64_t balance;
} Account;

static PyTypeObject *AccountType;

TR_FUNCTION(void, account_deposit, Account *self, int32_t amount) { self->balance += amount; }
TR_FUNCTION(bool, account_exceeds, const Account *self, const Account *other) { return self->balance > other->balance; }

static PyObject *account_statement(Account *self, PyObject *currency) {
    return PyUnicode_FromFormat("%lld %S", (long long)self->balance, currency);
}

static PyObject *open_account(PyObject *Py_UNUSED(module), PyObject *args, PyObject *kwargs) {
    static char *names[] = {"balance", NULL};
    int balance = 0;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|i", names, &balance))
        return NULL;
    Account *account = (Account *)PyType_GenericAlloc(AccountType, 0);
    if (account != NULL)
        account->balance = balance;
    return (PyObject *)account;
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "mixed", .m_size = -1};

PyMODINIT_FUNC PyInit_mixed(void) {
    AccountType = PyType_Setup("mixed.Account", sizeof(Account));
    PyType_RegisterTypedMethod(AccountType, "deposit(self, amount=1)", TR_DEF(account_deposit), 0, "Pay money in.");
    PyType_RegisterTypedMethod(AccountType, "exceeds", TR_DEF(account_exceeds), 0, "Compare two balances.");
    PyType_RegisterMethod(AccountType, "statement(self, currency: str) -> str", account_statement,
                          METH_O | TR_METH_FUNCTION, "Describe the balance.");
    if (PyType_Ready(&AccountType) < 0)
        return NULL;

    PyObject *module = PyModule_Create(&definition);
    if (module == NULL || PyModule_AddType(module, AccountType) < 0 ||
        PyModule_RegisterFunction(module, "open_account(balance: int = 0) -> Account", open_account,
                                  METH_VARARGS | METH_KEYWORDS | TR_METH_FUNCTION, "Open an account.") < 0)
        Py_CLEAR(module);
    return module;
}
