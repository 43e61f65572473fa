//! The part of a plan that says what Python gets back: the C result, and the outputs.

use super::{Purpose, plan::Matcher};
use crate::model::facts::Subject;
use crate::model::{Alternative, Base, CType, Declared, Indirection, Mistake, Parameter, flags::TR_RESULT_OWNED};
use crate::runtime::convert::{Annotation, Conversion, Entry, Named, Role, Wanted};
use crate::runtime::store::Attempt;

fn is_handle_typedef(entry: &Entry) -> bool {
    matches!(&entry.named, Named::Class(class) if class.handles.as_ref().is_some_and(|it| it.stars == 0))
}

impl Matcher<'_> {
    /// An output is a pointer to one value that a written signature leaves out.
    pub(super) fn is_output(&self, c: &Declared, parameter: Option<Parameter>, annotation: &Annotation) -> bool {
        let holds_one = match c.ctype.base {
            Base::Char => false,
            _ if c.ctype.is_number() => c.points_to_one_number(),
            Base::Object | Base::Text | Base::Bytes => true,
            _ => false,
        };
        let is_registered = || self.source.scope.with_c_name(c.type_name, |entry| entry.size != 0).is_some();
        let is_taken = || {
            parameter.is_some_and(|parameter| parameter.name == c.name)
                || annotation.wanted() == Wanted::Buffer && !self.has_c_name(parameter)
        };
        self.written.is_some()
            && c.ctype.indirection == Indirection::Pointer
            && holds_one
            && !is_registered()
            && !is_taken()
    }

    pub(super) fn add_stated_output(&mut self, place: usize) -> Result<(), Mistake> {
        let (c, subject) = (&self.declaration.parameters[place], Subject::Parameter(place));
        let (text, is_inner) =
            (c.text, c.stars > 1 || self.source.scope.with_c_name(c.type_name, is_handle_typedef).is_some());
        let holds_one = is_inner || c.ctype.is_number() || matches!(c.ctype.base, Base::Text | Base::Bytes);
        if c.stars == 0 || c.stars == 1 && c.constant || !holds_one {
            refuse!(
                "`{text}` is not a place for C to leave one number or pointer",
                "state that fact of a result or an output"
            );
        }
        let is_hidden = self.facts.hides(subject) || self.constructs == Some(subject);
        if is_hidden { &mut self.hidden } else { &mut self.outputs }.push(place);
        Ok(())
    }

    /// A handle's library may return anything from the functions that typereg calls for it.
    pub(super) fn drops_result(&self) -> bool {
        let is_hook = matches!(self.source.purpose, Purpose::Destructor | Purpose::Retainer);
        self.facts.hides(Subject::Result)
            || self.constructs == Some(Subject::Result)
            || is_hook && self.source.classes().next().is_some_and(|own| own.handles.is_some())
    }

    /// Shares the return annotation out between the C result and the outputs.
    pub(super) fn results(&self, returns: Option<&'static str>) -> Attempt<(Conversion, Vec<(usize, Conversion)>)> {
        let void = CType { base: Base::Void, indirection: Indirection::Value };
        let dropped = Declared { ctype: void, type_name: "void", stars: 0, ..self.declaration.result };
        let c = if self.drops_result() { &dropped } else { &self.declaration.result };
        let (annotation, scope) = (Annotation::parse(returns)?, &self.source.scope);
        let role = Role::Result(self.source.flags.has(TR_RESULT_OWNED));
        let Some(&first) = self.outputs.first() else {
            return Ok((
                self.as_stated(Subject::Result, scope.pair(c, &annotation, role, self.complete)?)?,
                Vec::new(),
            ));
        };
        let is_void = c.ctype.base == Base::Void && c.ctype.is_value();
        let count = self.outputs.len() + usize::from(!is_void);
        let is_tuple = |it: &Alternative| it.short_name().eq_ignore_ascii_case("tuple");
        let is_spelled_out = count == 1 || annotation.alternatives.iter().any(is_tuple);
        let annotation = if is_spelled_out { annotation } else { scope.without_aliases(&annotation, self.complete)? };
        let parts = match annotation.alternatives[..] {
            _ if count == 1 => returns.into_iter().collect(),
            [only] if is_tuple(&only) && !annotation.nullable => only.arguments().unwrap_or_default(),
            _ => smallvec::SmallVec::new(),
        };
        let is_stated = returns.is_none() && self.outputs.iter().all(|&place| self.facts.is_output(place));
        if parts.len() != count && !is_stated {
            let (text, whole) = (self.declaration.parameters[first].text, returns.unwrap_or("missing"));
            refuse!(
                "`{text}` is not in the signature, so it is an output and there are {count} results, but the \
                 annotation is `{whole}`",
                "if C writes just one value there, annotate each result, several as `tuple[...]`; otherwise wrap the \
                 function"
            );
        }
        let mut parts = parts.into_iter();
        let mut pair = |c: &Declared, annotated: bool, role| {
            scope.pair(c, &Annotation::parse(if annotated { parts.next() } else { None })?, role, self.complete)
        };
        let result = self.as_stated(Subject::Result, pair(c, !is_void, role)?)?;
        let outputs = self.outputs.iter().map(|&place| {
            let pointer = self.declaration.parameters[place];
            let output =
                self.as_stated(Subject::Parameter(place), pair(&pointer.pointee(), true, Role::Result(false))?)?;
            if output.nullable && !output.c.has_null {
                let (text, whole) = (pointer.text, returns.unwrap_or_default());
                refuse!("the annotation `{whole}` admits None, which `{text}` cannot hold", "drop `None`");
            }
            Ok((place, output))
        });
        Ok((result, outputs.collect::<Attempt<_>>()?))
    }
}
