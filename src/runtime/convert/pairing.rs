//! Pairing one C type with one annotation: how the value converts, or why it cannot.

use super::kinds::{self, KindRef};
use super::{Annotation, Conversion, Named, Scope, Wanted, accept::Accept, scope::Entry};
use crate::host::Shared;
use crate::model::{Alternatives, Base, Declared, Mistake, Scalar, is_standard};
use crate::runtime::instance::Storage;
use crate::runtime::store::{Attempt, Unfit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// With the type of the length that follows it, if one does.
    Argument(Option<Scalar>),
    /// With whether the caller frees it.
    Result(bool),
    /// With its size.
    Member(usize),
}

/// What each kind is asked whether it serves.
#[derive(Clone, Copy)]
pub struct Pairing<'a> {
    pub c: &'a Declared<'a>,
    pub role: Role,
    pub annotation: &'a Annotation<'static>,
    pub wanted: Wanted,
    /// The registered type that the C type's name, or for a plain integer the annotation, stands for.
    pub named: Option<&'a Named>,
}

impl Role {
    /// The kind that a C type has in this role with no annotation.
    pub fn plain_kind(self, c: &Declared) -> Option<KindRef> {
        kinds::find(Pairing {
            c,
            role: self,
            annotation: &Annotation::default(),
            wanted: Wanted::Anything,
            named: None,
        })
    }
}

impl Scope {
    /// Unless the module is `complete`, an unknown name only puts it off.
    pub fn pair(
        self: &Shared<Self>,
        c: &Declared,
        annotation: &Annotation<'static>,
        role: Role,
        complete: bool,
    ) -> Attempt<Conversion> {
        let (mut entry, mut annotation, expanded) = (self.entry(c, annotation, complete)?, annotation, &mut None);
        let mut wanted = annotation.wanted();
        // An object converts in the same way whatever its annotation means.
        if entry.is_none() && c.ctype.base != Base::Object && wanted == Wanted::Other {
            annotation = expanded.insert(self.without_aliases(annotation, complete)?);
            (entry, wanted) = (self.entry(c, annotation, complete)?, annotation.wanted());
        }
        let annotated = entry.is_none().then(|| self.named(annotation)).flatten();
        let wanted = if annotated.is_some() { Wanted::Other } else { wanted };
        let named = entry.as_ref().or(annotated.as_ref().filter(|it| self.may_stand_for(it, c))).map(|it| &it.named);
        let Some(kind) = self.kind(Pairing { c, role, annotation, wanted, named }) else {
            return Err(disagreement(c, annotation, self.remedy(c, role, wanted)).into());
        };
        // A converter whose own annotation admits None is given it, and C never sees NULL.
        let converts_none = entry.and_then(|it| it.converter_annotation()).is_some_and(|own| own.nullable);
        let mut conversion = Conversion::new(self, kind);
        (conversion.nullable, conversion.annotation) = (annotation.nullable && !converts_none, annotation.text);
        if conversion.nullable && !matches!(role, Role::Result(_)) && !conversion.c.has_null {
            return Err(disagreement(c, annotation, "drop `None`, or take a const pointer, which gets NULL").into());
        }
        if let Some(text) = annotation.text.filter(|_| conversion.c.is_checked_by_annotation) {
            let has_none;
            (conversion.accepts, has_none) = Accept::all_in(self, text, complete)?;
            conversion.nullable |= has_none;
        }
        Ok(conversion)
    }

    /// Most parameters are plain numbers, which share their kinds: those are the same in every role.
    fn kind(&self, pairing @ Pairing { c, wanted, named, .. }: Pairing) -> Option<KindRef> {
        let scalar = c.ctype.scalar().filter(|_| c.ctype.is_value() && named.is_none());
        match scalar.and_then(|scalar| self.numbers[scalar as usize].get(wanted as usize)) {
            Some(shared) => shared.get_or_init(|| kinds::find(pairing)).clone(),
            None => kinds::find(pairing),
        }
    }

    /// Replaces each alias among the alternatives. The text stays as it was written.
    pub fn without_aliases<'a>(&self, annotation: &Annotation<'a>, complete: bool) -> Attempt<Annotation<'a>> {
        let mut whole = Annotation { alternatives: Alternatives::new(), ..*annotation };
        for alternative in &annotation.alternatives {
            let expanded =
                match Wanted::of(alternative) != Wanted::Other || self.with_python_name(alternative.name).is_some() {
                    true => None,
                    false if complete => self.expand(alternative)?,
                    false => return Err(Unfit::Later),
                };
            let meaning = Annotation::parse(expanded)?;
            whole.nullable |= meaning.nullable;
            whole
                .alternatives
                .extend(expanded.is_none().then_some(*alternative).into_iter().chain(meaning.alternatives));
        }
        Ok(whole)
    }

    /// The registered type that the C type and the annotation agree on, if there is one.
    fn entry(&self, c: &Declared, annotation: &Annotation, complete: bool) -> Attempt<Option<Shared<Entry>>> {
        if c.ctype.base == Base::Object
            && c.ctype.is_value()
            && c.stars > 0
            && !matches!(c.type_name, "TrObject" | "PyObject")
        {
            return match self.has_c_name(c.type_name) {
                true => Err(not_an_object(c).into()),
                false if complete => Ok(None),
                false => Err(Unfit::Later),
            };
        }
        let is_typedef = (c.ctype.is_number() || c.ctype.base == Base::Void) && !is_standard(c.type_name);
        if !is_typedef && (c.ctype.base != Base::Other || c.points_to("TrView")) {
            return Ok(None);
        }
        let entry = match annotation.text {
            None => self.assume(c.type_name)?,
            Some(_) => self.with_c_name(c.type_name, |entry| entry.is_named_by(annotation)),
        };
        let is_new_to_c = || !self.has_c_name(c.type_name) && !is_standard(c.type_name);
        let is_new_to_python = || annotation.wanted() == Wanted::Other && self.named(annotation).is_none();
        if entry.is_none() && !complete && (is_new_to_c() || is_new_to_python()) {
            return Err(Unfit::Later);
        }
        Ok(entry)
    }

    /// The registered class that a C type stands for, if there is one.
    pub fn class_of(&self, c: &Declared, annotation: &Annotation, complete: bool) -> Attempt<Option<Shared<Storage>>> {
        let entry = self.entry(c, annotation, complete)?;
        Ok(entry.and_then(|it| if let Named::Class(class) = &it.named { Some(class.clone()) } else { None }))
    }

    fn named(&self, annotation: &Annotation) -> Option<Shared<Entry>> {
        self.with_python_name(annotation.name()?)
    }

    /// Whether it is an enum that may annotate an integer of another name, which must not be some other enum.
    fn may_stand_for(&self, entry: &Entry, c: &Declared) -> bool {
        matches!(entry.named, Named::Enum(_))
            && c.ctype.is_number()
            && (c.ctype.is_value() || c.points_to_one_number())
            && (is_standard(c.type_name) || entry.c_name.is_empty() && !self.has_c_name(c.type_name))
    }
}

/// For a descriptor that was filled by hand.
pub fn not_an_object(c: &Declared) -> Mistake {
    let problem = format!("`{}` points to a registered struct, but its descriptor says TR_KIND_OBJECT", c.text);
    Mistake::new(problem, "use TR_KIND_OTHER, or declare a `TrObject *` if that is what the thunk takes")
}

fn disagreement(c: &Declared, annotation: &Annotation, remedy: impl Into<Box<str>>) -> Mistake {
    let problem = match annotation.text {
        Some(written) => format!("the annotation `{written}` does not fit the C type `{}`", c.text),
        None => format!("the C type `{}` has no conversion", c.text),
    };
    Mistake::new(problem, remedy)
}
