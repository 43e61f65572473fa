//! Text, bytes and paths behind a pointer, which end at a NUL or come with their size.

use super::*;
use crate::abi::{TrBytes, TrThunk, TrValue};
use std::ffi::CStr;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Bytes,
    /// The file system's.
    Path,
}

#[derive(Clone)]
pub struct Text {
    pub encoding: Encoding,
    /// Whether it is a `TrText` or a `TrBytes`.
    is_sized: bool,
    length: Option<Scalar>,
    /// Whether the caller frees a result.
    pub is_owned: bool,
    /// What frees it, in place of `free`.
    deallocator: TrThunk,
    /// Otherwise NULL with no size is empty.
    is_nullable: bool,
}

pub(super) fn find(Pairing { c, role, wanted, annotation, .. }: Pairing) -> Option<KindRef> {
    use {Indirection::*, Wanted::*};
    let length = if let Role::Argument(length) = role { length } else { None };
    let encoding = match (c.ctype.base, c.ctype.indirection, role, wanted) {
        _ if c.stars > 1 => return None,
        (Base::Text, Value, _, Anything | Str) => Encoding::Utf8,
        // An argument takes any buffer.
        (Base::Bytes, Value, Role::Result(_) | Role::Member(_), Anything | Bytes) => Encoding::Bytes,
        (Base::Scalar(Scalar::U8), Pointer | ConstPointer, Role::Result(_), Str) => Encoding::Utf8,
        (Base::Char, Value, ..) | (Base::Char, Pointer, Role::Argument(_), _) => return None,
        (Base::Char, .., Anything | Str) => Encoding::Utf8,
        (Base::Char, .., Bytes) if length.is_none() => Encoding::Bytes,
        (Base::Char, .., Path) if length.is_none() => Encoding::Path,
        _ => return None,
    };
    let (is_sized, is_owned) = (c.ctype.is_value(), role == Role::Result(true));
    found(Text { encoding, is_sized, length, is_owned, deallocator: None, is_nullable: annotation.nullable })
}

impl Text {
    pub fn freed_by(&self, deallocator: TrThunk) -> Self {
        Self { is_owned: true, deallocator, ..*self }
    }

    /// # Safety
    /// The pointer is NULL, or what the deallocator takes, which is `free` or has one parameter and a small result.
    pub unsafe fn free(pointer: *mut std::ffi::c_void, deallocator: TrThunk) {
        let (argument, mut room) = (TrValue { pointer }, Argument::NULL.raw());
        // SAFETY: it takes that pointer.
        (!pointer.is_null()).then(|| unsafe {
            let Some(thunk) = deallocator else { return libc::free(pointer) };
            host::call_author(|| thunk(std::ptr::null_mut(), &argument, (&raw mut room).cast()));
        });
    }

    fn is_terminated(&self) -> bool {
        !self.is_sized && self.length.is_none()
    }

    fn check<'a>(&self, text: &'a [u8]) -> Result<Argument<'a>, Reject> {
        if self.is_terminated() && host::has_nul(text) {
            return Err(Reject::Value("must not contain a NUL".into()));
        }
        check_length(text.len(), self.length).map(|()| Argument::slice(text))
    }

    /// For the text in an array, which has its own way to be stored.
    pub(super) const TERMINATED: Self = Self {
        encoding: Encoding::Utf8,
        is_sized: false,
        length: None,
        is_owned: false,
        deallocator: None,
        is_nullable: false,
    };

    pub(super) fn store_in_array(array: Memory, value: Argument) {
        // SAFETY: an argument of this kind is from `Argument::slice`.
        array.fill(unsafe { value.as_slice() });
    }
}

impl Kind for Text {
    fn name(&self) -> &str {
        match self.encoding {
            Encoding::Utf8 => "str",
            Encoding::Bytes => "bytes",
            Encoding::Path => "str | bytes | os.PathLike",
        }
    }

    fn c_value(&self) -> CValue {
        if self.is_sized {
            CValue { has_null: true, ..CValue::of::<TrBytes>() }
        } else {
            CValue { length: self.length, ..CValue::POINTER }
        }
    }

    fn shown(&self, is_result: bool) -> Option<&str> {
        (self.encoding == Encoding::Path).then(|| if is_result { "pathlib.Path" } else { self.name() })
    }
}

impl FromPython for Text {
    fn distance(&self, object: &Object) -> Option<u32> {
        match self.encoding {
            Encoding::Utf8 => distance::to_class(builtin!(PyUnicode_Type), object),
            Encoding::Bytes => distance::to_class(builtin!(PyBytes_Type), object),
            Encoding::Path => (!object.is_none()).then_some(distance::CONVERTED),
        }
    }

    fn fast(&self) -> Option<Fast> {
        let takes_any_length = check_length(isize::MAX as usize, self.length).is_ok();
        match self.encoding {
            Encoding::Utf8 if takes_any_length => Some(Fast::text(self.is_terminated())),
            Encoding::Path => None,
            _ => Some(Fast::OTHER),
        }
    }

    fn direct<'a>(&self, object: &'a Object) -> Option<Argument<'a>> {
        let text = match self.encoding {
            Encoding::Utf8 => object.cached_text(),
            Encoding::Bytes => object.exact_bytes(),
            Encoding::Path => None,
        };
        self.check(text?).ok()
    }

    fn convert<'a>(&self, object: &'a Object, temporaries: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        let is_text = |it: &Object| it.type_has(ffi::Py_TPFLAGS_UNICODE_SUBCLASS);
        let has_protocol = || object.class().optional_attr("__fspath__").map(|found| found.is_some());
        let bytes = match self.encoding {
            Encoding::Utf8 if is_text(object) => Some(object.text()?.as_bytes()),
            Encoding::Bytes => object.as_bytes(),
            Encoding::Path if is_text(object) || object.as_bytes().is_some() || has_protocol()? => {
                let path = host::with_recursion_check(|| api::PyOS_FSPath(object))?;
                let encoded = if is_text(&path) { api::PyUnicode_EncodeFSDefault(&path)? } else { path };
                temporaries.keep_object(encoded)?.as_bytes()
            }
            _ => None,
        };
        self.check(bytes.ok_or(Reject::Type)?)
    }
}

impl ToPython for Text {
    fn load(&self, value: Memory) -> PyResult<Option<Value>> {
        // SAFETY: a value of this kind starts with NULL, or with a pointer to as much as its NUL or its size says.
        let bytes = unsafe {
            let start = *value.ptr().cast::<*const u8>();
            match self.is_sized.then(|| (*value.ptr().cast::<TrBytes>()).size) {
                Some(0) if start.is_null() && !self.is_nullable => &[],
                _ if start.is_null() => return Ok(None),
                None if self.encoding == Encoding::Path => {
                    let text = api::PyUnicode_DecodeFSDefault(CStr::from_ptr(start.cast()))?;
                    return Ok(Some(Value::Object(host::import("pathlib")?.call_method("Path", &[&text])?)));
                }
                None => CStr::from_ptr(start.cast()).to_bytes(),
                Some(size) if size <= isize::MAX as usize => std::slice::from_raw_parts(start, size),
                Some(_) => return Err(raise!(PyExc_SystemError, "C gave text or bytes a negative size")),
            }
        };
        Ok(Some(Value::Object(if self.encoding == Encoding::Utf8 { host::decode(bytes) } else { host::bytes(bytes) }?)))
    }

    fn release(&self, value: Memory) {
        // SAFETY: an owned result starts with NULL, or with a pointer that is its deallocator's to free.
        self.is_owned.then(|| unsafe { Self::free(*value.ptr().cast(), self.deallocator) });
    }
}

/// Only C can own what such a member points to.
impl NeverStored for Text {}
