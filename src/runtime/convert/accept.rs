//! Checking an object against its annotation. Only the outermost type is checked: `list[int]` admits any list.

use crate::host::{self, Object, Owned, PyResult, builtin, ffi, py};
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
}

impl Accept {
    /// One for each alternative but `None`, or none at all if anything is admitted.
    pub fn all_in(registry: Kept<Registry>, annotation: &str, complete: bool) -> Attempt<Kept<[Self]>> {
        let alternatives = Annotation::parse(Some(annotation))?.alternatives;
        let mut accepts = SmallVec::<[Self; 2]>::new();
        for alternative in &alternatives {
            if !complete && registry.settled(alternative.name).is_none() {
                return Err(Unfit::Later);
            }
            let remedy = "name a class: a builtin, one that the module registers, or one with its module's name";
            match Self::of(registry, alternative).map_err(|raised| blame(raised, alternative.name, remedy))? {
                Some(accept) => accepts.push(accept),
                None => return Ok(&[]),
            }
        }
        if alternatives.is_empty() {
            accepts.push(Self::Type(registry.hold(host::none().class().to_owned())));
        }
        Ok(registry.copy_slice(&accepts))
    }

    fn of(registry: Kept<Registry>, alternative: &Alternative) -> PyResult<Option<Self>> {
        if registry.registered(alternative.name).is_none() {
            // Known by name, which spares the import of `typing`.
            let name = alternative.name;
            match name.strip_prefix("typing.").or(name.strip_prefix("collections.abc.")).unwrap_or(name) {
                "object" | "Any" => return Ok(None),
                "Callable" => return Ok(Some(Self::Callable)),
                "Buffer" => return Ok(Some(Self::Buffer)),
                "Literal" => {
                    let values = registry.evaluate(&format!("[{}]", alternative.subscript))?;
                    return Ok(Some(Self::Among(registry.hold(builtin!(PyTuple_Type).call(&[&values])?))));
                }
                _ => {}
            }
        }
        let class = checkable(registry.resolve(alternative.name)?)?;
        let is_plain = class.class().is(builtin!(PyType_Type));
        Ok(Some(if is_plain { Self::Type(registry.hold(class)) } else { Self::Abstract(registry.hold(class)) }))
    }

    /// The answer, if it can be had without running any code.
    #[inline]
    pub fn plainly_admits(self, object: &Object) -> bool {
        match self {
            Self::Type(class) | Self::Abstract(class) => object.has_type(class),
            Self::Callable => py!(PyCallable_Check(object.ptr())) != 0,
            Self::Buffer => has_buffer(object),
            Self::Among(_) => false,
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

/// The class behind an alias such as `typing.List`, once `isinstance` is known to take it.
fn checkable(named: Owned) -> PyResult<Owned> {
    if named.class().is(builtin!(PyType_Type)) {
        return Ok(named);
    }
    let class = named.optional_attr("__origin__")?.unwrap_or(named);
    host::none().is_instance(&class).map(|_| class)
}
