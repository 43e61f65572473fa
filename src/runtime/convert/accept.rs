//! Checking an object against its annotation. Only the outermost type is checked: `list[int]` admits any list.

use crate::host::{self, Object, PyResult, builtin, exception, ffi, py};
use crate::model::expression::Alternative;
use crate::model::form::Annotation;
use crate::model::names::Unfit;
use crate::runtime::keeper::{Held, Kept};
use crate::runtime::module::{Attempt, Registry, blame};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub enum Accept {
    /// By the real type, so that C may rely on the layout.
    Type(Kept<Held>),
    /// By `isinstance`, for abstract classes and protocols.
    Abstract(Kept<Held>),
    /// The values of a `Literal`.
    Among(Kept<Held>),
    Callable,
    Buffer,
    Anything,
}

type Accepts = SmallVec<[Accept; 2]>;

impl Accept {
    /// One for each alternative but a written `None`, or none at all if anything is admitted. Also says whether an
    /// alias admits `None`.
    pub fn all_in(registry: Kept<Registry>, annotation: &str, complete: bool) -> Attempt<(Kept<[Self]>, bool)> {
        let alternatives = Annotation::parse(Some(annotation))?.alternatives;
        let mut accepts = Accepts::new();
        for alternative in &alternatives {
            if !complete && registry.settled(alternative.name).is_none() {
                return Err(Unfit::Later);
            }
            let remedy = "name a class: a builtin, one that the module registers, or one with its module's name";
            Self::add(registry, alternative, &mut accepts).map_err(|raised| blame(raised, alternative.name, remedy))?;
        }
        if alternatives.is_empty() {
            accepts.push(Self::Type(registry.hold(host::none().class().to_owned())));
        }
        let has_none = accepts.iter().any(|it| matches!(it, Self::Type(class) if class.is(host::none().class())));
        let is_open = accepts.iter().any(|it| matches!(it, Self::Anything));
        Ok((if is_open { &[] } else { registry.copy_slice(&accepts) }, has_none))
    }

    fn add(registry: Kept<Registry>, alternative: &Alternative, accepts: &mut Accepts) -> PyResult<()> {
        let name = alternative.name;
        // Known by name, which spares the import of `typing`.
        let known = name.strip_prefix("typing.").or(name.strip_prefix("collections.abc.")).unwrap_or(name);
        let accept = match if registry.registered(name).is_none() { known } else { "" } {
            "object" | "Any" => Self::Anything,
            "Callable" => Self::Callable,
            "Buffer" => Self::Buffer,
            "Literal" => {
                let values = registry.evaluate(&format!("[{}]", alternative.subscript))?;
                Self::Among(registry.hold(builtin!(PyTuple_Type).call(&[&values])?))
            }
            _ => {
                let named = registry.resolve(name)?;
                if !is_checkable(&named)? {
                    let checks = registry.unalias("alias_checks", alternative, &named)?;
                    let checks = checks.as_tuple().unwrap_or_default();
                    accepts.extend(checks.iter().map(|check| Self::of(registry, check)));
                    return Ok(());
                }
                Self::of(registry, &named)
            }
        };
        accepts.push(accept);
        Ok(())
    }

    /// For a class, or a tuple of a `Literal`'s values.
    fn of(registry: Kept<Registry>, check: &Object) -> Self {
        match check.class() {
            _ if check.is(builtin!(PyBaseObject_Type)) => Self::Anything,
            class if class.is(builtin!(PyType_Type)) => Self::Type(registry.hold(check.to_owned())),
            class if class.is(builtin!(PyTuple_Type)) => Self::Among(registry.hold(check.to_owned())),
            _ => Self::Abstract(registry.hold(check.to_owned())),
        }
    }

    /// The answer, if it can be had without running any code.
    #[inline]
    pub fn plainly_admits(self, object: &Object) -> bool {
        match self {
            Self::Type(class) | Self::Abstract(class) => object.has_type(class),
            Self::Callable => py!(PyCallable_Check(object.ptr())) != 0,
            Self::Buffer => has_buffer(object),
            Self::Among(_) => false,
            Self::Anything => true,
        }
    }

    pub fn admits(self, object: &Object) -> PyResult<bool> {
        match self {
            Self::Abstract(class) => object.is_instance(class),
            Self::Among(values) => {
                let alike = values.as_tuple().unwrap_or_default().iter().filter(|it| it.class().is(object.class()));
                alike.into_iter().try_fold(false, |found, value| Ok(found || value.equals(object)?))
            }
            _ => Ok(self.plainly_admits(object)),
        }
    }
}

pub fn has_buffer(object: &Object) -> bool {
    // SAFETY: the object is alive.
    unsafe { ffi::PyObject_CheckBuffer(object.ptr()) != 0 }
}

/// Whether it is a class that `isinstance` takes.
fn is_checkable(named: &Object) -> PyResult<bool> {
    if !named.type_has(ffi::Py_TPFLAGS_TYPE_SUBCLASS) {
        return Ok(false);
    }
    host::none()
        .is_instance(named)
        .map(|_| true)
        .or_else(|raised| raised.catch(exception!(PyExc_TypeError)).map(|()| false))
}
