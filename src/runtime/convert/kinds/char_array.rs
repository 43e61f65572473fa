//! An array of `char` in a struct: text that ends at a NUL, or at the array's end.

use super::*;

pub struct CharArray(usize);

pub(super) fn find(Pairing { c, role, wanted, .. }: Pairing) -> Option<KindRef> {
    match (c.ctype.base, role, wanted) {
        (Base::CharArray, Role::Member(size), Wanted::Anything | Wanted::Str) if c.ctype.is_value() => {
            found(CharArray(size.max(1)))
        }
        _ => None,
    }
}

fn without_final_zeros(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

impl Kind for CharArray {
    fn name(&self) -> &str {
        "str"
    }

    fn c_value(&self) -> CValue {
        CValue { extent: Extent { size: self.0, alignment: 1 }, ..CValue::of::<()>() }
    }
}

impl FromPython for CharArray {
    fn distance(&self, object: &Object) -> Option<u32> {
        Text::TERMINATED.distance(object)
    }

    fn convert<'a>(&self, object: &'a Object, temporaries: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        let text = Text::TERMINATED.convert(object, temporaries)?;
        if object.text()?.len() >= self.0 {
            return Err(Reject::Value(format!("must be at most {} bytes long in UTF-8", self.0 - 1)));
        }
        Ok(text)
    }
}

impl ToPython for CharArray {
    fn load(&self, value: Memory) -> PyResult<Option<Value>> {
        let text = value.inspect(|array| host::decode(array.split(|&byte| byte == 0).next().unwrap_or_default()));
        Ok(Some(Value::Object(text?)))
    }

    fn release(&self, _: Memory) {}
}

impl Stored for CharArray {
    fn store(&self, member: Memory, value: Argument) -> Option<Owned> {
        Text::store_in_array(member, value);
        None
    }

    /// Text if that tells every byte, and otherwise the whole array as `bytes`.
    fn save(&self, member: Memory) -> PyResult<Option<Value>> {
        let saved = member.inspect(|array| match str::from_utf8(without_final_zeros(array)) {
            Ok(text) if text.len() < array.len() && !text.contains('\0') => host::string(text),
            _ => host::bytes(array),
        });
        Ok(Some(Value::Object(saved?)))
    }

    fn restore<'a>(&self, saved: &'a Object, is_public: bool) -> Option<Argument<'a>> {
        // Release 0.1.0 wrote a full array as text. In a public member, such text is one that has outgrown it.
        let text = || (!is_public).then(|| saved.text().map_err(host::Raised::clear).ok()).flatten();
        let bytes = saved.exact_bytes().or_else(|| text().map(str::as_bytes))?;
        // Only an array that had no NUL at this same size is left without one.
        let used = without_final_zeros(bytes);
        (bytes.len() == self.0 || used.len() < self.0).then(|| Argument::slice(used))
    }
}
