//! `void`, which Python sees as `None`.

use super::*;

pub struct Nothing;

pub(super) fn find(Pairing { c, role, wanted, .. }: Pairing) -> Option<KindRef> {
    let is_void = c.ctype.base == Base::Void && c.ctype.is_value() && matches!(role, Role::Result(_));
    (is_void && matches!(wanted, Wanted::Anything | Wanted::Nothing)).then(|| found(Nothing))?
}

impl Kind for Nothing {
    fn name(&self) -> &str {
        "None"
    }

    fn c_value(&self) -> CValue {
        CValue { has_null: true, ..CValue::of::<()>() }
    }
}

impl ToPython for Nothing {
    fn load(&self, _: Memory) -> PyResult<Option<Value>> {
        Ok(Some(Value::Object(host::none().to_owned())))
    }

    fn release(&self, _: Memory) {}
}

impl NeverAnArgument for Nothing {}
impl NeverStored for Nothing {}
