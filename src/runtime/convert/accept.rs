//! Checking an object against its annotation. Only the outermost type is checked: `list[int]` admits any list.

use super::kind::distance::{CONVERTED, EXACT, FAR, NEAR, to_class};
use super::{Annotation, Scope, kinds};
use crate::host::{self, Object, PyResult, api, builtin, exception, ffi};
use crate::model::Alternative;
use crate::runtime::store::{Attempt, GcRef, Unfit, blame};

#[derive(Clone)]
pub enum Accept {
    /// By the real type, so that C may rely on the layout.
    Type(GcRef),
    /// By `isinstance`, for abstract classes and protocols.
    Abstract(GcRef),
    /// The values of a `Literal`.
    Among(GcRef),
    Callable,
    Buffer,
    Anything,
}

impl Accept {
    /// One for each alternative but a written `None`, or none at all if anything is admitted. Also says whether an
    /// alias admits `None`.
    pub fn all_in(scope: &Scope, annotation: &str, complete: bool) -> Attempt<(Vec<Self>, bool)> {
        let alternatives = Annotation::parse(Some(annotation))?.alternatives;
        let mut accepts = Vec::new();
        for alternative in &alternatives {
            if !complete && scope.settled(alternative.name).is_none() {
                return Err(Unfit::Later);
            }
            let remedy = "name a class: a builtin, one that the module registers, or one with its module's name";
            Self::add(scope, alternative, &mut accepts).map_err(|raised| blame(raised, alternative.name, remedy))?;
        }
        if alternatives.is_empty() {
            accepts.push(Self::Type(scope.store.hold(host::none().class().to_owned())));
        }
        let has_none = accepts.iter().any(|it| matches!(it, Self::Type(class) if class.is(host::none().class())));
        let is_open = accepts.iter().any(|it| matches!(it, Self::Anything));
        Ok((if is_open { Vec::new() } else { accepts }, has_none))
    }

    fn add(scope: &Scope, alternative: &Alternative, accepts: &mut Vec<Self>) -> PyResult<()> {
        let name = alternative.name;
        // Known by name, which spares the import of `typing`.
        let known = name.strip_prefix("typing.").or(name.strip_prefix("collections.abc.")).unwrap_or(name);
        let accept = match if scope.registered(name).is_none() { known } else { "" } {
            "object" | "Any" => Self::Anything,
            "Callable" => Self::Callable,
            "Buffer" => Self::Buffer,
            "Literal" => {
                let values = scope.evaluate(&format!("[{}]", alternative.subscript))?;
                Self::Among(scope.store.hold(builtin!(PyTuple_Type).call(&[&values])?))
            }
            _ => {
                let named = scope.resolve(name)?;
                if !is_checkable(&named)? {
                    let checks = scope.unalias("alias_checks", alternative, &named)?;
                    let checks = checks.as_tuple().unwrap_or_default();
                    accepts.extend(checks.iter().map(|check| Self::of(scope, check)));
                    return Ok(());
                }
                Self::of(scope, &named)
            }
        };
        accepts.push(accept);
        Ok(())
    }

    /// For a class, or a tuple of a `Literal`'s values.
    fn of(scope: &Scope, check: &Object) -> Self {
        match check.class() {
            _ if check.is(builtin!(PyBaseObject_Type)) => Self::Anything,
            class if class.is(builtin!(PyType_Type)) => Self::Type(scope.store.hold(check.to_owned())),
            class if class.is(builtin!(PyTuple_Type)) => Self::Among(scope.store.hold(check.to_owned())),
            _ => Self::Abstract(scope.store.hold(check.to_owned())),
        }
    }

    /// The answer, if it can be had without running any code.
    #[inline]
    pub fn plainly_admits(&self, object: &Object) -> bool {
        match self {
            Self::Type(class) | Self::Abstract(class) => object.has_type(class),
            Self::Callable => api::PyCallable_Check(object),
            Self::Buffer => api::PyObject_CheckBuffer(object),
            Self::Among(_) => false,
            Self::Anything => true,
        }
    }

    pub fn distance(&self, object: &Object) -> Option<u32> {
        match self {
            Self::Type(class) => to_class(class, object),
            Self::Abstract(class) => to_class(class, object).or(Some(CONVERTED)),
            Self::Among(_) => Some(EXACT),
            Self::Anything => Some(FAR),
            Self::Callable => self.plainly_admits(object).then_some(NEAR),
            Self::Buffer => kinds::distance_to_buffer(object),
        }
    }

    pub fn admits(&self, object: &Object) -> PyResult<bool> {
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
