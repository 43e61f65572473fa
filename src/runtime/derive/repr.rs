//! The derived `__repr__`.

use super::{Method, enter, method};
use crate::host::{self, Object, Owned, PyResult, ffi, no_memory, py, status};
use crate::runtime::class::{Instance, Value};
use smallvec::SmallVec;

pub(super) static METHODS: [Method; 1] =
    [method!(c"__repr__", METH_NOARGS, c"__repr__($self, /)\n--\n\nReturn repr(self).", |instance, _| repr(instance))];

pub(super) unsafe extern "C" fn slot(object: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: a slot's argument.
    unsafe { enter(object, std::ptr::null_mut(), |instance, _| repr(instance)) }
}

/// UTF-8 that may hold lone surrogates, since any object's repr may.
#[derive(Default)]
struct Text(SmallVec<[u8; 256]>);

impl Text {
    #[inline(always)]
    fn push<const N: usize>(&mut self, pieces: &[&[u8]; N]) -> PyResult<()> {
        let (mut end, more) = (self.0.len(), pieces.iter().map(|piece| piece.len()).sum());
        if more > self.0.capacity() - end {
            self.0.try_reserve(more).map_err(|_| no_memory())?;
        }
        // SAFETY: there is room for all the pieces. Copied one by one, those of a known length need no call.
        unsafe {
            for piece in pieces {
                self.0.as_mut_ptr().add(end).copy_from_nonoverlapping(piece.as_ptr(), piece.len());
                end += piece.len();
            }
            self.0.set_len(end);
        }
        Ok(())
    }

    fn push_string(&mut self, string: &Object) -> PyResult<()> {
        if let Some(ascii) = string.ready_text() {
            return self.push(&[ascii]);
        }
        let encoded =
            Owned::new(py!(PyUnicode_AsEncodedString(string.ptr(), c"utf-8".as_ptr(), c"surrogatepass".as_ptr())))?;
        self.push(&[encoded.exact_bytes().unwrap_or_default()])
    }

    fn push_repr(&mut self, value: Value) -> PyResult<()> {
        if let Value::Integer(integer) = value {
            return self.push(&[itoa::Buffer::new().format(integer).as_bytes()]);
        }
        let object = value.into_object()?;
        static IS_PLAIN: [bool; 256] = {
            let (mut table, mut byte) = ([false; 256], b' ');
            while byte <= b'~' {
                table[byte as usize] = !matches!(byte, b'\'' | b'\\');
                byte += 1;
            }
            table
        };
        let needs_no_escape = |text: &&[u8]| text.iter().all(|&byte| IS_PLAIN[usize::from(byte)]);
        match object.ready_text().filter(needs_no_escape) {
            Some(text) => self.push(&[b"'", text, b"'"]),
            None => self.push_string(&*object.repr()?),
        }
    }
}

/// Marks the object as being shown, so that a cycle back to it reads `...`.
struct Entered<'a>(&'a Object);

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        py!(Py_ReprLeave(self.0.ptr()));
    }
}

fn repr(instance: Instance) -> PyResult<Owned> {
    let object = instance.object;
    let (mut text, mut entered, mut follows) = (Text::default(), None, false);
    match instance.layout.own.filter(|own| own.native.is(object.class())) {
        Some(own) => text.push(&[own.name.as_bytes()])?,
        None => text.push_string(&*object.class().attr("__qualname__")?.str()?)?,
    }
    text.push(&[b"("])?;
    for field in instance.layout.fields.iter().filter(|field| field.is_public) {
        let value = field.read(&instance)?;
        if entered.is_none() && matches!(&value, Value::Object(value) if !value.is_atom()) {
            if status(py!(Py_ReprEnter(object.ptr())))? {
                return host::string("...");
            }
            entered = Some(Entered(object));
        }
        std::mem::replace(&mut follows, true).then(|| text.push(&[b", "])).transpose()?;
        text.push(&[field.key().as_bytes(), b"="])?;
        if entered.is_some() { host::deeper(|| text.push_repr(value)) } else { text.push_repr(value) }?;
    }
    text.push(&[b")"])?;
    Owned::new(py!(PyUnicode_DecodeUTF8(text.0.as_ptr().cast(), text.0.len() as isize, c"surrogatepass".as_ptr())))
}
