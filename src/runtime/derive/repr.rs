//! The derived `__repr__`.

use super::{Method, enter, method};
use crate::host::{self, Object, Owned, PyResult, Writer, WriterRoom, ffi, py, status};
use crate::runtime::class::{Field, Glimpse, Instance};
use std::ops::ControlFlow;

pub(super) static METHODS: [Method; 1] =
    [method!(c"__repr__", METH_NOARGS, c"__repr__($self, /)\n--\n\nReturn repr(self).", |instance, _| repr(instance))];

pub(super) unsafe extern "C" fn slot(object: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: a slot's argument.
    unsafe { enter(object, std::ptr::null_mut(), |instance, _| repr(instance)) }
}

/// Writes what needs no call to show, and says whether it was that.
#[inline(always)]
fn push_plain(text: &mut Writer, value: Glimpse<1>) -> PyResult<bool> {
    static IS_ESCAPED: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], b' ');
        while byte <= b'~' {
            table[byte as usize] = matches!(byte, b'\'' | b'\\');
            byte += 1;
        }
        table
    };
    match value {
        Glimpse::Integers([integer]) => text.push([itoa::Buffer::new().format(integer).as_bytes()])?,
        Glimpse::Objects([object]) if let Some(ascii) = object.ready_text() => {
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
        py!(Py_ReprLeave(self.0.ptr()));
    }
}

fn repr(instance: Instance) -> PyResult<Owned> {
    let (object, mut room) = (instance.object, WriterRoom::uninit());
    let (mut text, mut entered, mut follows) = (Writer::new(&mut room), None, false);
    match instance.layout.own.filter(|own| own.native.is(object.class())) {
        Some(own) => text.push([own.name.as_bytes(), b"("])?,
        None => text.push_string(&*object.class().attr("__qualname__")?.str()?).and_then(|()| text.push([b"("]))?,
    }
    for field in instance.layout.fields.iter().filter(|field| field.is_public) {
        if std::mem::replace(&mut follows, true) {
            text.push([b", "])?;
        }
        if field.shadowed {
            host::rarely(text.push([field.key().as_bytes(), b"="]))?;
        } else {
            text.push([field.member.name().as_bytes(), b"="])?;
        }
        let mut room = host::Room::default();
        // SAFETY: no code runs while it is locked, and it has this layout.
        let is_shown = unsafe {
            let _held = room.lock(Some(object), None);
            field.glimpse(&instance).map_or(Ok(false), |value| push_plain(&mut text, value))?
        };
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
    field: &Field,
    instance: Instance<'a>,
    entered: &mut Option<Entered<'a>>,
) -> PyResult<ControlFlow<Owned>> {
    let value = match field.read_escaped(&instance) {
        Ok(value) => value.into_object()?,
        Err(raised) => return instance.answer_if_closed("__repr__", raised).map(ControlFlow::Break),
    };
    if entered.is_none() && !value.is_atom() {
        if status(py!(Py_ReprEnter(instance.object.ptr())))? {
            return host::string("...").map(ControlFlow::Break);
        }
        *entered = Some(Entered(instance.object));
    }
    let shown = if value.is_atom() { value.repr() } else { host::deeper(|| value.repr()) }?;
    text.push_string(&shown).map(ControlFlow::Continue)
}
