//! The derived `close()`, `closed` and `with`.

use super::{Namespace, enter, method, offer};
use crate::host::{self, GetSet, Method, Object, Owned, PyResult};
use crate::runtime::instance::{Instance, Intent, Layout, claiming};
use crate::runtime::store::Failure;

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

static CLOSED: GetSet = GetSet::new(c"closed", Some(c"Whether the object has been closed."), &(), (closed, None));

pub(super) fn fill(namespace: &mut Namespace, layout: &Layout) -> Result<(), Failure> {
    if !layout.has_destructors {
        refuse!("TR_DERIVE_CLOSE has no destructor to run", "register a __del__");
    }
    let owner = namespace.class.native_type();
    namespace.offer("closed", || CLOSED.descriptor(owner))?;
    Ok(offer(namespace, &METHODS)?)
}

fn close(instance: Instance, _: &Object) -> PyResult<Owned> {
    instance.close().map(|()| host::none().to_owned())
}

/// Goes through the attribute, since a class or a subclass may have a `close` that does more.
fn exit(instance: Instance, _: &Object) -> PyResult<Owned> {
    host::with_recursion_check(|| instance.object.call_method("close", &[])).map(|_| host::none().to_owned())
}

extern "C" fn closed(object: &Object, (): &()) -> Option<Owned> {
    enter(object, None, |it, _| Ok(host::boolean(it.is_closed()).to_owned()))
}
