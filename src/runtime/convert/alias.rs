//! Type aliases in annotations. `support.py` takes them apart.

use super::Scope;
use crate::host::{Object, Owned, PyResult, exception};
use crate::model::Alternative;
use crate::runtime::store::{Failure, blame};

impl Scope {
    /// Calls a function of `support.py` on what an alternative names, and on the namespace of any strings in that.
    pub(super) fn unalias(&self, function: &str, alternative: &Alternative, named: &Object) -> PyResult<Owned> {
        let Alternative { name, subscript } = alternative;
        // Other subscripts decide nothing, and are evaluated only when a tool asks for them.
        let is_generic = named.optional_attr("__parameters__")?.map_or(Ok(false), |it| it.is_true())?;
        let alias = match is_generic && !subscript.is_empty() {
            true => self.evaluate(&format!("{name}[{subscript}\n]"))?,
            false => named.to_owned(),
        };
        let home = match name.rsplit_once('.') {
            Some((outer, _)) => self.resolve_container(outer)?.attr("__dict__")?,
            None => self.globals.dict(),
        };
        self.store.interpreter.support(function)?.call(&[&alias, &home])
    }

    /// The module's own classes go by their bare names.
    fn as_written_here(&self, annotation: &str) -> &'static str {
        let prefix = format!("{}.", self.store.name);
        let bare = annotation
            .split_inclusive([' ', '['])
            .map(|word| word.strip_prefix(&prefix).filter(|rest| !rest.contains('.')).unwrap_or(word));
        self.store.text(&bare.collect::<String>())
    }

    /// The annotation that an alternative stands for, with no alias in it. `None` if it has no other spelling.
    pub(super) fn expand(&self, alternative: &Alternative) -> Result<Option<&'static str>, Failure> {
        if self.settled(alternative.name).is_some() || alternative.short_name() == "Literal" {
            return Ok(None);
        }
        let spell =
            |named| self.unalias("spell_alias", alternative, named).and_then(|it| Ok(self.as_written_here(it.text()?)));
        let expanded = match &self.resolve(alternative.name) {
            Ok(named) => spell(named).map(Some),
            Err(raised) => raised.catch(exception!(PyExc_NameError)).map(|()| None),
        };
        expanded.map_err(|raised| blame(raised, alternative.name, "name a type, or an alias of one"))
    }
}
