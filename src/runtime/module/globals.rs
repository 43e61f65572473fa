//! A registry's way to its module's dict.
//!
//! A plain instance in that dict hides its reference to its class, which leads to the registry. So a registry that
//! has plain classes holds the dict only during setup, or the module could never be freed.

use crate::host::{self, Object, Owned, PyResult, ffi, py};
use crate::runtime::keeper::Held;

pub struct Globals {
    dict: Held,
    /// `None`, or once the dict has been let go, a weak reference to the module.
    module: Held,
    /// Takes the dict's place when the module is gone, with the names that annotations may use.
    stand_in: Held,
}

impl Globals {
    pub fn new(name: &str, dict: &Object) -> PyResult<Self> {
        let stand_in = host::record(&[("__name__", &*host::string(name)?)])?;
        let [dict, module, stand_in] = [dict, host::none(), &stand_in].map(|it| Held::new(it.to_owned()));
        Ok(Self { dict, module, stand_in })
    }

    pub fn dict(&self) -> Owned {
        let mut module = std::ptr::null_mut();
        // SAFETY: it is a weak reference.
        (!self.module.is_none()).then(|| unsafe { ffi::compat::PyWeakref_GetRef(self.module.ptr(), &mut module) });
        // SAFETY: a module owns its dict.
        let own = Owned::new(module)
            .ok()
            .and_then(|it| Some(unsafe { Object::maybe(ffi::PyModule_GetDict(it.ptr())) }?.to_owned()));
        own.unwrap_or_else(|| self.dict.to_owned())
    }

    pub fn set(&self, dict: Owned) {
        self.dict.set(dict);
    }

    pub fn entry(&self, name: &Object) -> PyResult<Option<Owned>> {
        self.dict().entry(name)
    }

    /// During setup: see [`Object::add_entry`].
    pub fn add_entry(&self, name: &Object, value: &Object) -> PyResult<Option<Owned>> {
        self.dict.add_entry(name, value)
    }

    /// During setup.
    pub fn set_item(&self, name: &Object, value: &Object) -> PyResult<()> {
        self.dict.set_item(name, value)
    }

    /// Keeps a constant for after the module has gone, if it is a class or a type alias.
    pub(super) fn keep_if_type(&self, name: &Object, value: &Object) -> PyResult<()> {
        let home = (!value.is_atom()).then(|| value.class().optional_attr("__module__")).transpose()?.flatten();
        let is_alias = home.is_some_and(|home| matches!(home.ready_text(), Some(b"typing" | b"types")));
        if is_alias || value.type_has(ffi::Py_TPFLAGS_TYPE_SUBCLASS) {
            self.stand_in.set_item(name, value)?;
        }
        Ok(())
    }

    pub(super) fn let_go(&self, module: &Object) -> PyResult<()> {
        self.dict.set(self.stand_in.to_owned());
        self.module.set(Owned::new(py!(PyWeakref_NewRef(module.ptr(), std::ptr::null_mut())))?);
        Ok(())
    }

    /// The collector empties a dict itself, so whatever survives it still finds one here.
    pub(super) fn references(&self) -> [&Object; 3] {
        [&self.dict, &self.module, &self.stand_in]
    }
}
