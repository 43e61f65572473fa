//! The derived `close()`, `closed` and `with`.

use super::{Method, enter, method, offer};
use crate::host::{self, Object, Owned, PyResult, Raised, exception, ffi, py};
use crate::model::flags::TR_DERIVE_CLOSE;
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
    host::deeper(|| instance.object.call_method("close", &[])).map(|_| host::none().to_owned())
}

impl Instance<'_> {
    fn is_closed(self) -> bool {
        host::locked(self.object, || self.parts().any(|part| part.is_closed()))
    }

    /// For a method that could not get at the struct. `__repr__` and `close` need none once it is closed.
    #[cold]
    pub fn answer_if_closed(self, method: &str, raised: Raised) -> PyResult<Owned> {
        let is_close = method == "close" && self.parts().any(|part| part.class.derives.has(TR_DERIVE_CLOSE));
        if !(is_close || method == "__repr__") || !self.is_closed() {
            return Err(raised);
        }
        raised.catch(exception!(PyExc_ValueError))?;
        if is_close {
            return Ok(host::none().to_owned());
        }
        host::string(&format!("<closed {:.200}>", self.object.class().attr("__qualname__")?.str()?.text()?))
    }
}

unsafe extern "C" fn closed(object: *mut ffi::PyObject, _: *mut c_void) -> *mut ffi::PyObject {
    // SAFETY: a getter's argument.
    unsafe { enter(object, std::ptr::null_mut(), |it, _| Ok(host::boolean(it.is_closed()).to_owned())) }
}
