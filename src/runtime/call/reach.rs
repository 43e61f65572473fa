//! The part of a plan that keeps C within what Python passed: lengths, and integers that could act as one.

use super::plan::Matcher;
use crate::model::{Base, Declared, Mistake, Scalar};
use crate::runtime::convert::Conversion;
use crate::runtime::convert::kinds::{Encoding, Number, Text};

impl Matcher<'_> {
    /// Whether a written signature has it by its C name, or a fact gives it its value.
    fn is_listed(&self, c: &Declared) -> bool {
        let place = || self.declaration.parameters.iter().position(|it| std::ptr::eq(it, c));
        self.written.is_some_and(|written| written.iter().any(|each| each.name == c.name))
            || !self.facts.0.is_empty() && place().is_some_and(|place| self.facts.supplies(place))
    }

    /// Whether it could point to a run of numbers or bytes.
    pub(super) fn has_items(&self, c: &Declared) -> bool {
        !c.ctype.is_value()
            && (c.ctype.is_number() || c.ctype.base == Base::Void)
            && !self.source.scope.has_c_name(c.type_name)
    }

    /// The type of the next C parameter, if that is the length of what this one points to.
    pub(super) fn length_after(&self, place: usize) -> Result<Option<Scalar>, Mistake> {
        let [c, next, ..] = &self.declaration.parameters[place..] else { return Ok(None) };
        if !self.has_items(c) {
            return Ok(None);
        }
        let length = next.ctype.scalar().filter(|_| next.is_length_of(c) && !self.is_listed(next));
        if length.is_some() && self.written.is_none() && next.is_ambiguous_after(c) {
            let (text, number) = (c.text, next.text);
            refuse!(
                "`{number}` may or may not be the length of `{text}`",
                "write a signature that leaves it out if it is the length of that alone, or that lists it by its C \
                 name if C never goes by it in any pointer; otherwise wrap the function"
            );
        }
        if let (Some(_), Some(third)) = (length, self.declaration.parameters.get(place + 2)) {
            self.check_after_length(c, third)?;
        }
        Ok(length)
    }

    /// Python must not choose a number by which C multiplies a length.
    fn check_after_length(&self, pointer: &Declared, c: &Declared) -> Result<(), Mistake> {
        let (pointer_text, text) = (pointer.text, c.text);
        if c.is_factor_after(pointer) {
            refuse!(
                "`{text}` multiplies the length of `{pointer_text}`",
                "wrap the function in one that takes a single length in bytes"
            );
        }
        if pointer.ctype.base == Base::Void && c.is_length_of(pointer) && !self.is_listed(c) {
            refuse!(
                "`{text}` may or may not multiply the length of `{pointer_text}`",
                "if it does, wrap the function; only if it does not, list it by its C name in a written signature"
            );
        }
        Ok(())
    }

    /// Whether a count goes with the pointer, which then cannot stand for one value.
    pub(super) fn is_array(&self, place: usize) -> bool {
        let all = &self.declaration.parameters;
        let is_spare = |at: usize| at == 0 || !(self.has_items(&all[at - 1]) && all[at].is_length_of(&all[at - 1]));
        // An `int n` in front is as likely the number that is worked on, as in `factor(int n, int *first)`.
        let goes_with = |at: usize| at == place + 1 || (at > place || all[at].type_name == "size_t") && is_spare(at);
        (0..all.len()).any(|at| all[at].may_count() && goes_with(at))
    }

    /// A bare name leaves Python no integer that C may take for a count or a position, and no length to share.
    pub(super) fn check_reach(&self) -> Result<(), Mistake> {
        let (all, inputs) = (&self.declaration.parameters, self.arguments());
        let pointers = inputs.iter().filter(|input| input.is_owner || input.conversion.c.is_plain_pointer);
        for input in pointers.filter(|input| self.written.is_none() && input.parameter.name != "self") {
            let (pointer, has_length) = (&all[input.place], input.conversion.c.length.is_some());
            let within = |mistake: Mistake| mistake.within("parameter", input.parameter.name);
            for other in inputs {
                let c = &all[other.place];
                if other.conversion.is::<Number>() && c.may_reach_into(pointer, has_length, other.place > input.place) {
                    return Err(within(reaches(c, pointer, &input.conversion)));
                }
                if !has_length && other.conversion.c.length.is_some() && all[other.place + 1].may_be_shared(c, pointer)
                {
                    let (length, owner, text) = (all[other.place + 1].text, c.text, pointer.text);
                    refuse!(
                        "`{length}` is the length of `{owner}`, and may be that of `{text}` too",
                        "if it is, wrap the function in one that takes a length for each; only if it is not, write a \
                         signature"
                    );
                }
            }
        }
        Ok(())
    }
}

#[cold]
fn reaches(number: &Declared, pointer: &Declared, conversion: &Conversion) -> Mistake {
    const OTHERWISE: &str = "only if C never goes by it there, list it by its C name in a written signature";
    let (number, text) = (number.text, pointer.text);
    let (problem, remedy) = match conversion.downcast::<Text>().map(|text| text.encoding) {
        _ if conversion.c.length.is_some() => (
            format!("`{number}` may or may not be a count, a stride or a position in `{text}`"),
            "if it is, wrap the function in one that checks it against the length",
        ),
        Some(Encoding::Utf8) => (
            format!("`{number}` may or may not be the length of `{text}`, or a position in it"),
            "if it is, wrap the function in one that takes a `TrText` and keeps C within its size",
        ),
        _ => (
            format!("beside `{number}`, `{text}` reads like an array, but C would get one item"),
            "take a `TrObject *` and convert each item, with TR_AS for a struct",
        ),
    };
    Mistake::new(problem, format!("{remedy}; {OTHERWISE}"))
}
