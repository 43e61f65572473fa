//! A Python callable, for a function pointer or a `TrCallback *`. Only a fact gives a parameter this kind.

use super::*;
use crate::runtime::convert::callback::{Callback, Closure};
use crate::runtime::store::Store;

pub struct Callable {
    /// `None` for a `TrCallback *`.
    pub callback: Option<Shared<Callback>>,
    pub store: Shared<Store>,
}

impl Kind for Callable {
    fn name(&self) -> &str {
        self.callback.as_ref().map_or("collections.abc.Callable[..., object]", |callback| &callback.shown)
    }

    fn c_value(&self) -> CValue {
        CValue { is_plain_pointer: false, ..CValue::POINTER }
    }
}

impl FromPython for Callable {
    fn distance(&self, object: &Object) -> Option<u32> {
        api::PyCallable_Check(object).then_some(distance::NEAR)
    }

    /// The argument remembers its closure.
    fn convert<'a>(&self, object: &'a Object, temporaries: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        self.distance(object).ok_or(Reject::Type)?;
        let closure = temporaries.keep_object(Closure::create(&self.store, object, self.callback.clone())?)?;
        Ok(Argument::within(closure, self.callback.as_ref().map_or(closure.ptr().cast(), |callback| callback.function)))
    }
}

impl NeverAResult for Callable {}
impl NeverStored for Callable {}
