//! The slot ids. They are part of the ABI: append, and never renumber.
//!
//! They lie well above CPython's own, so that one passed for the other is noticed.

/// Added to a slot id with `|`: the registration is skipped where the running CPython or typereg lacks the slot.
pub const TR_SLOT_OPTIONAL: u32 = 0x4f50_0000;

/// The docstring, a `const char *`.
pub const PY_TP_DOC: u32 = 1000;
/// A `PyMethodDef` table. It may be registered more than once.
pub const PY_TP_METHODS: u32 = 1001;
/// A `PyMemberDef` table. It may be registered more than once.
pub const PY_TP_MEMBERS: u32 = 1002;
/// A `PyGetSetDef` table. It may be registered more than once.
pub const PY_TP_GETSET: u32 = 1003;
/// The base class, which may still be a builder.
pub const PY_TP_BASE: u32 = 1004;
/// A tuple of base classes, or one class.
pub const PY_TP_BASES: u32 = 1005;
/// The `Py_TPFLAGS_*`. A type that registers them, even as 0, gets no conveniences.
pub const PY_TP_FLAGS: u32 = 1006;
/// The size of each item of a variable-size object.
pub const PY_TP_ITEMSIZE: u32 = 1007;
/// The offset of the `PyObject *` that lists an instance's weak references.
pub const PY_TP_WEAKLISTOFFSET: u32 = 1008;
/// The offset of the `PyObject *` that holds an instance's `__dict__`.
pub const PY_TP_DICTOFFSET: u32 = 1009;
/// The offset of the `vectorcallfunc` by which an instance is called.
pub const PY_TP_VECTORCALL_OFFSET: u32 = 1010;
/// The module that `PyType_GetModule` returns. It makes the type a heap type.
pub const PY_TP_MODULE: u32 = 1011;
/// The type's own type.
pub const PY_TP_METACLASS: u32 = 1012;
/// The pointer that `PyType_GetBaseByToken` looks for. For heap types, from Python 3.14.
pub const PY_TP_TOKEN: u32 = 1013;
/// The function `tp_alloc`.
pub const PY_TP_ALLOC: u32 = 1014;
/// The function `tp_call`.
pub const PY_TP_CALL: u32 = 1015;
/// The function `tp_clear`.
pub const PY_TP_CLEAR: u32 = 1016;
/// The function `tp_dealloc`.
pub const PY_TP_DEALLOC: u32 = 1017;
/// The function `tp_del`.
pub const PY_TP_DEL: u32 = 1018;
/// The function `tp_descr_get`.
pub const PY_TP_DESCR_GET: u32 = 1019;
/// The function `tp_descr_set`.
pub const PY_TP_DESCR_SET: u32 = 1020;
/// The function `tp_finalize`.
pub const PY_TP_FINALIZE: u32 = 1021;
/// The function `tp_free`.
pub const PY_TP_FREE: u32 = 1022;
/// The function `tp_getattr`.
pub const PY_TP_GETATTR: u32 = 1023;
/// The function `tp_getattro`.
pub const PY_TP_GETATTRO: u32 = 1024;
/// The function `tp_hash`.
pub const PY_TP_HASH: u32 = 1025;
/// The function `tp_init`.
pub const PY_TP_INIT: u32 = 1026;
/// The function `tp_is_gc`.
pub const PY_TP_IS_GC: u32 = 1027;
/// The function `tp_iter`.
pub const PY_TP_ITER: u32 = 1028;
/// The function `tp_iternext`.
pub const PY_TP_ITERNEXT: u32 = 1029;
/// The function `tp_new`.
pub const PY_TP_NEW: u32 = 1030;
/// The function `tp_repr`.
pub const PY_TP_REPR: u32 = 1031;
/// The function `tp_richcompare`.
pub const PY_TP_RICHCOMPARE: u32 = 1032;
/// The function `tp_setattr`.
pub const PY_TP_SETATTR: u32 = 1033;
/// The function `tp_setattro`.
pub const PY_TP_SETATTRO: u32 = 1034;
/// The function `tp_str`.
pub const PY_TP_STR: u32 = 1035;
/// The function `tp_traverse`.
pub const PY_TP_TRAVERSE: u32 = 1036;
/// The function `tp_vectorcall`.
pub const PY_TP_VECTORCALL: u32 = 1037;
/// The function `nb_add`.
pub const PY_NB_ADD: u32 = 1038;
/// The function `nb_subtract`.
pub const PY_NB_SUBTRACT: u32 = 1039;
/// The function `nb_multiply`.
pub const PY_NB_MULTIPLY: u32 = 1040;
/// The function `nb_matrix_multiply`.
pub const PY_NB_MATRIX_MULTIPLY: u32 = 1041;
/// The function `nb_true_divide`.
pub const PY_NB_TRUE_DIVIDE: u32 = 1042;
/// The function `nb_floor_divide`.
pub const PY_NB_FLOOR_DIVIDE: u32 = 1043;
/// The function `nb_remainder`.
pub const PY_NB_REMAINDER: u32 = 1044;
/// The function `nb_power`.
pub const PY_NB_POWER: u32 = 1045;
/// The function `nb_lshift`.
pub const PY_NB_LSHIFT: u32 = 1046;
/// The function `nb_rshift`.
pub const PY_NB_RSHIFT: u32 = 1047;
/// The function `nb_and`.
pub const PY_NB_AND: u32 = 1048;
/// The function `nb_or`.
pub const PY_NB_OR: u32 = 1049;
/// The function `nb_xor`.
pub const PY_NB_XOR: u32 = 1050;
/// The function `nb_divmod`.
pub const PY_NB_DIVMOD: u32 = 1051;
/// The function `nb_inplace_add`.
pub const PY_NB_INPLACE_ADD: u32 = 1052;
/// The function `nb_inplace_subtract`.
pub const PY_NB_INPLACE_SUBTRACT: u32 = 1053;
/// The function `nb_inplace_multiply`.
pub const PY_NB_INPLACE_MULTIPLY: u32 = 1054;
/// The function `nb_inplace_matrix_multiply`.
pub const PY_NB_INPLACE_MATRIX_MULTIPLY: u32 = 1055;
/// The function `nb_inplace_true_divide`.
pub const PY_NB_INPLACE_TRUE_DIVIDE: u32 = 1056;
/// The function `nb_inplace_floor_divide`.
pub const PY_NB_INPLACE_FLOOR_DIVIDE: u32 = 1057;
/// The function `nb_inplace_remainder`.
pub const PY_NB_INPLACE_REMAINDER: u32 = 1058;
/// The function `nb_inplace_power`.
pub const PY_NB_INPLACE_POWER: u32 = 1059;
/// The function `nb_inplace_lshift`.
pub const PY_NB_INPLACE_LSHIFT: u32 = 1060;
/// The function `nb_inplace_rshift`.
pub const PY_NB_INPLACE_RSHIFT: u32 = 1061;
/// The function `nb_inplace_and`.
pub const PY_NB_INPLACE_AND: u32 = 1062;
/// The function `nb_inplace_or`.
pub const PY_NB_INPLACE_OR: u32 = 1063;
/// The function `nb_inplace_xor`.
pub const PY_NB_INPLACE_XOR: u32 = 1064;
/// The function `nb_negative`.
pub const PY_NB_NEGATIVE: u32 = 1065;
/// The function `nb_positive`.
pub const PY_NB_POSITIVE: u32 = 1066;
/// The function `nb_invert`.
pub const PY_NB_INVERT: u32 = 1067;
/// The function `nb_absolute`.
pub const PY_NB_ABSOLUTE: u32 = 1068;
/// The function `nb_bool`.
pub const PY_NB_BOOL: u32 = 1069;
/// The function `nb_index`.
pub const PY_NB_INDEX: u32 = 1070;
/// The function `nb_int`.
pub const PY_NB_INT: u32 = 1071;
/// The function `nb_float`.
pub const PY_NB_FLOAT: u32 = 1072;
/// The function `sq_length`.
pub const PY_SQ_LENGTH: u32 = 1073;
/// The function `sq_concat`.
pub const PY_SQ_CONCAT: u32 = 1074;
/// The function `sq_repeat`.
pub const PY_SQ_REPEAT: u32 = 1075;
/// The function `sq_item`.
pub const PY_SQ_ITEM: u32 = 1076;
/// The function `sq_ass_item`.
pub const PY_SQ_ASS_ITEM: u32 = 1077;
/// The function `sq_contains`.
pub const PY_SQ_CONTAINS: u32 = 1078;
/// The function `sq_inplace_concat`.
pub const PY_SQ_INPLACE_CONCAT: u32 = 1079;
/// The function `sq_inplace_repeat`.
pub const PY_SQ_INPLACE_REPEAT: u32 = 1080;
/// The function `mp_length`.
pub const PY_MP_LENGTH: u32 = 1081;
/// The function `mp_subscript`.
pub const PY_MP_SUBSCRIPT: u32 = 1082;
/// The function `mp_ass_subscript`.
pub const PY_MP_ASS_SUBSCRIPT: u32 = 1083;
/// The function `am_await`.
pub const PY_AM_AWAIT: u32 = 1084;
/// The function `am_aiter`.
pub const PY_AM_AITER: u32 = 1085;
/// The function `am_anext`.
pub const PY_AM_ANEXT: u32 = 1086;
/// The function `am_send`.
pub const PY_AM_SEND: u32 = 1087;
/// The function `bf_getbuffer`.
pub const PY_BF_GETBUFFER: u32 = 1088;
/// The function `bf_releasebuffer`.
pub const PY_BF_RELEASEBUFFER: u32 = 1089;
