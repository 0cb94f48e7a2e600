//! Makes every call count itself, for `scripts/profile_interpreter.py`.

use serde_json::json;
use wasm_encoder::Instruction::*;

use super::Code;

/// `counter` is the function of `counting.wat`, and `table` the functions from slot 1. Returns the legend.
///
/// A site is the place of an instruction among all of them. A function's last stands for its entry. An
/// outcome is a slot of the table, or 0 for a direct call.
pub fn count(code: &mut Code<'_>, counter: u32, table: &[u32]) -> String {
    let (mut first_site, mut starts) = (0, Vec::new());
    for (function, body) in (code.first..).zip(&mut code.bodies) {
        let length = body.instructions.len() as i32;
        starts.push(json!([first_site, body.name]));
        if function != counter {
            let note = |at: i32| [I32Const(first_site + at), Call(counter)];
            let pass = |at| [&[I32Const(0)][..], &note(at), &[Drop]].concat();
            let mut counting = pass(length - 1);
            for (at, instruction) in (0..).zip(body.instructions.drain(..)) {
                match instruction {
                    Call(_) => counting.extend(pass(at)),
                    CallIndirect { .. } => counting.extend(note(at)),
                    _ => {}
                }
                counting.push(instruction);
            }
            body.instructions = counting;
        }
        first_site += length;
    }
    let slots = table.iter().map(|&function| code.body(function).map_or("", |body| &body.name));
    let outcomes: Vec<_> = [""].into_iter().chain(slots).collect();
    json!({"starts": starts, "outcomes": outcomes}).to_string()
}
