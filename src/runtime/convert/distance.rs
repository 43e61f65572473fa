//! How far an object's type is from the one that a parameter asks for, to order overloads by.

use super::accept::has_buffer;
use super::numpy::NumPy;
use super::{Accept, Conversion, number};
use crate::host::{Object, builtin, py};
use crate::model::form::Form;
use crate::model::kind::Scalar;

const EXACT: u32 = 0;
/// A subclass, or a protocol that loses nothing.
const NEAR: u32 = 1;
const CONVERTED: u32 = 2;
const FAR: u32 = 3;
/// After even a parameter that takes anything.
const LAST: u32 = 4;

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
            Self::Anything => Some(FAR),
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
    // Only converting an array tells whether it is one number, and of what sort.
    let may_convert = NumPy::of(object.class()) == Some(NumPy::Array) || number::is_convertible(scalar, object.class());
    let nearness = may_convert.then(|| match scalar {
        Scalar::Bool => EXACT,
        Scalar::F64 => to_double(),
        // It rounds, so a double comes first.
        Scalar::F32 => to_double() + 1,
        _ => to_class(builtin!(PyLong_Type), object).unwrap_or(NEAR),
    });
    Some(nearness? + if is_sequence(object) { LAST } else { 0 })
}

/// One value that also shows its bytes, as each of NumPy's scalars does, is first of all that value.
fn to_buffer(object: &Object) -> Option<u32> {
    has_buffer(object).then(|| match NumPy::of(object.class()) {
        _ if object.has_type(builtin!(PyBytes_Type)) => NEAR,
        Some(NumPy::Array) => NEAR,
        Some(NumPy::Bool | NumPy::Number | NumPy::NotReal) => LAST,
        None if number::is_convertible(Scalar::F64, object.class()) && !is_sequence(object) => FAR,
        None => NEAR,
    })
}

fn is_sequence(object: &Object) -> bool {
    py!(PySequence_Check(object.ptr())) != 0
}
