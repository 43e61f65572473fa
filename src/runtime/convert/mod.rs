//! Values on their way between Python and C.

mod accept;
mod alias;
mod annotation;
mod buffer;
mod custom;
mod distance;
mod enums;
mod input;
mod leftovers;
pub mod number;
mod numpy;
mod output;
mod parameter;
mod quick;

pub use accept::Accept;
pub use custom::Converter;
pub use enums::Enum;
pub use input::Reject;
pub use leftovers::{Leftover, Leftovers};
pub use parameter::Param;
pub use quick::Quick;

use super::failure::Failure;
use super::keeper::{Held, Kept};
use super::module::{Attempt, Live, Registry};
use crate::model::form::{Form, Shape};
use crate::model::kind::Scalar;
use crate::model::names::Unfit;

/// How one parameter, result or member converts.
#[derive(Clone, Copy)]
pub struct Conversion {
    pub shape: Shape<'static, Live>,
    /// What the annotation of an object or a buffer admits. Empty for anything.
    accepts: Kept<[Accept]>,
    /// Where the names in the annotation belong.
    registry: Kept<Registry>,
}

impl Conversion {
    pub fn new(registry: Kept<Registry>, shape: Shape<'static, Live>, complete: bool) -> Attempt<Self> {
        let (accepts, has_none) = match (shape.form, shape.annotation) {
            (Form::Object | Form::Buffer { .. } | Form::View { .. }, Some(annotation)) => {
                Accept::all_in(registry, annotation, complete)?
            }
            _ => (&[][..], false),
        };
        let nullable = shape.nullable || has_none;
        Ok(Self { shape: Shape { nullable, ..shape }, accepts, registry })
    }

    /// An object that must be an instance of `class`.
    pub fn instance_of(registry: Kept<Registry>, class: Kept<Held>) -> Self {
        Self { accepts: registry.copy_slice(&[Accept::Type(class)]), ..Self::unchecked(registry, Form::Object, None) }
    }

    /// One whose annotation is only for show.
    pub fn unchecked(registry: Kept<Registry>, form: Form<Live>, annotation: Option<Kept<str>>) -> Self {
        Self { shape: Shape { annotation, ..Shape::of(form) }, accepts: &[], registry }
    }

    /// The C number that it is, or is a buffer of.
    pub fn scalar(&self) -> Option<Scalar> {
        match self.shape.form {
            Form::Number(scalar) | Form::Flag(scalar) | Form::Enum(_, scalar) => Some(scalar),
            Form::Buffer { item, .. } => item,
            _ => None,
        }
    }
}

impl From<Unfit> for Unfit<Failure> {
    fn from(unfit: Unfit) -> Self {
        unfit.map(Failure::from)
    }
}

impl From<Failure> for Unfit<Failure> {
    fn from(failure: Failure) -> Self {
        Self::Wrong(failure)
    }
}
