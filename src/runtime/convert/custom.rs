//! The conversions that a module adds for C types of its own.

use super::{Leftover, Leftovers, Reject};
use crate::host::{self, Block, Object, Owned, PyResult, check_raised, exit::parking, raise};
use crate::model::extent::Extent;
use crate::runtime::abi::TrConverterDef;
use crate::runtime::keeper::Kept;

pub struct Converter {
    pub annotation: Kept<str>,
    pub extent: Extent,
    pub functions: TrConverterDef,
}

impl Converter {
    pub fn room(&self) -> PyResult<Block> {
        Block::new(self.extent.size, self.extent.alignment)
    }

    /// Gives the address of the C value, which lasts as long as what is pushed on `leftovers`.
    pub fn read(&'static self, object: &Object, leftovers: &mut Leftovers) -> Result<*mut u8, Reject> {
        let from_python = self.functions.from_python.expect("checked at registration");
        let value = self.room()?;
        let address = value.ptr();
        // SAFETY: the author's function, with room for the type that it was registered for.
        let converted = parking(|| unsafe { from_python(object.ptr(), address.cast(), self.functions.data) });
        if converted {
            leftovers.push(Leftover::Converted(Converted(self, value)));
        }
        check_raised()?;
        if converted { Ok(address) } else { Err(Reject::Type) }
    }

    /// # Safety
    /// `at` points to a value of this type.
    pub unsafe fn write(&self, at: *const u8) -> PyResult<Owned> {
        let to_python = self.functions.to_python.expect("checked at registration");
        // SAFETY: the caller's promise.
        let object = Owned::new(parking(|| unsafe { to_python(at.cast(), self.functions.data) }));
        check_raised()?;
        object.map_err(|_| {
            raise!(PyExc_SystemError, "the converter for {} returned NULL without raising", self.annotation)
        })
    }

    /// # Safety
    /// `at` points to a value of this type, which is not used again.
    pub unsafe fn release(&self, at: *mut u8) {
        let Some(release) = self.functions.release else { return };
        // SAFETY: the caller's promise.
        host::aside_unraisable(None, || parking(|| unsafe { release(at.cast(), self.functions.data) }));
    }
}

/// An argument that a converter made.
pub struct Converted(Kept<Converter>, Block);

impl Drop for Converted {
    fn drop(&mut self) {
        // SAFETY: the converter filled it.
        unsafe { self.0.release(self.1.ptr()) }
    }
}
