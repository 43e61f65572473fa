//! From C to Python.

use super::{Conversion, number};
use crate::host::{self, Object, Owned, PyResult, py, raise};
use crate::model::form::{Form, Framing};
use crate::runtime::abi::TrBytes;
use std::ffi::{CStr, c_char};
use std::fmt::Display;

impl Conversion {
    /// Makes the Python value of a C one, which keeps what it owns. `subject` names it in an error.
    /// A value that its enum does not list is a plain `int`.
    ///
    /// # Safety
    /// `at` points to a C value of this form, which is not a registered instance.
    #[allow(clippy::wrong_self_convention, reason = "it is the value at `at` that converts")]
    pub unsafe fn to_python(&self, at: *const u8, subject: impl Display) -> PyResult<Owned> {
        // SAFETY: the caller's promise.
        let value = unsafe {
            match self.shape.form {
                Form::Number(scalar) => Some(number::to_python(scalar, at)?),
                Form::Flag(scalar) => Some(host::boolean(number::load(scalar, at).natural != 0).to_owned()),
                Form::Enum(known, scalar) => Some(known.load(scalar, at)?),
                Form::Text(framing) => self.framed(at, framing)?.map(host::decode).transpose()?,
                Form::Bytes(framing) => self.framed(at, framing)?.map(host::bytes).transpose()?,
                Form::Path => self.framed(at, Framing::Terminated)?.map(path).transpose()?,
                Form::Object => Object::maybe(*at.cast()).map(Object::to_owned),
                Form::Converted(converter, _) => Some(converter.write(at)?),
                Form::Nothing => Some(host::none().to_owned()),
                Form::Instance(_) | Form::Buffer { .. } | Form::View { .. } => unreachable!("never planned as a value"),
            }
        };
        value.map_or_else(|| self.null(subject), Ok)
    }

    /// As [`Self::to_python`] for a result or an output, which must be what its annotation says.
    ///
    /// # Safety
    /// As for [`Self::to_python`].
    pub unsafe fn returned(&self, at: *const u8, subject: impl Display) -> PyResult<Owned> {
        // SAFETY: the caller's promise.
        let object = unsafe { self.to_python(at, &subject) }?;
        match self.shape.form {
            // The class words the error.
            Form::Enum(known, _) if !object.class().is(known.class) => known.class.call(&[&object]),
            _ => self.check_returned(object, subject),
        }
    }

    /// What NULL from C means.
    #[cold]
    pub fn null(&self, subject: impl Display) -> PyResult<Owned> {
        if self.shape.nullable {
            return Ok(host::none().to_owned());
        }
        Err(raise!(PyExc_SystemError, "{subject} is NULL with no exception raised; if that means None, annotate it so"))
    }

    /// Checks an object that C returned against its annotation.
    #[inline]
    pub fn check_returned(&self, object: Owned, subject: impl Display) -> PyResult<Owned> {
        if self.plainly_admits(&object) || self.admits(&object)? || object.is(host::not_implemented()) {
            return Ok(object);
        }
        Err(self.refuse(super::Reject::Type, subject, &object))
    }

    /// Whether a result with this annotation may be this object, which no C value stands behind.
    pub fn could_give(&self, object: &Object) -> PyResult<bool> {
        match self.shape.form {
            Form::Object => self.admits(object),
            Form::Nothing => Ok(object.is_none()),
            Form::Path if object.is_none() => Ok(self.shape.nullable),
            _ => Ok(self.distance(object).is_some()),
        }
    }

    /// Frees what a C result owns. Text and bytes own their memory only if `allocated`.
    ///
    /// # Safety
    /// As for [`Self::to_python`], and the value is not used again.
    pub unsafe fn discard(&self, at: *mut u8, allocated: bool) {
        // SAFETY: the caller's promise. Every framing of a result begins with its pointer.
        unsafe {
            match self.shape.form {
                Form::Object => drop(Owned::new(*at.cast())),
                Form::Converted(converter, _) => converter.release(at),
                Form::Text(_) | Form::Bytes(_) | Form::Path if allocated => libc::free(*at.cast()),
                _ => {}
            }
        }
    }

    /// # Safety
    /// `at` points to text or bytes with this framing.
    unsafe fn framed<'a>(&self, at: *const u8, framing: Framing) -> PyResult<Option<&'a [u8]>> {
        // SAFETY: the caller's promise.
        unsafe {
            if let Framing::Inline(size) = framing {
                return Ok(std::slice::from_raw_parts(at, size as usize).split(|&byte| byte == 0).next());
            }
            let start = *at.cast::<*const c_char>();
            if framing == Framing::Terminated {
                return Ok((!start.is_null()).then(|| CStr::from_ptr(start).to_bytes()));
            }
            match *at.cast::<TrBytes>() {
                TrBytes { size, .. } if start.is_null() => Ok((size == 0 && !self.shape.nullable).then_some(&[])),
                TrBytes { size, .. } if size > isize::MAX as usize => {
                    Err(raise!(PyExc_SystemError, "C gave text or bytes a negative size"))
                }
                TrBytes { data, size } => Ok(Some(std::slice::from_raw_parts(data, size))),
            }
        }
    }
}

fn path(encoded: &[u8]) -> PyResult<Owned> {
    let text = Owned::new(py!(PyUnicode_DecodeFSDefaultAndSize(encoded.as_ptr().cast(), encoded.len() as isize)))?;
    host::import("pathlib")?.call_method("Path", &[&text])
}
