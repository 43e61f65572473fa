//! A conversion's type as people and tools see it: as text, and as an annotation.

use super::{Accept, Conversion};
use crate::host::{self, Object, Owned, PyResult, py};
use crate::model::expression::unquoted;
use crate::model::form::{Annotation, Form};
use crate::model::kind::Scalar;

impl Conversion {
    /// What is admitted apart from `None`, in words that the module's namespace resolves.
    fn inferred(&self) -> &str {
        match self.shape.form {
            Form::Nothing => "None",
            Form::Number(Scalar::F32 | Scalar::F64) => "float",
            Form::Number(Scalar::Bool) | Form::Flag(_) => "bool",
            Form::Number(_) => "int",
            Form::Enum(known, _) => known.name,
            Form::Text(_) => "str",
            Form::Bytes(_) => "bytes",
            Form::Path => "str | bytes | os.PathLike",
            Form::Buffer { .. } | Form::View { .. } => "collections.abc.Buffer",
            Form::Object => "object",
            Form::Instance(class) => class.name,
            Form::Converted(converter, _) => converter.annotation,
        }
    }

    /// The class that it is known to be without looking up a name.
    fn known_class(&self) -> Option<&Object> {
        match (self.shape.form, self.shape.annotation, self.accepts) {
            (Form::Instance(class), ..) => Some(class.public),
            (Form::Object, None, [Accept::Type(owner)]) => Some(owner),
            _ => None,
        }
    }

    /// For messages.
    pub fn expected(&self) -> String {
        let named = || {
            self.known_class()?
                .attr("__name__")
                .and_then(|name| Ok(format!("{:.200}", name.text()?)))
                .map_err(host::Raised::clear)
                .ok()
        };
        match (self.shape.form, self.shape.annotation) {
            (Form::Path, _) | (_, None) => {
                let name = self.known_class().and_then(|_| host::aside(named)).unwrap_or_else(|| {
                    self.inferred().strip_prefix("collections.abc.").unwrap_or(self.inferred()).into()
                });
                if self.shape.nullable { name + " | None" } else { name }
            }
            (_, Some(written)) => unquoted(written).split_whitespace().collect::<Vec<_>>().join(" "),
        }
    }

    /// The annotation, with real classes. A path is `pathlib.Path` on its way out.
    pub fn annotation(&self, is_output: bool) -> PyResult<Owned> {
        let text = match (self.shape.form, self.shape.annotation) {
            (Form::Path, _) if is_output => "pathlib.Path",
            (Form::Path, _) | (_, None) => self.inferred(),
            // Only the whole expression keeps its metadata.
            (_, Some(written)) if written.contains("Annotated") => return self.registry.evaluate(unquoted(written)),
            (_, Some(written)) => written,
        };
        if let (None, false, Some(class)) = (self.known_class(), self.shape.nullable, self.registry.settled(text)) {
            return Ok(class.to_owned());
        }
        let annotation = Annotation::parse(Some(text)).unwrap_or_default();
        let each =
            annotation.alternatives.iter().map(|alternative| match (self.known_class(), alternative.subscript) {
                (Some(class), _) => Ok(class.to_owned()),
                (None, "") => self.registry.resolve(alternative.name),
                (None, subscript) => self.registry.evaluate(&format!("{}[{subscript}\n]", alternative.name)),
            });
        // What is written has its own `None`, if only inside an alias.
        let is_whole = self.shape.annotation == Some(text) && self.known_class().is_none();
        let none = (self.shape.nullable && !is_whole || annotation.nullable).then(|| Ok(host::none().to_owned()));
        let union = each.chain(none).reduce(|left, right| {
            let (left, right) = (left?, right?);
            Owned::new(py!(PyNumber_Or(left.ptr(), right.ptr())))
        });
        union.unwrap_or_else(|| Ok(host::none().to_owned()))
    }
}
