//! The model alone, under the library's name. It needs no Python, and builds in a fraction of the time.
#![allow(dead_code, reason = "some of it serves only the runtime")]

#[path = "../src/model/mod.rs"]
pub mod model;
