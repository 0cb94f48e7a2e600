//! Inlines the busiest calls, those through the table included.

use std::collections::HashMap;

use wasm_encoder::Instruction::{self, *};
use wasm_encoder::ValType;

use super::{Body, Code, Profile};

/// A call is inlined if the profile has this many of it for each instruction that it would add.
const CALLS_PER_INSTRUCTION: f64 = 100.0;
const MAX_INSTRUCTIONS: usize = 600;
/// A call through the table looks first for each function that has this share of it.
const USUAL_SHARE: f64 = 0.08;
const USUAL_CALLS: f64 = 2000.0;

/// `table` is the functions from slot 1.
pub fn inline<'a>(code: &Code<'a>, table: &[u32], profile: &Profile<'_>) -> Vec<Body<'a>> {
    let slots = table.iter().zip(1..).filter_map(|(&it, slot)| Some((&*code.body(it)?.name, (it, slot))));
    let slots = slots.collect();
    let rewrite = |(function, body): (u32, &Body<'a>)| {
        if !profile.0.contains_key(&*body.name) {
            return body.clone();
        }
        let made = Body { instructions: Vec::new(), ..body.clone() };
        let mut writer =
            Writer { code, profile, slots: &slots, made, spare: Vec::new(), within: vec![function] };
        writer.write(body, &Vec::from_iter(0..body.locals.len() as u32), 1.0);
        writer.made
    };
    (code.first..).zip(&code.bodies).map(rewrite).collect()
}

struct Writer<'a, 'b> {
    code: &'b Code<'a>,
    profile: &'b Profile<'b>,
    /// By name: a function, and its slot in the table.
    slots: &'b HashMap<&'b str, (u32, i32)>,
    made: Body<'a>,
    /// Locals that inlined calls have finished with. The time to compile grows with their number.
    spare: Vec<u32>,
    /// The functions that are being written, outermost first.
    within: Vec<u32>,
}

impl<'a, 'b> Writer<'a, 'b> {
    /// `locals` are where the body's own are kept, and `share` is how much of its use is from here.
    fn write(&mut self, body: &'b Body<'a>, locals: &[u32], share: f64) {
        let (counts, mut depth) = (&self.profile.0[&*body.name], 0);
        for (at, instruction) in body.instructions.iter().enumerate() {
            match instruction {
                Block(_) | Loop(_) | If(_) => depth += 1,
                End => depth -= 1,
                _ => {}
            }
            match *instruction {
                LocalGet(local) => self.emit([LocalGet(locals[local as usize])]),
                LocalSet(local) => self.emit([LocalSet(locals[local as usize])]),
                LocalTee(local) => self.emit([LocalTee(locals[local as usize])]),
                Return if self.within.len() > 1 => self.emit([Br(depth as u32)]),
                Call(function) => self.call(function, share * counts.total(at)),
                CallIndirect { .. } => {
                    let is_usual =
                        |calls: f64| calls >= USUAL_SHARE * counts.total(at) && share * calls >= USUAL_CALLS;
                    let usual = counts.at(at).iter().filter(|(_, calls)| is_usual(*calls));
                    let usual =
                        usual.filter_map(|(name, calls)| Some((*self.slots.get(name)?, share * calls)));
                    self.call_through_table(instruction, &usual.collect::<Vec<_>>());
                }
                _ => self.emit([instruction.clone()]),
            }
        }
    }

    fn call(&mut self, function: u32, calls: f64) {
        let worthwhile =
            self.code.body(function).filter(|_| !self.within.contains(&function)).and_then(|body| {
                let (size, counts) = (body.instructions.len(), self.profile.0.get(&*body.name)?);
                (size <= MAX_INSTRUCTIONS && calls >= CALLS_PER_INSTRUCTION * size as f64).then_some((
                    body,
                    body.result?,
                    calls / counts.entries.max(calls),
                ))
            });
        let Some((body, result, share)) = worthwhile else { return self.emit([Call(function)]) };
        let locals = self.take_arguments(&body.locals, body.parameters);
        for (&local, ty) in locals.iter().zip(&body.locals).skip(body.parameters) {
            self.emit([zero(*ty), LocalSet(local)]);
        }
        // The body's own last `end` closes this.
        self.emit([Block(result)]);
        self.within.push(function);
        self.write(body, &locals, share);
        self.within.pop();
        self.spare.extend(locals);
    }

    /// `usual` are functions, with their slots and how often each is the one.
    fn call_through_table(&mut self, call: &Instruction<'a>, usual: &[((u32, i32), f64)]) {
        let first = usual.first().and_then(|((function, _), _)| self.code.body(*function));
        let Some((body, result)) = first.and_then(|body| Some((body, body.result?))) else {
            return self.emit([call.clone()]);
        };
        let types = [&body.locals[..body.parameters], &[ValType::I32]].concat();
        let locals = self.take_arguments(&types, types.len());
        let arguments = || locals[..body.parameters].iter().map(|&local| LocalGet(local));
        let index = LocalGet(locals[body.parameters]);
        for &((function, slot), calls) in usual {
            self.emit([index.clone(), I32Const(slot), I32Eq, If(result)]);
            self.emit(arguments());
            self.call(function, calls);
            self.emit([Else]);
        }
        self.emit(arguments().chain([index, call.clone()]).chain(usual.iter().map(|_| End)));
        self.spare.extend(locals);
    }

    /// Finds a local for each type, and moves the top of the stack into the first `count`.
    fn take_arguments(&mut self, types: &[ValType], count: usize) -> Vec<u32> {
        let find = |&ty: &ValType| match self.spare.iter().position(|&it| self.made.locals[it as usize] == ty)
        {
            Some(place) => self.spare.swap_remove(place),
            None => {
                self.made.locals.push(ty);
                self.made.locals.len() as u32 - 1
            }
        };
        let locals: Vec<_> = types.iter().map(find).collect();
        self.emit(locals[..count].iter().rev().map(|&local| LocalSet(local)));
        locals
    }

    fn emit(&mut self, instructions: impl IntoIterator<Item = Instruction<'a>>) {
        self.made.instructions.extend(instructions);
    }
}

fn zero(ty: ValType) -> Instruction<'static> {
    match ty {
        ValType::I32 => I32Const(0),
        ValType::I64 => I64Const(0),
        ValType::F32 => F32Const(0.0.into()),
        ValType::F64 => F64Const(0.0.into()),
        ValType::V128 => V128Const(0),
        ValType::Ref(reference) => RefNull(reference.heap_type),
    }
}
