//! One row for each slot, in the order of the ids.

use super::{Function, Instead::*, Prototype::*, Slot, ids::*};

/// A row has the id and, unless the slot holds data, the fields of its [`Function`].
macro_rules! slots {
    ($($id:ident $(: $type:ident, $names:tt, $instead:expr, $error:expr)?;)*) => {
        pub const SLOTS: &[Slot] = &[$({
            const NAME: [u8; stringify!($id).len() - "PY_".len()] = lowercase_end(stringify!($id));
            let Ok(name) = str::from_utf8(&NAME) else { unreachable!() };
            Slot {
                $(function: Some(Function { prototype: $type, dunders: &$names, instead: $instead, error: $error }),)?
                ..Slot { id: $id, name, function: None }
            }
        }),*];
    };
}

const fn lowercase_end<const N: usize>(text: &str) -> [u8; N] {
    let mut end = *text.as_bytes().last_chunk().unwrap();
    end.make_ascii_lowercase();
    end
}

macro_rules! operands {
    ($operator:literal) => {
        concat!("unsupported operand type(s) for ", $operator, ": '{0}' and '{1}'")
    };
}

slots! {
    PY_TP_DOC;
    PY_TP_METHODS;
    PY_TP_MEMBERS;
    PY_TP_GETSET;
    PY_TP_BASE;
    PY_TP_BASES;
    PY_TP_FLAGS;
    PY_TP_ITEMSIZE;
    PY_TP_WEAKLISTOFFSET;
    PY_TP_DICTOFFSET;
    PY_TP_VECTORCALL_OFFSET;
    PY_TP_MODULE;
    PY_TP_METACLASS;
    PY_TP_TOKEN;
    PY_TP_ALLOC: Alloc, [], Nothing, "cannot create '{0}' instances";
    PY_TP_CALL: Ternary, ["__call__"], Nothing, "'{0}' object is not callable";
    PY_TP_CLEAR: Inquiry, [], Generic(&[]), "";
    PY_TP_DEALLOC: Destructor, [], Nothing, "'{0}' object cannot be destroyed";
    PY_TP_DEL: Destructor, [], Generic(&[]), "";
    PY_TP_DESCR_GET: Ternary, ["__get__"], Generic(&[]), "";
    PY_TP_DESCR_SET: ObjObjArg, ["__set__", "__delete__"], Nothing, "'{0}' object is not a data descriptor";
    PY_TP_FINALIZE: Destructor, ["__del__"], Generic(&[]), "";
    PY_TP_FREE: Free, [], Nothing, "the object cannot be freed";
    PY_TP_GETATTR: GetAttr, [], Generic(&[PY_TP_GETATTRO]), "'{0}' object has no attributes";
    PY_TP_GETATTRO: Binary, ["__getattribute__", "__getattr__"],
        Generic(&[PY_TP_GETATTR]), "'{0}' object has no attributes";
    PY_TP_HASH: Len, ["__hash__"], Nothing, "unhashable type: '{0}'";
    PY_TP_INIT: ObjObjArg, ["__init__"], Nothing, "'{0}' object cannot be initialized";
    PY_TP_IS_GC: Inquiry, [], Generic(&[]), "";
    PY_TP_ITER: Unary, ["__iter__"], Generic(&[PY_SQ_ITEM]), "'{0}' object is not iterable";
    PY_TP_ITERNEXT: Unary, ["__next__"], Nothing, "'{0}' object is not an iterator";
    PY_TP_NEW: New, ["__new__"], Nothing, "cannot create '{0}' instances";
    PY_TP_REPR: Unary, ["__repr__"], Nothing, "'{0}' object has no repr()";
    PY_TP_RICHCOMPARE: RichCmp, ["__lt__", "__le__", "__eq__", "__ne__", "__gt__", "__ge__"], Generic(&[]), "";
    PY_TP_SETATTR: SetAttr, [], Generic(&[PY_TP_SETATTRO]), "'{0}' object has only read-only attributes";
    PY_TP_SETATTRO: ObjObjArg, ["__setattr__", "__delattr__"],
        Generic(&[PY_TP_SETATTR]), "'{0}' object has only read-only attributes";
    PY_TP_STR: Unary, ["__str__"], Sibling(PY_TP_REPR), "'{0}' object has no str()";
    PY_TP_TRAVERSE: Traverse, [], Generic(&[]), "";
    PY_TP_VECTORCALL: Vectorcall, [], Generic(&[PY_TP_NEW]), "cannot create '{0}' instances";
    PY_NB_ADD: Binary, ["__add__", "__radd__"], Nothing, operands!("+");
    PY_NB_SUBTRACT: Binary, ["__sub__", "__rsub__"], Nothing, operands!("-");
    PY_NB_MULTIPLY: Binary, ["__mul__", "__rmul__"], Nothing, operands!("*");
    PY_NB_MATRIX_MULTIPLY: Binary, ["__matmul__", "__rmatmul__"], Nothing, operands!("@");
    PY_NB_TRUE_DIVIDE: Binary, ["__truediv__", "__rtruediv__"], Nothing, operands!("/");
    PY_NB_FLOOR_DIVIDE: Binary, ["__floordiv__", "__rfloordiv__"], Nothing, operands!("//");
    PY_NB_REMAINDER: Binary, ["__mod__", "__rmod__"], Nothing, operands!("%");
    PY_NB_POWER: Ternary, ["__pow__", "__rpow__"], Nothing, operands!("** or pow()");
    PY_NB_LSHIFT: Binary, ["__lshift__", "__rlshift__"], Nothing, operands!("<<");
    PY_NB_RSHIFT: Binary, ["__rshift__", "__rrshift__"], Nothing, operands!(">>");
    PY_NB_AND: Binary, ["__and__", "__rand__"], Nothing, operands!("&");
    PY_NB_OR: Binary, ["__or__", "__ror__"], Nothing, operands!("|");
    PY_NB_XOR: Binary, ["__xor__", "__rxor__"], Nothing, operands!("^");
    PY_NB_DIVMOD: Binary, ["__divmod__", "__rdivmod__"], Nothing, operands!("divmod()");
    PY_NB_INPLACE_ADD: Binary, ["__iadd__"], Sibling(PY_NB_ADD), operands!("+=");
    PY_NB_INPLACE_SUBTRACT: Binary, ["__isub__"], Sibling(PY_NB_SUBTRACT), operands!("-=");
    PY_NB_INPLACE_MULTIPLY: Binary, ["__imul__"], Sibling(PY_NB_MULTIPLY), operands!("*=");
    PY_NB_INPLACE_MATRIX_MULTIPLY: Binary, ["__imatmul__"], Sibling(PY_NB_MATRIX_MULTIPLY), operands!("@=");
    PY_NB_INPLACE_TRUE_DIVIDE: Binary, ["__itruediv__"], Sibling(PY_NB_TRUE_DIVIDE), operands!("/=");
    PY_NB_INPLACE_FLOOR_DIVIDE: Binary, ["__ifloordiv__"], Sibling(PY_NB_FLOOR_DIVIDE), operands!("//=");
    PY_NB_INPLACE_REMAINDER: Binary, ["__imod__"], Sibling(PY_NB_REMAINDER), operands!("%=");
    PY_NB_INPLACE_POWER: Ternary, ["__ipow__"], Sibling(PY_NB_POWER), operands!("**=");
    PY_NB_INPLACE_LSHIFT: Binary, ["__ilshift__"], Sibling(PY_NB_LSHIFT), operands!("<<=");
    PY_NB_INPLACE_RSHIFT: Binary, ["__irshift__"], Sibling(PY_NB_RSHIFT), operands!(">>=");
    PY_NB_INPLACE_AND: Binary, ["__iand__"], Sibling(PY_NB_AND), operands!("&=");
    PY_NB_INPLACE_OR: Binary, ["__ior__"], Sibling(PY_NB_OR), operands!("|=");
    PY_NB_INPLACE_XOR: Binary, ["__ixor__"], Sibling(PY_NB_XOR), operands!("^=");
    PY_NB_NEGATIVE: Unary, ["__neg__"], Nothing, "bad operand type for unary -: '{0}'";
    PY_NB_POSITIVE: Unary, ["__pos__"], Nothing, "bad operand type for unary +: '{0}'";
    PY_NB_INVERT: Unary, ["__invert__"], Nothing, "bad operand type for unary ~: '{0}'";
    PY_NB_ABSOLUTE: Unary, ["__abs__"], Nothing, "bad operand type for abs(): '{0}'";
    PY_NB_BOOL: Inquiry, ["__bool__"], Generic(&[]), "";
    PY_NB_INDEX: Unary, ["__index__"], Nothing, "'{0}' object cannot be interpreted as an integer";
    PY_NB_INT: Unary, ["__int__"],
        Sibling(PY_NB_INDEX), "int() argument must be a string, a bytes-like object or a real number, not '{0}'";
    PY_NB_FLOAT: Unary, ["__float__"],
        Generic(&[PY_NB_INDEX]), "float() argument must be a string or a real number, not '{0}'";
    PY_SQ_LENGTH: Len, ["__len__"], Sibling(PY_MP_LENGTH), "object of type '{0}' has no len()";
    PY_SQ_CONCAT: Binary, ["__add__"], Nothing, "'{0}' object can't be concatenated";
    PY_SQ_REPEAT: SsizeArg, ["__mul__", "__rmul__"], Nothing, "'{0}' object can't be repeated";
    PY_SQ_ITEM: SsizeArg, ["__getitem__"], Nothing, "'{0}' object does not support indexing";
    PY_SQ_ASS_ITEM: SsizeObjArg, ["__setitem__", "__delitem__"],
        Nothing, "'{0}' object does not support item assignment";
    PY_SQ_CONTAINS: ObjObj, ["__contains__"],
        Generic(&[PY_TP_ITER, PY_SQ_ITEM]), "argument of type '{0}' is not iterable";
    PY_SQ_INPLACE_CONCAT: Binary, ["__iadd__"], Sibling(PY_SQ_CONCAT), "'{0}' object can't be concatenated";
    PY_SQ_INPLACE_REPEAT: SsizeArg, ["__imul__"], Sibling(PY_SQ_REPEAT), "'{0}' object can't be repeated";
    PY_MP_LENGTH: Len, ["__len__"], Sibling(PY_SQ_LENGTH), "object of type '{0}' has no len()";
    PY_MP_SUBSCRIPT: Binary, ["__getitem__"], Generic(&[PY_SQ_ITEM]), "'{0}' object is not subscriptable";
    PY_MP_ASS_SUBSCRIPT: ObjObjArg, ["__setitem__", "__delitem__"],
        Generic(&[PY_SQ_ASS_ITEM]), "'{0}' object does not support item assignment";
    PY_AM_AWAIT: Unary, ["__await__"], Nothing, "'{0}' object can't be awaited";
    PY_AM_AITER: Unary, ["__aiter__"], Nothing, "'{0}' object is not an async iterable";
    PY_AM_ANEXT: Unary, ["__anext__"], Nothing, "'{0}' object is not an async iterator";
    PY_AM_SEND: Send, [], Nothing, "'{0}' object cannot be sent a value";
    PY_BF_GETBUFFER: GetBuffer, ["__buffer__"], Nothing, "a bytes-like object is required, not '{0}'";
    PY_BF_RELEASEBUFFER: ReleaseBuffer, ["__release_buffer__"], Generic(&[]), "";
}
