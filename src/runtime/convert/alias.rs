//! Type aliases in annotations. `support.py` takes them apart.

use crate::host::{self, Object, Owned, PyResult, exception};
use crate::model::expression::Alternative;
use crate::model::form::Aliases;
use crate::model::mistake::Mistake;
use crate::runtime::failure::Failure;
use crate::runtime::module::{Registry, blame};

impl Registry {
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
        self.interpreter.support(function)?.call(&[&alias, &home])
    }

    /// The module's own classes go by their bare names.
    fn as_written_here(&'static self, annotation: &str) -> &'static str {
        let prefix = format!("{}.", self.name);
        let words = annotation.split_inclusive([' ', '[']);
        self.copy(
            &words
                .map(|word| word.strip_prefix(&prefix).filter(|rest| !rest.contains('.')).unwrap_or(word))
                .collect::<String>(),
        )
    }
}

impl Aliases for Registry {
    fn expand(&'static self, alternative: &Alternative) -> Result<Option<&'static str>, Mistake> {
        if self.settled(alternative.name).is_some() || alternative.short_name() == "Literal" {
            return Ok(None);
        }
        let expanded = match self.resolve(alternative.name) {
            Ok(named) => self
                .unalias("spell_alias", alternative, &named)
                .and_then(|it| Ok(Some(self.as_written_here(it.text()?)))),
            Err(raised) => raised.catch(exception!(PyExc_NameError)).map(|()| None),
        };
        let (name, remedy) = (alternative.name, "name a type, or an alias of one");
        expanded.map_err(|raised| match blame(raised, name, remedy) {
            Failure::Mistake(mistake) => mistake,
            Failure::Exception(caught) => {
                let class = caught.as_ref().map_or(host::none(), |it| it.value()).type_name();
                Mistake::new(format!("looking up `{name}` was cut short by {class}"), "import the module again")
            }
        })
    }
}
