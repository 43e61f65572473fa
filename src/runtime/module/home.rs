//! Where tools should look for a module: its namespace, and its C source.

use super::Registry;
use crate::host::{self, Owned, PyResult, Raised};
use std::path::Path;

impl Registry {
    /// The dict of the module that tools should take for its home. A slot-level type is usually finished before its
    /// module exists, so its registry has a dict of its own, which lacks what every module's has. So
    /// has that of a module that is gone.
    pub fn module_globals(&self) -> PyResult<Owned> {
        if self.globals.entry(&*host::string("__spec__")?)?.is_some() {
            return Ok(self.globals.dict());
        }
        let module = host::import("sys")?.attr("modules")?.call_method("get", &[&*host::string(&self.name)?])?;
        Ok(module.optional_attr("__dict__")?.unwrap_or_else(|| self.globals.dict()))
    }

    /// Anchors the path that the compiler was given, by looking in the folders around the extension.
    pub fn locate(&self, file: &str) -> String {
        let own_file = || Ok::<_, Raised>(self.module_globals()?.item(&*host::string("__file__")?)?.text()?.to_owned());
        let own_file = own_file().map_err(Raised::clear).unwrap_or_default();
        let mut candidates = Path::new(&own_file).ancestors().skip(1).map(|folder| folder.join(file));
        candidates.find(|path| path.is_file()).map_or(file.into(), |path| path.to_string_lossy().into())
    }
}
