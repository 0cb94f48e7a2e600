//! Rewrites short runs of instructions in place.

use wasm_encoder::Instruction::{self, *};
use wasm_encoder::MemArg;

use super::Code;

/// An address plus so little can wrap only into the far end of the stack, where nothing is ever kept.
const MAX_OFFSET: i32 = 1 << 13;
/// wasmtime writes out a copy of a fixed size up to this.
const SHORT_COPY: i32 = 128;

/// `copy` and `fill` are the functions that stand in for `memory.copy` and `memory.fill`.
pub fn simplify(code: &mut Code<'_>, copy: u32, fill: u32) {
    for (function, body) in (code.first..).zip(&mut code.bodies) {
        let (all, stands_in) = (&mut body.instructions[..], [copy, fill].contains(&function));
        for at in 1..all.len() {
            match all[at - 1..=at] {
                [I32Const(offset @ 1..MAX_OFFSET), I32Add] => {
                    if let Some(access) = access_through(&mut all[at + 1..]) {
                        access.offset += offset as u64;
                        all[at - 1..=at].fill(Nop);
                    }
                }
                [I32Const(0..=SHORT_COPY), MemoryCopy { .. }] => {}
                [_, MemoryCopy { .. }] if !stands_in => all[at] = Call(copy),
                [_, MemoryFill(_)] if !stands_in => all[at] = Call(fill),
                _ => {}
            }
        }
    }
}

/// The load or store that takes its address from the top of the stack, if that is plain to see.
fn access_through<'a>(following: &'a mut [Instruction<'_>]) -> Option<&'a mut MemArg> {
    let mut above = 0;
    for instruction in following {
        match instruction {
            I32Load(access) | I32Load8S(access) | I32Load8U(access) | I32Load16S(access)
            | I32Load16U(access) | I64Load(access) | I64Load32S(access) | I64Load32U(access)
            | F64Load(access) => {
                if above == 0 {
                    return Some(access);
                }
            }
            I32Store(access) | I32Store8(access) | I32Store16(access) | I64Store(access)
            | F64Store(access) => return (above == 1).then_some(access),
            LocalGet(_) | GlobalGet(_) | I32Const(_) | I64Const(_) | F64Const(_) => above += 1,
            LocalTee(_) | I32Eqz if above > 0 => {}
            I32Add | I32Sub | I32Mul | I32And | I32Or | I32Xor | I32Shl | I32ShrS | I32ShrU if above > 1 => {
                above -= 1
            }
            _ => return None,
        }
    }
    None
}
