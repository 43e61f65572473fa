//! NumPy's arrays and scalars. Whatever one holds, it has a buffer and `__float__`, and an array has `__index__` too.
//! So their slots do not say what they are. They are known by name, which needs no NumPy.

use crate::host::{Object, Owned, PyResult, TypeObject};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NumPy {
    Array,
    Bool,
    /// An integer, a real, or a scalar of another library's dtype. Its slots can be believed.
    Number,
    /// A complex number, text, a time or a record, of which `__float__` would drop or parse a part.
    NotReal,
}

impl NumPy {
    pub fn of(class: &Object) -> Option<Self> {
        TypeObject::cast(class)?.chain().find_map(|base| {
            Some(match base.c_name().to_bytes().strip_prefix(b"numpy.")? {
                b"ndarray" => Self::Array,
                b"bool" | b"bool_" => Self::Bool,
                b"complexfloating" | b"str_" | b"bytes_" | b"void" | b"datetime64" | b"timedelta64" => Self::NotReal,
                b"float64" | b"int64" | b"generic" => Self::Number,
                _ => return None,
            })
        })
    }
}

/// The class of an array's one item, if it has no dimensions and so stands for that item.
pub fn scalar_class(array: &Object) -> PyResult<Option<Owned>> {
    (array.attr("ndim")?.small_int() == Some(0)).then(|| array.attr("dtype")?.attr("type")).transpose()
}

/// Whether it is an array or a record with references among its bytes.
pub fn has_objects(object: &Object) -> PyResult<bool> {
    let Some(dtype) = object.optional_attr("dtype")? else { return Ok(false) };
    dtype.optional_attr("hasobject")?.map_or(Ok(false), |it| it.is_true())
}
