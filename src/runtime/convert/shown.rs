//! A conversion's type as people and tools see it: as text, and as an annotation.

use super::{Annotation, Conversion, accept::Accept};
use crate::host::{self, Object, Owned, PyResult, api};
use crate::model::unquoted;

impl Conversion {
    /// The class that it is known to be without looking up a name.
    fn known_class(&self) -> Option<&Object> {
        match (self.kind.storage(), self.annotation, &self.accepts[..]) {
            (Some(storage), ..) => Some(storage.public()),
            (_, None, [Accept::Type(owner)]) => Some(owner),
            _ => None,
        }
    }

    /// For messages.
    pub fn expected(&self) -> String {
        if let (Some(written), None) = (self.annotation, self.kind.shown(false)) {
            return unquoted(written).split_whitespace().collect::<Vec<_>>().join(" ");
        }
        let name_of = |class: &Object| PyResult::Ok(format!("{:.200}", class.attr("__name__")?.text()?));
        let named =
            self.known_class().and_then(|it| host::with_error_saved(|| name_of(it).map_err(host::Raised::clear).ok()));
        let name = named
            .unwrap_or_else(|| self.kind.name().strip_prefix("collections.abc.").unwrap_or(self.kind.name()).into());
        if self.nullable { name + " | None" } else { name }
    }

    /// The annotation, with real classes.
    pub fn annotation(&self, is_result: bool) -> PyResult<Owned> {
        let text = match (self.kind.shown(is_result), self.annotation) {
            (Some(shown), _) => shown,
            // Only the whole expression keeps its metadata.
            (_, Some(written)) if written.contains("Annotated") => return self.scope.evaluate(unquoted(written)),
            (_, written) => written.unwrap_or(self.kind.name()),
        };
        if let (None, false, Some(class)) = (self.known_class(), self.nullable, self.scope.settled(text)) {
            return Ok(class);
        }
        let annotation = Annotation::parse(Some(text)).unwrap_or_default();
        let each =
            annotation.alternatives.iter().map(|alternative| match (self.known_class(), alternative.subscript) {
                (Some(class), _) => Ok(class.to_owned()),
                (None, "") => self.scope.resolve(alternative.name),
                (None, subscript) => self.scope.evaluate(&format!("{}[{subscript}\n]", alternative.name)),
            });
        // What is written has its own `None`, if only inside an alias.
        let is_whole = self.annotation == Some(text) && self.known_class().is_none();
        let none = (self.nullable && !is_whole || annotation.nullable).then(|| Ok(host::none().to_owned()));
        let union = each.chain(none).reduce(|left, right| api::PyNumber_Or(&*left?, &*right?));
        union.unwrap_or_else(|| Ok(host::none().to_owned()))
    }
}
