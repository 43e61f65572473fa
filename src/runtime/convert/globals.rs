//! A registry's way to its module's dict.
//!
//! A plain instance in that dict hides its reference to its class, which leads to the registry. So a registry that
//! has plain classes holds the dict only during setup, or the module could never be freed.

use super::Scope;
use crate::host::{self, Object, ObjectCell, Owned, PyResult, Raised, Visitor, api, ffi};

pub struct Globals {
    dict: ObjectCell,
    /// Once the dict has been let go, a weak reference to the module.
    module: ObjectCell,
    /// Takes the dict's place when the module is gone, with the names that annotations may use.
    stand_in: Owned,
}

impl Globals {
    pub(super) fn new(name: &str, dict: &Object) -> PyResult<Self> {
        let stand_in = host::record(&[("__name__", &*host::string(name)?)])?;
        Ok(Self { dict: ObjectCell::new(dict.to_owned()), module: ObjectCell::default(), stand_in })
    }

    pub fn dict(&self) -> Owned {
        let own = self.module.get().and_then(|module| host::dict_behind(&module));
        own.or_else(|| self.dict.get()).unwrap_or_else(|| self.stand_in.clone())
    }

    pub fn set(&self, dict: Owned) {
        self.dict.replace(Some(dict));
    }

    /// Keeps a constant for after the module has gone, if it is a class or a type alias.
    pub fn keep_if_type(&self, name: &Object, value: &Object) -> PyResult<()> {
        let home = (!value.is_atom()).then(|| value.class().optional_attr("__module__")).transpose()?.flatten();
        let is_alias = home.is_some_and(|home| matches!(home.ready_text(), Some(b"typing" | b"types")));
        if is_alias || value.type_has(ffi::Py_TPFLAGS_TYPE_SUBCLASS) {
            self.stand_in.set_item(name, value)?;
        }
        Ok(())
    }

    pub fn let_go(&self, module: &Object) -> PyResult<()> {
        self.dict.replace(None);
        self.module.replace(Some(api::PyWeakref_NewRef(module, None)?));
        Ok(())
    }

    /// The collector empties a dict itself, so these are never cleared.
    pub fn traverse(&self, visitor: &Visitor) {
        [&self.dict, &self.module].into_iter().for_each(|cell| visitor.visit_cell(cell));
        visitor.visit(&self.stand_in);
    }
}

impl Scope {
    /// The dict of the module that tools should take for its home. A slot-level type is usually finished before its
    /// module exists, so it has a dict of its own, which lacks what every module's has. So has a module that is gone.
    pub fn module_globals(&self) -> PyResult<Owned> {
        if self.globals.dict().entry(&*host::string("__spec__")?)?.is_some() {
            return Ok(self.globals.dict());
        }
        let module = host::import("sys")?.attr("modules")?.call_method("get", &[&*host::string(&self.store.name)?])?;
        Ok(module.optional_attr("__dict__")?.unwrap_or_else(|| self.globals.dict()))
    }

    /// Anchors the path that the compiler was given, by looking in the folders around the extension.
    pub fn locate(&self, file: &str) -> String {
        let own_file = || Ok::<_, Raised>(self.module_globals()?.item(&*host::string("__file__")?)?.text()?.to_owned());
        let own_file = own_file().map_err(Raised::clear).unwrap_or_default();
        let mut candidates = std::path::Path::new(&own_file).ancestors().skip(1).map(|folder| folder.join(file));
        candidates.find(|path| path.is_file()).map_or(file.into(), |path| path.to_string_lossy().into())
    }
}
