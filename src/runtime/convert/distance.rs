//! How far an object's type is from the one that a parameter asks for, to order overloads by.

use super::accept::has_buffer;
use super::{Accept, Conversion, number};
use crate::host::{Object, builtin, py};
use crate::model::form::Form;
use crate::model::kind::Scalar;

const EXACT: u32 = 0;
/// A subclass, or a protocol that loses nothing.
const NEAR: u32 = 1;
const CONVERTED: u32 = 2;
const FAR: u32 = 3;

impl Conversion {
    /// `None` if the object cannot convert.
    pub fn distance(&self, object: &Object) -> Option<u32> {
        if self.shape.nullable && object.is_none() {
            return Some(EXACT);
        }
        match self.shape.form {
            Form::Flag(_) => to_number(Scalar::Bool, object),
            Form::Number(scalar) => to_number(scalar, object),
            Form::Enum(known, _) => to_class(known.class, object),
            Form::Text(_) => to_class(builtin!(PyUnicode_Type), object),
            Form::Bytes(_) => to_class(builtin!(PyBytes_Type), object),
            Form::Instance(class) => to_class(class.public, object),
            Form::Object if self.accepts.is_empty() => Some(FAR),
            Form::Buffer { .. } | Form::View { .. } if self.accepts.is_empty() => to_buffer(object),
            Form::Object | Form::Buffer { .. } | Form::View { .. } => {
                self.accepts.iter().filter_map(|accept| accept.distance(object)).min()
            }
            Form::Path | Form::Converted(..) | Form::Nothing => Some(CONVERTED),
        }
    }
}

impl Accept {
    fn distance(self, object: &Object) -> Option<u32> {
        match self {
            Self::Type(class) => to_class(class, object),
            Self::Abstract(class) => to_class(class, object).or(Some(CONVERTED)),
            Self::Among(_) => Some(EXACT),
            Self::Callable => self.plainly_admits(object).then_some(NEAR),
            Self::Buffer => to_buffer(object),
        }
    }
}

fn to_class(class: &Object, object: &Object) -> Option<u32> {
    if object.class().is(class) { Some(EXACT) } else { object.has_type(class).then_some(NEAR) }
}

fn to_number(scalar: Scalar, object: &Object) -> Option<u32> {
    let to_double = || to_class(builtin!(PyFloat_Type), object).unwrap_or(CONVERTED);
    number::is_convertible(scalar, object).then(|| match scalar {
        Scalar::Bool => EXACT,
        // Converting an array is likely to raise, so even a parameter that takes anything comes first.
        _ if is_sequence(object) => FAR + 1,
        Scalar::F64 => to_double(),
        // It rounds, so a double comes first.
        Scalar::F32 => to_double() + 1,
        _ => to_class(builtin!(PyLong_Type), object).unwrap_or(NEAR),
    })
}

/// NumPy's arrays and its scalars each pass for both a buffer and a number. Only the arrays are sequences.
fn to_buffer(object: &Object) -> Option<u32> {
    let is_number = || number::is_convertible(Scalar::F64, object) && !is_sequence(object);
    has_buffer(object).then(|| if is_number() { FAR } else { NEAR })
}

fn is_sequence(object: &Object) -> bool {
    py!(PySequence_Check(object.ptr())) != 0
}
