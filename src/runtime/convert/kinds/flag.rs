//! A C integer that Python sees as a `bool`.

use super::*;

pub struct Flag(Number);

const BOOL: Number = Number(Scalar::Bool);

pub(super) fn find(Pairing { c, wanted, .. }: Pairing) -> Option<KindRef> {
    let integer =
        c.ctype.scalar().filter(|scalar| c.ctype.is_value() && scalar.is_integer() && wanted == Wanted::Bool)?;
    found(Flag(Number(integer)))
}

impl Kind for Flag {
    fn name(&self) -> &str {
        "bool"
    }

    fn c_value(&self) -> CValue {
        self.0.c_value()
    }
}

impl FromPython for Flag {
    fn distance(&self, object: &Object) -> Option<u32> {
        BOOL.distance(object)
    }

    fn fast(&self) -> Option<Fast> {
        BOOL.fast()
    }

    fn convert<'a>(&self, object: &'a Object, _: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        BOOL.convert_any(object)
    }
}

impl ToPython for Flag {
    fn load(&self, value: Memory) -> PyResult<Option<Value>> {
        BOOL.to_value(self.0.widen(value)).map(Some)
    }

    fn release(&self, _: Memory) {}
}

impl Stored for Flag {
    fn store(&self, member: Memory, value: Argument) -> Option<Owned> {
        self.0.store(member, value)
    }

    fn save(&self, member: Memory) -> PyResult<Option<Value>> {
        if self.0.widen(member).bits() <= 1 { self.load(member) } else { self.0.load(member) }
    }

    fn restore<'a>(&self, saved: &'a Object, _: bool) -> Option<Argument<'a>> {
        number::restore_int(self.0, saved)
    }
}
