//! The bases and the metaclass of a type that is about to be made.

use super::{builder::Builder, open::ensure_ready};
use crate::host::{Object, Owned, TypeObject, field, spec, tuple_of};
use crate::model::{Mistake, slots::flag};
use crate::runtime::{class::linearize_bases, store::Failure};

pub struct Ancestry {
    /// A tuple of types that are ready.
    pub bases: Owned,
    base: Owned,
    metaclass: Option<Owned>,
}

impl Ancestry {
    /// Readies whatever of it is not ready yet, as CPython does.
    pub fn of(builder: &Builder, depth: u32) -> Result<Self, Failure> {
        let blank = &builder.blank;
        let listed = blank.take_bases();
        let mut bases = Vec::new();
        for base in listed.as_deref().map_or(Some(&[][..]), Object::as_tuple).ok_or_else(not_classes)? {
            bases.push(TypeObject::cast(base).ok_or_else(not_classes)?);
        }
        if bases.is_empty() {
            bases.push(blank.base().unwrap_or(TypeObject::object()));
        }
        for base in &bases {
            ensure_ready(base, depth + 1)?;
            check_base(base, builder.is_heap)?;
        }
        let objects: Vec<&Object> = bases.iter().map(|&base| &**base).collect();
        if bases.len() > 1 {
            linearize_bases(&builder.name, &objects)?;
        }
        let metaclass = Some(TypeObject::of(blank)).filter(|metaclass| !metaclass.is(TypeObject::object().class()));
        if let Some(metaclass) = metaclass {
            ensure_ready(metaclass, depth + 1)?;
            check_metaclass(metaclass, &bases, builder.is_heap).map_err(|it| it.within("slot", "PY_TP_METACLASS"))?;
        }
        let base = Object::to_owned(widest(&bases)?);
        let is_listed = |listed: &&Object| listed.as_tuple().is_some_and(|listed| !listed.is_empty());
        let bases = listed.as_deref().filter(is_listed).map_or_else(|| tuple_of(&objects), |it| Ok(it.to_owned()))?;
        Ok(Self { bases, base, metaclass: metaclass.map(|it| Object::to_owned(it)) })
    }

    /// The base whose layout the type extends.
    pub fn base(&self) -> &TypeObject {
        TypeObject::expect(&self.base)
    }

    /// `None` leaves it to the bases.
    pub fn metaclass(&self) -> Option<&TypeObject> {
        self.metaclass.as_deref().and_then(TypeObject::cast)
    }

    /// CPython would copy another base's dict offset into a type whose struct has something else there.
    pub fn check_dicts(&self) -> Result<(), Mistake> {
        let has_dict = |class: &&TypeObject| field!(class.tp_dictoffset) != 0;
        let mut bases = self.bases.as_tuple().into_iter().flatten().filter_map(|base| TypeObject::cast(base));
        if let (false, Some(other)) = (has_dict(&self.base()), bases.find(has_dict)) {
            let other = other.name();
            refuse!(
                "instances of the base '{other}' have a __dict__, for which the struct has no room",
                "give that base `__slots__ = ()`, or register PY_TP_DICTOFFSET"
            );
        }
        Ok(())
    }
}

fn not_classes() -> Mistake {
    Mistake::new("it is not a tuple of classes", "pass classes only").within("slot", "PY_TP_BASES")
}

fn check_base(base: &TypeObject, is_heap: bool) -> Result<(), Mistake> {
    let name = base.name();
    if !is_heap && base.has(flag::HEAPTYPE) {
        refuse!(
            "the base '{name}' is a heap type, as every Python class is, so this type must be one too",
            "register PY_TP_MODULE or Py_TPFLAGS_HEAPTYPE, and have its dealloc release the instance's type"
        );
    } else if is_heap && !base.has(flag::BASETYPE) {
        refuse!("the base '{name}' cannot be subclassed", "give that type Py_TPFLAGS_BASETYPE, or choose another base");
    }
    Ok(())
}

fn widest<'a>(bases: &[&'a TypeObject]) -> Result<&'a TypeObject, Mistake> {
    bases[1..].iter().try_fold(bases[0], |widest, &base| {
        let (so_far, candidate) = (widest.solid_base(), base.solid_base());
        if so_far.derives_from(candidate) {
            return Ok(widest);
        } else if !candidate.derives_from(so_far) {
            let (first, second) = (widest.name(), base.name());
            refuse!(
                "the bases '{first}' and '{second}' both have fields, so their layouts conflict",
                "keep one of them, or build both at the typed level with TR_TYPE_MIXIN"
            );
        }
        Ok(base)
    })
}

fn check_metaclass(metaclass: &TypeObject, bases: &[&TypeObject], is_heap: bool) -> Result<(), Mistake> {
    let (name, plain) = (metaclass.name(), TypeObject::of(TypeObject::object()));
    let new = |class: &TypeObject| field!(class.tp_new).map(|new| new as usize);
    let adds_fields = field!(metaclass.tp_basicsize) > field!(plain.tp_basicsize);
    if !metaclass.derives_from(plain) {
        refuse!("'{name}' is not a metaclass", "pass a subclass of `type`");
    } else if let Some(base) = bases.iter().find(|base| !metaclass.derives_from(TypeObject::of(base))) {
        let (base, other) = (base.name(), TypeObject::of(base).name());
        refuse!("'{name}' does not derive from '{other}', the metaclass of '{base}'", "pass one that does");
    } else if is_heap && new(metaclass).is_some() && new(metaclass) != new(plain) {
        refuse!("'{name}' has its own __new__, which CPython does not run for a C type", "pass one that has none");
    } else if adds_fields && !is_heap {
        refuse!("'{name}' adds fields, for which only a heap type has room", "register Py_TPFLAGS_HEAPTYPE");
    } else if adds_fields && !spec::HAS_OPAQUE_LAYOUTS {
        refuse!("'{name}' adds fields, which needs Python 3.12", "keep that data in class attributes");
    }
    Ok(())
}
