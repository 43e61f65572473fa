//! A library's pointer, behind a handle class.
//!
//! Both ways it needs its call. That reads an argument's pointer once it has claimed the object, and puts an object in
//! place of a result's pointer as the function's facts say.

use super::*;
use crate::runtime::instance::Storage;

pub struct HandlePointer(StructPointer);

/// A result or an output for which its call makes an object: a handle, or a copy of a struct.
pub struct Made(pub Shared<Storage>);

pub(super) fn find(Pairing { c, role, named, .. }: Pairing) -> Option<KindRef> {
    let Some(Named::Class(storage)) = named else { return None };
    match (role, storage.handles.as_ref()?.stars == c.stars) {
        (Role::Argument(None), true) => found(HandlePointer::new(storage)),
        (Role::Result(_), true) => found(Made(storage.clone())),
        _ => None,
    }
}

impl HandlePointer {
    pub fn new(storage: &Shared<Storage>) -> Self {
        Self(StructPointer(storage.clone()))
    }
}

impl Kind for HandlePointer {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn c_value(&self) -> CValue {
        CValue { is_plain_pointer: false, ..CValue::POINTER }
    }

    fn storage(&self) -> Option<&Shared<Storage>> {
        self.0.storage()
    }
}

impl FromPython for HandlePointer {
    fn distance(&self, object: &Object) -> Option<u32> {
        self.0.distance(object)
    }

    fn fast(&self) -> Option<Fast> {
        self.0.fast()
    }

    fn direct<'a>(&self, object: &'a Object) -> Option<Argument<'a>> {
        self.0.direct(object)
    }

    fn convert<'a>(&self, object: &'a Object, temporaries: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        self.0.convert(object, temporaries)
    }
}

impl NeverAResult for HandlePointer {}
impl NeverStored for HandlePointer {}

impl Kind for Made {
    fn name(&self) -> &str {
        self.0.name
    }

    fn c_value(&self) -> CValue {
        CValue { is_plain_pointer: false, ..CValue::POINTER }
    }
}

impl ToPython for Made {
    fn load(&self, value: Memory) -> PyResult<Option<Value>> {
        AnyObject.load(value)
    }

    fn release(&self, value: Memory) {
        AnyObject.release(value);
    }
}

impl NeverAnArgument for Made {}
impl NeverStored for Made {}
