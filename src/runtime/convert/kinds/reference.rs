//! A `const` pointer to one number, which is how C takes one that may be `None`.

use super::*;
use crate::model::{CType, Declared};

pub struct Reference(KindRef);

pub(super) fn find(pairing @ Pairing { c, role, wanted, named, .. }: Pairing) -> Option<KindRef> {
    let is_constant = c.ctype.indirection == Indirection::ConstPointer;
    let is_one = match named {
        Some(Named::Enum(_)) => c.stars == 1 && c.constant,
        Some(_) => false,
        None => is_constant && c.points_to_one_number() && wanted != Wanted::Anything,
    };
    (is_one && c.ctype.is_number() && role == Role::Argument(None)).then_some(())?;
    let c = &Declared { ctype: CType { indirection: Indirection::Value, ..c.ctype }, stars: 0, ..*c };
    found(Reference(super::find(Pairing { c, ..pairing })?))
}

impl Kind for Reference {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn c_value(&self) -> CValue {
        CValue { scalar: self.0.c_value().scalar, ..CValue::POINTER }
    }
}

impl FromPython for Reference {
    fn distance(&self, object: &Object) -> Option<u32> {
        self.0.distance(object)
    }

    fn convert<'a>(&self, object: &'a Object, temporaries: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        let value = self.0.convert(object, temporaries)?;
        let stored = Argument::written(|cell| drop(self.0.store(cell, value)));
        Ok(Argument::pointer(temporaries.keep(std::cell::UnsafeCell::new(stored.raw()))))
    }
}

impl NeverAResult for Reference {}
impl NeverStored for Reference {}
