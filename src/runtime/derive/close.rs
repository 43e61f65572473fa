//! The derived `close()`, `closed` and `with`.

use super::{Method, enter, method, offer};
use crate::host::{self, Object, Owned, PyResult, ffi, py};
use crate::refuse;
use crate::runtime::class::{Instance, Intent, Layout, Namespace, claiming};
use crate::runtime::failure::Failure;
use std::ffi::c_void;

static METHODS: [Method; 3] = [
    method!(
        c"close",
        METH_NOARGS,
        c"close($self, /)\n--\n\nRelease what the object holds. Closing again does nothing.",
        close
    ),
    method!(c"__exit__", METH_VARARGS, c"__exit__($self, /, *args)\n--\n\nCall close().", exit),
    method!(c"__enter__", METH_NOARGS, c"__enter__($self, /)\n--\n\nReturn the object.", |it, _| {
        claiming(it.parts(), Intent::Use, || Ok(it.object.to_owned()))
    }),
];

static mut CLOSED: ffi::PyGetSetDef = ffi::PyGetSetDef {
    name: c"closed".as_ptr(),
    get: Some(closed),
    doc: c"Whether the object has been closed.".as_ptr(),
    ..host::END_OF_GETTERS
};

pub(super) fn fill(namespace: &mut Namespace, layout: &Layout) -> Result<(), Failure> {
    if !layout.has_destructors {
        refuse!("TR_DERIVE_CLOSE has no destructor to run", "register a __del__");
    }
    let owner = namespace.class.native.ptr().cast();
    namespace.offer("closed", || Owned::new(py!(PyDescr_NewGetSet(owner, &raw mut CLOSED))))?;
    Ok(offer(namespace, &METHODS)?)
}

fn close(instance: Instance, _: &Object) -> PyResult<Owned> {
    instance.close().map(|()| host::none().to_owned())
}

/// Goes through the attribute, since a class or a subclass may have a `close` that does more.
fn exit(instance: Instance, _: &Object) -> PyResult<Owned> {
    if !instance.is_closed() {
        host::deeper(|| instance.object.call_method("close", &[]))?;
    }
    Ok(host::none().to_owned())
}

#[cold]
pub(super) fn closed_repr(object: &Object) -> PyResult<Owned> {
    host::string(&format!("<closed {:.200}>", object.class().attr("__qualname__")?.str()?.text()?))
}

impl Instance<'_> {
    pub(super) fn is_closed(self) -> bool {
        host::locked(self.object, || self.parts().any(|part| part.is_closed()))
    }
}

unsafe extern "C" fn closed(object: *mut ffi::PyObject, _: *mut c_void) -> *mut ffi::PyObject {
    // SAFETY: a getter's argument.
    unsafe { enter(object, std::ptr::null_mut(), |it, _| Ok(host::boolean(it.is_closed()).to_owned())) }
}
