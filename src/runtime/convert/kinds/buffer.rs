//! Contiguous items that come through the buffer protocol, with their number.

use super::distance::*;
use super::*;
use crate::abi::TrBytes;
use crate::host::View;
use crate::runtime::convert::numpy::{self, NumPy};
use std::ffi::{CStr, c_int};

pub struct Buffer {
    /// `None` for bytes of any format.
    item: Option<Scalar>,
    is_writable: bool,
    /// `None` for a `TrBytes`.
    length: Option<Scalar>,
}

pub(super) fn find(pairing @ Pairing { c, role, annotation, .. }: Pairing) -> Option<KindRef> {
    let Role::Argument(length) = role else { return None };
    let (item, length) = match (c.ctype.base, c.ctype.is_value()) {
        (Base::Bytes, true) => (None, None),
        (Base::Void | Base::Char, false) => (None, Some(length?)),
        (Base::Scalar(item), false) => (Some(item).filter(|&item| item != Scalar::U8), Some(length?)),
        _ => return None,
    };
    let is_writable = c.ctype.indirection == Indirection::Pointer;
    let has_other_items = item.is_some() && annotation.has_any(&["bytes", "bytearray", "mmap.mmap"]);
    (can_supply(pairing, is_writable) && !has_other_items).then(|| found(Buffer { item, is_writable, length }))?
}

/// Whether the annotation is of a buffer, and of one that can be written if it has to be.
pub(super) fn can_supply(Pairing { c, wanted, annotation, .. }: Pairing, is_writable: bool) -> bool {
    matches!(wanted, Wanted::Anything | Wanted::Buffer | Wanted::Bytes)
        && c.stars <= 1
        && !(is_writable && annotation.has_any(&["bytes"]))
}

/// One value that also shows its bytes, as each of NumPy's scalars does, is first of all that value.
pub fn distance_to_buffer(object: &Object) -> Option<u32> {
    api::PyObject_CheckBuffer(object).then(|| match NumPy::of(object.class()) {
        _ if object.as_bytes().is_some() => NEAR,
        Some(NumPy::Array) => NEAR,
        Some(NumPy::Bool | NumPy::Number | NumPy::NotReal) => LAST,
        None if Number(Scalar::F64).is_convertible(object.class()) && !api::PySequence_Check(object) => FAR,
        None => NEAR,
    })
}

/// Asks first for just what C needs, since an exporter may copy its memory to grant that. If it refuses, lesser views
/// show what is lacking, so that each exporter's refusal reads the same.
///
/// Gives no format for items that have none, such as NumPy's dates.
#[inline(always)]
pub(super) fn acquire<'a>(
    object: &Object,
    layout: c_int,
    is_writable: bool,
    temporaries: &'a Temporaries,
) -> Result<View<'a>, Reject> {
    if !api::PyObject_CheckBuffer(object) {
        return Err(Reject::Type);
    }
    let access = if is_writable { ffi::PyBUF_WRITABLE } else { ffi::PyBUF_SIMPLE };
    let requests = [layout | access | ffi::PyBUF_FORMAT, ffi::PyBUF_RECORDS_RO, access, ffi::PyBUF_STRIDES];
    let view = temporaries.buffer(object, &requests)?;
    if is_writable && view.raw.readonly != 0 {
        return Err(Reject::Unsuitable("must be a writable buffer".into()));
    }
    // Bytes that are really references could be overwritten, or read as addresses. Field names are between colons.
    let has_objects = match view.format.map(CStr::to_bytes) {
        Some([code]) => *code == b'O',
        Some(format) => format.split(|&byte| byte == b':').step_by(2).any(|codes| codes.contains(&b'O')),
        None => numpy::has_objects(object)?,
    };
    if has_objects { Err(Reject::Unsuitable("must be a buffer of values, not of objects".into())) } else { Ok(view) }
}

impl Buffer {
    fn takes_bytes(&self) -> bool {
        self.item.is_none() && !self.is_writable
    }
}

impl Kind for Buffer {
    fn name(&self) -> &str {
        "collections.abc.Buffer"
    }

    fn c_value(&self) -> CValue {
        let (scalar, length, is_plain_pointer) = (self.item, self.length, self.length.is_some());
        CValue { scalar, length, is_plain_pointer, extent: Extent::of::<TrBytes>(), ..CValue::OBJECT }
    }
}

impl FromPython for Buffer {
    fn distance(&self, object: &Object) -> Option<u32> {
        distance_to_buffer(object)
    }

    fn fast(&self) -> Option<Fast> {
        self.takes_bytes().then_some(Fast::OTHER)
    }

    fn direct<'a>(&self, object: &'a Object) -> Option<Argument<'a>> {
        let bytes = object.exact_bytes().filter(|_| self.takes_bytes())?;
        check_length(bytes.len(), self.length).ok().map(|()| Argument::slice(bytes))
    }

    fn convert<'a>(&self, object: &'a Object, temporaries: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        let view = acquire(object, ffi::PyBUF_C_CONTIGUOUS, self.is_writable, temporaries)?;
        let size = self.item.map_or(1, Scalar::size);
        let holds = |item: Scalar| {
            view.raw.itemsize as usize == size && view.format.is_some_and(|it| item.has_format(it.to_bytes()))
        };
        if let Some(item) = self.item.filter(|&item| !holds(item)) {
            let format = view.format.map(|it| format!("format '{:.200}'", it.to_string_lossy()));
            let given = format.as_deref().unwrap_or("items with no format");
            return Err(Reject::Unsuitable(format!("must be a buffer of {}, not of {given}", item.c_name())));
        }
        let (start, bytes) = view.contiguous().ok_or_else(|| Reject::Value("must be contiguous, in C order".into()))?;
        if start.ptr().addr() & (size - 1) != 0 {
            return Err(Reject::Value(format!("must be aligned to {size} bytes")));
        }
        let count = bytes >> size.ilog2();
        check_length(count, self.length).map(|()| Argument::items(start, count))
    }
}

impl NeverAResult for Buffer {}
impl NeverStored for Buffer {}
