//! Makes the merged interpreter quicker, without changing what it computes.
//!
//! In WebAssembly a call is dear: it checks the stack, saves and checks the fuel, and through a table also
//! checks the index and the type. CPython is made of small calls, and this build of it was not optimized
//! across files. So its busiest calls are inlined here, as `profile.txt` says.

mod count;
mod inline;
mod profile;
mod simplify;

use wasm_encoder::{BlockType, Instruction, ValType};

pub use self::count::count;
pub use self::inline::inline;
pub use self::profile::Profile;
pub use self::simplify::simplify;

/// The functions that a module defines.
pub struct Code<'a> {
    /// The index of the first.
    pub first: u32,
    pub bodies: Vec<Body<'a>>,
}

#[derive(Clone)]
pub struct Body<'a> {
    /// No two have the same.
    pub name: String,
    pub ty: u32,
    pub parameters: usize,
    /// `None` for several.
    pub result: Option<BlockType>,
    /// The parameters come first.
    pub locals: Vec<ValType>,
    pub instructions: Vec<Instruction<'a>>,
}

impl<'a> Code<'a> {
    /// `None` for an import.
    fn body(&self, function: u32) -> Option<&Body<'a>> {
        self.bodies.get(function.checked_sub(self.first)? as usize)
    }
}
