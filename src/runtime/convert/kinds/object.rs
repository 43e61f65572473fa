//! `TrObject *`. As a result it is a new reference.

use super::*;
use crate::host::ObjectCell;

pub struct AnyObject;

pub(super) fn find(Pairing { c, .. }: Pairing) -> Option<KindRef> {
    (c.ctype.base == Base::Object && c.ctype.is_value()).then(|| found(AnyObject))?
}

impl AnyObject {
    #[inline(always)]
    pub fn cell<'a>(value: Memory<'a>) -> &'a ObjectCell {
        // SAFETY: a value of this kind is NULL or a counted reference.
        unsafe { ObjectCell::at(value.ptr()) }
    }
}

impl Kind for AnyObject {
    fn name(&self) -> &str {
        "object"
    }

    fn c_value(&self) -> CValue {
        CValue::OBJECT
    }
}

impl FromPython for AnyObject {
    fn distance(&self, _: &Object) -> Option<u32> {
        Some(distance::FAR)
    }

    fn fast(&self) -> Option<Fast> {
        Some(Fast::pointer(builtin!(PyBaseObject_Type), 0))
    }

    fn direct<'a>(&self, object: &'a Object) -> Option<Argument<'a>> {
        Some(Argument::object(object))
    }

    fn convert<'a>(&self, object: &'a Object, _: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        Ok(Argument::object(object))
    }
}

impl ToPython for AnyObject {
    #[inline(always)]
    fn load(&self, value: Memory) -> PyResult<Option<Value>> {
        Ok(Self::cell(value).get().map(Value::Object))
    }

    fn release(&self, value: Memory) {
        Self::cell(value).replace(None);
    }
}

impl Stored for AnyObject {
    #[inline(always)]
    fn store(&self, member: Memory, value: Argument) -> Option<Owned> {
        // SAFETY: an argument of this kind is from `Argument::object`.
        Self::cell(member).replace(unsafe { value.owner() }.map(Object::to_owned))
    }
}
