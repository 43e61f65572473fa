//! A function's parameters, annotations and position, as tools are shown them.

use super::Function;
use crate::host::{self, Owned, PyResult, exception};
use crate::model::{Parameter, Passing, Signature, expression::unquoted};
use crate::runtime::call::{Body, Implementation, Owner, Purpose, Source};
use crate::runtime::convert::kinds::Nothing;
use crate::runtime::store::{Failure, identifier};

pub struct Shown {
    pub name: Owned,
    pub passing: Passing,
    pub default: Option<Owned>,
}

enum Outline<'a> {
    /// One signature, checked against its C function.
    Checked(&'a Body),
    /// Overloads have none, and show as `(*args, **kwargs)`. This is the first of them.
    Several(&'a Body),
    /// The author's word for what a builtin takes.
    Written(Box<Signature<'static>>),
}

impl Function {
    fn outline(&self) -> Result<Outline<'_>, Failure> {
        Ok(match self.source().implementation {
            Implementation::Builtin(_) => Outline::Written(Signature::parse(self.source().signature)?.into()),
            _ if self.is_overloaded() => Outline::Several(self.first.body()?),
            _ => Outline::Checked(self.first.body()?),
        })
    }

    pub(super) fn parameters(&self) -> PyResult<Vec<Shown>> {
        let plain = |name: &str, passing| Ok(Shown { name: identifier(name)?, passing, default: None });
        match self.outline()? {
            Outline::Checked(body) => Ok(Vec::from_iter(body.parameters.list.iter().map(|param| Shown {
                name: param.name.clone(),
                passing: param.written.passing,
                default: param.default.as_ref().map(|default| default.to_owned()),
            }))),
            Outline::Several(body) => {
                let receiver = receiver_of(body).map(|name| plain(name, Passing::PositionalOnly));
                let extras = [plain("args", Passing::ExtraPositional), plain("kwargs", Passing::ExtraKeywords)];
                receiver.into_iter().chain(extras).collect()
            }
            Outline::Written(signature) => {
                let shown = |written: &Parameter| {
                    let default = written.default.map(|text| self.meaning(text, || Ok(host::ellipsis().to_owned())));
                    Ok(Shown { default: default.transpose()?, ..plain(written.name, written.passing)? })
                };
                signature.parameters.iter().flatten().map(shown).collect()
            }
        }
    }

    pub(super) fn annotations(&self) -> PyResult<Owned> {
        let annotations = host::dict()?;
        match self.outline()? {
            Outline::Checked(body) => {
                for param in &body.parameters.list[body.source.has_receiver().into()..] {
                    if !param.written.passing.is_extra() || param.written.annotation.is_some() {
                        annotations.set_item(&param.name, &*param.conversion.annotation(false)?)?;
                    }
                }
                let returns = match (self.source().purpose, &self.source().owner) {
                    (Purpose::InPlace, Owner::Class(class)) if body.results.main.is::<Nothing>() => {
                        class.public().to_owned()
                    }
                    _ => body.results.annotation()?,
                };
                annotations.set_item(&*host::intern("return")?, &returns)?;
            }
            Outline::Several(_) => {}
            Outline::Written(signature) => {
                let parameters = signature.parameters.iter().flatten().map(|it| (it.name, it.annotation));
                for (name, text) in parameters.chain([("return", signature.returns)]) {
                    let Some(text) = text.map(unquoted) else { continue };
                    annotations.set_item(&*identifier(name)?, &*self.meaning(text, || host::string(text))?)?;
                }
            }
        }
        Ok(annotations)
    }

    /// Evaluates text that no call depends on. A name that only C knows must not make the rest unreadable.
    fn meaning(&self, text: &str, otherwise: impl FnOnce() -> PyResult<Owned>) -> PyResult<Owned> {
        let in_module = || {
            let (source, globals) = (host::string(&format!("({text}\n)"))?, self.source().scope.module_globals()?);
            host::import("builtins")?.call_method("eval", &[&source, &*globals.call_method("copy", &[])?])
        };
        let failed = |raised: host::Raised| raised.catch(exception!(PyExc_Exception));
        let found = self.source().scope.evaluate(text).or_else(|raised| failed(raised).and_then(|()| in_module()));
        found.or_else(|raised| failed(raised).and_then(|()| otherwise()))
    }

    pub(super) fn doc(&self) -> PyResult<Owned> {
        if !self.is_overloaded() {
            return self.first.source.doc.map_or(Ok(host::none().to_owned()), host::string);
        }
        // Sphinx reads the leading lines as the signatures.
        let mut text = String::new();
        for overload in self.overloads() {
            text += &(as_bound(overload.body()?) + "\n");
        }
        self.overloads().filter_map(|overload| overload.source.doc).for_each(|doc| text += &format!("\n{doc}\n"));
        host::string(text.trim_end())
    }

    /// The C file and line.
    pub(super) fn position(&self) -> (String, u32) {
        let Source { scope, file, line, .. } = self.source();
        if file.is_empty() { ("<typereg>".into(), 1) } else { (scope.locate(file), *line) }
    }
}

fn receiver_of(body: &Body) -> Option<&str> {
    body.parameters.list.first().filter(|_| body.source.has_receiver()).map(|param| param.written.name)
}

/// The signature as one line, without `self` or `cls`.
fn as_bound(body: &Body) -> String {
    let line = body.describe();
    let Some(receiver) = receiver_of(body) else { return line };
    let (name, rest) = line.split_once(&format!("({receiver}")).unwrap_or_default();
    format!("{name}({}", rest.trim_start_matches(", /").trim_start_matches(", "))
}
