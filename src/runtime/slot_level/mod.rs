//! The slot level: types whose instances and callbacks are CPython's own.
//!
//! A builder is a type object that is not ready yet, and what is registered goes straight into its fields. So it can
//! be read and written like the static struct that it replaces, and a non-heap type is finished where it stands.

mod ancestry;
mod builder;
mod derived;
mod fallbacks;
mod finish;
mod functions;
mod join;
mod lookup;
mod open;
mod record;
mod stubs;
mod tables;

pub use builder::Builder;
pub use functions::add_function;
pub use lookup::{Origin, find, origin};
pub use open::{ready, ready_in_place, register, setup};

use crate::host::{TypeObject, slots::Place};
use crate::model::{SLOTS, Slot};

/// Where this CPython keeps each function slot, in the order of [`SLOTS`].
static PLACES: [Option<Place>; SLOTS.len()] = {
    let mut places = [None; SLOTS.len()];
    let mut index = 0;
    while index < SLOTS.len() {
        places[index] = Place::named(SLOTS[index].name);
        assert!(places[index].is_some() == SLOTS[index].function.is_some());
        index += 1;
    }
    places
};

#[inline]
fn place(id: u32) -> Place {
    PLACES[Slot::index(id)].expect("a function slot")
}

/// The address of the function that a type has in a slot, or 0.
#[inline]
fn function_of(class: &TypeObject, id: u32) -> usize {
    class.function(place(id))
}

/// The address of a function, as a slot holds it.
macro_rules! address {
    ($function:expr) => {
        $function as *const () as usize
    };
}
use address;
