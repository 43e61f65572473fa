//! From Python to C.

use super::accept::has_buffer;
use super::{Accept, Conversion, Leftover, Leftovers, buffer, number};
use crate::host::{Object, Owned, PyResult, Raised, deeper, ffi, has_nul, py, raise};
use crate::model::form::{Form, Framing};
use crate::model::kind::Scalar;
use crate::runtime::abi::TrValue;
use std::fmt::Display;

/// Why an object does not convert. Only the last has raised anything, so trying another overload is cheap.
pub enum Reject {
    Type,
    Range,
    /// A `TypeError`, completing "must ...".
    Unsuitable(String),
    /// A `ValueError`, completing "must ...".
    Value(String),
    Raised,
}

impl From<Raised> for Reject {
    fn from(_: Raised) -> Self {
        Self::Raised
    }
}

impl Conversion {
    /// Converts where that runs no code and leaves nothing to release. `None` leaves it to [`Self::convert`].
    ///
    /// An instance is still to be claimed.
    #[inline]
    pub fn direct(&self, object: &Object) -> Option<TrValue> {
        if self.shape.nullable && object.is_none() {
            return Some(if matches!(self.shape.form, Form::Object) {
                TrValue::within(object, object)
            } else {
                TrValue::NULL
            });
        }
        match self.shape.form {
            Form::Number(scalar) => number::direct(scalar, object),
            Form::Flag(_) => number::direct(Scalar::Bool, object),
            Form::Enum(known, scalar) if object.class().is(known.class) => number::direct(scalar, object),
            Form::Object => self.plainly_admits(object).then(|| TrValue::within(object, object)),
            Form::Instance(class) => class.part_of(object).map(|part| TrValue::within(object, part.data)),
            Form::Text(framing) => frame(object.cached_text()?, framing).ok(),
            Form::Bytes(framing) => frame(object.exact_bytes()?, framing).ok(),
            Form::Buffer { item: None, writable: false, .. } if self.plainly_admits(object) => {
                object.exact_bytes().map(TrValue::of_slice)
            }
            _ => None,
        }
    }

    /// Converts anything but a registered instance, which a call has to enter. A length is left in `bytes.size`.
    pub fn convert(&self, object: &Object, leftovers: &mut Leftovers) -> Result<TrValue, Reject> {
        if let Some(value) = self.direct(object) {
            return Ok(value);
        }
        if !self.admits(object)? {
            return Err(Reject::Type);
        }
        match self.shape.form {
            Form::Number(scalar) => number::convert(scalar, object),
            Form::Flag(_) => number::convert(Scalar::Bool, object),
            Form::Enum(known, scalar) if object.has_type(known.class) => known.convert(scalar, object),
            Form::Text(framing) if is_text(object) => frame(object.text()?.as_bytes(), framing),
            // SAFETY: the guard checks the type.
            Form::Bytes(framing) if is_bytes(object) => frame(unsafe { object.bytes_contents() }, framing),
            Form::Path if is_path(object)? => path(object, leftovers),
            Form::Buffer { item, writable, .. } if has_buffer(object) => {
                buffer::items(object, item, writable, leftovers)
            }
            Form::View { writable } if has_buffer(object) => buffer::view(object, writable, leftovers),
            Form::Object => Ok(TrValue::of_pointer(object)),
            Form::Converted(converter, by_value) => {
                let at = converter.read(object, leftovers)?;
                // SAFETY: registration checked that the scalar is the converter's whole type.
                Ok(by_value.map_or(TrValue::of_pointer(at), |scalar| unsafe { number::load(scalar, at) }))
            }
            _ => Err(Reject::Type),
        }
    }

    #[inline(always)]
    pub fn admits_anything(&self) -> bool {
        self.accepts.is_empty()
    }

    #[inline]
    pub(super) fn plainly_admits(&self, object: &Object) -> bool {
        self.accepts.is_empty() || self.accepts.iter().any(|accept| accept.plainly_admits(object))
    }

    pub(super) fn admits(&self, object: &Object) -> PyResult<bool> {
        let known = self.accepts.is_empty() || self.shape.nullable && object.is_none();
        self.accepts.iter().try_fold(known, |found, accept| Ok(found || accept.admits(object)?))
    }

    /// Raises the error for a rejected object. `subject` names the argument or the member.
    #[cold]
    pub fn refuse(&self, reject: Reject, subject: impl Display, object: &Object) -> Raised {
        match reject {
            Reject::Raised => Raised,
            Reject::Type if matches!(self.accepts, [Accept::Among(_), ..]) => {
                raise!(PyExc_TypeError, "{subject} must be {}", self.expected())
            }
            Reject::Type => {
                let given = if object.is_none() { "None".into() } else { object.type_name() };
                raise!(PyExc_TypeError, "{subject} must be {}, not {given}", self.expected())
            }
            Reject::Unsuitable(need) => raise!(PyExc_TypeError, "{subject} must {need}"),
            Reject::Value(need) => raise!(PyExc_ValueError, "{subject} must {need}"),
            Reject::Range => match self.shape.form {
                Form::Enum(known, scalar) if known.is_flags() => {
                    raise!(PyExc_OverflowError, "{subject} has more bits than a C {}", scalar.c_name())
                }
                Form::Number(scalar) | Form::Enum(_, scalar) if scalar.is_integer() => {
                    let (least, greatest) = scalar.range();
                    raise!(PyExc_OverflowError, "{subject} must be between {least} and {greatest}")
                }
                Form::Number(scalar) => {
                    raise!(PyExc_OverflowError, "{subject} is too large for a C {}", scalar.c_name())
                }
                _ => raise!(PyExc_OverflowError, "{subject} is longer than the C function can be told"),
            },
        }
    }
}

#[inline]
fn frame(text: &[u8], framing: Framing) -> Result<TrValue, Reject> {
    match framing {
        Framing::Terminated | Framing::Inline(_) if has_nul(text) => Err(Reject::Value("not contain a NUL".into())),
        Framing::Inline(size) if text.len() >= size as usize => {
            Err(Reject::Value(format!("be at most {} bytes long in UTF-8", size - 1)))
        }
        _ => Ok(TrValue::of_slice(text)),
    }
}

fn is_text(object: &Object) -> bool {
    object.type_has(ffi::Py_TPFLAGS_UNICODE_SUBCLASS)
}

fn is_bytes(object: &Object) -> bool {
    object.type_has(ffi::Py_TPFLAGS_BYTES_SUBCLASS)
}

fn is_path(object: &Object) -> PyResult<bool> {
    Ok(is_text(object) || is_bytes(object) || object.class().optional_attr("__fspath__")?.is_some())
}

fn path(object: &Object, leftovers: &mut Leftovers) -> Result<TrValue, Reject> {
    let path = deeper(|| Owned::new(py!(PyOS_FSPath(object.ptr()))))?;
    let encoded = if is_text(&path) { Owned::new(py!(PyUnicode_EncodeFSDefault(path.ptr())))? } else { path };
    // SAFETY: a path that is not text is bytes.
    let value = frame(unsafe { encoded.bytes_contents() }, Framing::Terminated)?;
    leftovers.push(Leftover::Object(encoded));
    Ok(value)
}
