//! The struct of a registered class: taken by pointer, and returned by value or by pointer.
//!
//! As a result it needs its call, which makes the instance before C runs or knows the object around a pointer.

use super::*;
use crate::runtime::instance::Storage;

/// A pointer into an instance.
pub struct StructPointer(pub Shared<Storage>);

/// A result that becomes a new instance.
pub struct Struct(StructPointer);

pub(super) fn find(Pairing { c, role, named, .. }: Pairing) -> Option<KindRef> {
    let Some(Named::Class(storage)) = named else { return None };
    match (role, c.stars) {
        _ if storage.handles.is_some() => None,
        (Role::Argument(None) | Role::Result(_), 1) => found(StructPointer(storage.clone())),
        (Role::Result(_), 0) => found(Struct(StructPointer(storage.clone()))),
        _ => None,
    }
}

impl Kind for StructPointer {
    fn name(&self) -> &str {
        self.0.name
    }

    fn c_value(&self) -> CValue {
        CValue::POINTER
    }

    fn storage(&self) -> Option<&Shared<Storage>> {
        Some(&self.0)
    }
}

impl FromPython for StructPointer {
    fn distance(&self, object: &Object) -> Option<u32> {
        distance::to_class(self.0.public(), object)
    }

    fn fast(&self) -> Option<Fast> {
        Some(self.0.fixed_offsets().map_or(Fast::part(&self.0), |at| Fast::pointer(&self.0.native, at.data)))
    }

    fn direct<'a>(&self, object: &'a Object) -> Option<Argument<'a>> {
        self.0.part_of(object).map(|part| Argument::within(object, part.data()))
    }

    fn convert<'a>(&self, object: &'a Object, _: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        self.direct(object).ok_or(Reject::Type)
    }
}

impl ToPython for StructPointer {
    /// The call has dealt with any pointer but NULL.
    fn load(&self, _: Memory) -> PyResult<Option<Value>> {
        Ok(None)
    }

    fn release(&self, _: Memory) {}
}

impl NeverStored for StructPointer {}

impl Kind for Struct {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn c_value(&self) -> CValue {
        CValue { extent: self.0.0.extent, ..CValue::of::<()>() }
    }

    fn storage(&self) -> Option<&Shared<Storage>> {
        self.0.storage()
    }
}

impl FromPython for Struct {
    fn distance(&self, object: &Object) -> Option<u32> {
        self.0.distance(object)
    }

    fn convert<'a>(&self, _: &'a Object, _: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        Err(Reject::Type)
    }
}

/// Its call moves it into the instance.
impl NeverAResult for Struct {}
impl NeverStored for Struct {}
