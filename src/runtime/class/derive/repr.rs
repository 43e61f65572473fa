//! The derived `__repr__`.

use super::super::field::FieldOf;
use super::{enter, method};
use crate::host::{self, Method, Object, Owned, PyResult, Writer, WriterRoom, api};
use crate::runtime::{convert::Value, instance::Instance};
use std::ops::ControlFlow;

pub(super) static METHODS: [Method; 1] =
    [method!(c"__repr__", METH_NOARGS, c"__repr__($self, /)\n--\n\nReturn repr(self).", |instance, _| repr(instance))];

pub(super) extern "C" fn slot(object: &Object) -> Option<Owned> {
    enter(object, None, |instance, _| repr(instance))
}

/// Writes what needs no call to show, and says whether it was that.
#[inline(always)]
fn push_plain(text: &mut Writer, value: Value) -> PyResult<bool> {
    static IS_ESCAPED: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], b' ');
        while byte <= b'~' {
            table[byte as usize] = matches!(byte, b'\'' | b'\\');
            byte += 1;
        }
        table
    };
    match &value {
        Value::Int(integer) => text.push([itoa::Buffer::new().format(*integer).as_bytes()])?,
        Value::Object(object) if let Some(ascii) = object.ready_text() => {
            if ascii.iter().any(|&byte| IS_ESCAPED[usize::from(byte)]) {
                return Ok(false);
            }
            text.push([b"'", ascii, b"'"])?;
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Marks the object as being shown, so that a cycle back to it reads `...`.
struct Entered<'a>(&'a Object);

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        api::Py_ReprLeave(self.0);
    }
}

fn repr(instance: Instance) -> PyResult<Owned> {
    let (object, mut room) = (instance.object, WriterRoom::uninit());
    let (mut text, mut entered, mut follows) = (Writer::new(&mut room), None, false);
    match instance.layout.own().filter(|own| own.native.is(object.class())) {
        Some(own) => text.push([own.name.as_bytes(), b"("])?,
        None => text.push_string(&*object.class().attr("__qualname__")?.str()?).and_then(|()| text.push([b"("]))?,
    }
    for field in instance.fields().filter(|field| field.is_public) {
        if std::mem::replace(&mut follows, true) {
            text.push([b", "])?;
        }
        if field.is_shadowed {
            host::rarely(text.push([field.key().as_bytes(), b"="]))?;
        } else {
            text.push([field.member.name().as_bytes(), b"="])?;
        }
        let is_shown = field.read_inline().map_or(Ok(false), |value| push_plain(&mut text, value))?;
        if !is_shown && let ControlFlow::Break(whole) = push_any(&mut text, field, instance, &mut entered)? {
            return Ok(whole);
        }
    }
    text.push([b")"])?;
    text.finish()
}

/// Breaks with the whole text if the instance is closed, or is being shown already.
#[inline(never)]
fn push_any<'a>(
    text: &mut Writer,
    field: FieldOf,
    instance: Instance<'a>,
    entered: &mut Option<Entered<'a>>,
) -> PyResult<ControlFlow<Owned>> {
    let value = match field.read_escaped() {
        Ok(value) => value.into_object()?,
        Err(raised) => return instance.answer_if_closed("__repr__", raised).map(ControlFlow::Break),
    };
    if entered.is_none() && !value.is_atom() {
        if api::Py_ReprEnter(instance.object)? {
            return host::string("...").map(ControlFlow::Break);
        }
        *entered = Some(Entered(instance.object));
    }
    let shown = if value.is_atom() { value.repr() } else { host::with_recursion_check(|| value.repr()) }?;
    text.push_string(&shown).map(ControlFlow::Continue)
}
