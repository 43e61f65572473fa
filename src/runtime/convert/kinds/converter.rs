//! The conversions that a module adds for C types of its own.

use super::*;
use crate::abi::{TrConverterDef, TrValue};
use crate::host::{Block, call_author, check_raised};

pub struct Converter {
    pub annotation: &'static str,
    pub extent: Extent,
    pub functions: TrConverterDef,
}

/// With the number that the type is, if C takes it by value.
pub struct Converted(pub Shared<Converter>, Option<Number>);

pub(super) fn find(Pairing { c, role, named, .. }: Pairing) -> Option<KindRef> {
    let Some(Named::Converter(converter)) = named else { return None };
    let by_value = match (role, c.stars) {
        (Role::Argument(None), 1) | (Role::Result(_), 0) => None,
        (Role::Argument(None), 0) if c.ctype.is_value() => {
            Some(Number(c.ctype.scalar().filter(|it| it.size() == converter.extent.size)?))
        }
        _ => return None,
    };
    found(Converted(converter.clone(), by_value))
}

impl Converter {
    /// # Safety
    /// The functions are for a C type of this extent, and for as long as the module lasts.
    pub unsafe fn new(annotation: &'static str, extent: Extent, functions: TrConverterDef) -> Self {
        Self { annotation, extent, functions }
    }

    fn release(&self, value: *mut u8) {
        let Some(release) = self.functions.release else { return };
        // SAFETY: both callers have a value of its type, which is not used again.
        host::run_unraisable(None, || call_author(|| unsafe { release(value.cast(), self.functions.data) }));
    }
}

/// An argument that a converter has filled.
struct Filled(Shared<Converter>, Block);

impl Drop for Filled {
    fn drop(&mut self) {
        self.0.release(self.1.ptr());
    }
}

impl Kind for Converted {
    fn name(&self) -> &str {
        self.0.annotation
    }

    fn c_value(&self) -> CValue {
        CValue { extent: self.0.extent, ..if self.1.is_some() { CValue::of::<()>() } else { CValue::POINTER } }
    }
}

impl FromPython for Converted {
    fn distance(&self, _: &Object) -> Option<u32> {
        Some(distance::CONVERTED)
    }

    fn convert<'a>(&self, object: &'a Object, temporaries: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        let Converter { extent, functions, .. } = *self.0;
        let (from_python, room) =
            (functions.from_python.ok_or(Reject::Type)?, Block::new(extent.size, extent.alignment)?);
        let value = room.ptr();
        // SAFETY: the room is for the function's type. Once it is filled, the temporaries keep it.
        unsafe {
            let is_filled = call_author(|| from_python(object.ptr(), value.cast(), functions.data));
            is_filled.then(|| temporaries.keep(Filled(self.0.clone(), room)));
            check_raised()?;
            is_filled.then_some(()).ok_or(Reject::Type)?;
            let pointer = || Argument::from_raw(TrValue { pointer: value.cast() });
            Ok(self.1.map_or_else(pointer, |number| number.widen(Memory::new(value, extent.size))))
        }
    }
}

impl ToPython for Converted {
    fn load(&self, value: Memory) -> PyResult<Option<Value>> {
        let to_python = self.0.functions.to_python.expect("registration checked that");
        // SAFETY: the value is of the function's type, and it gives a new reference or NULL.
        let object = unsafe { Owned::from_raw(call_author(|| to_python(value.ptr().cast(), self.0.functions.data))) };
        check_raised()?;
        let silent =
            |_| raise!(PyExc_SystemError, "the converter for {} returned NULL without raising", self.0.annotation);
        Ok(Some(Value::Object(object.map_err(silent)?)))
    }

    fn release(&self, value: Memory) {
        self.0.release(value.ptr());
    }
}

impl NeverStored for Converted {}
