//! Walks one stack copy from the sampled instruction outwards.

use hashbrown::HashSet;

use super::arch::PC;
use super::expression::evaluate;
use super::registers::{Registers, StackCopy};
use super::row::{Cfa, Recovery, Row};
use super::rules::{Rule, SimpleRule};
use super::{Arch, NeedsImage, Rules};
use crate::model::{BinaryKind, Frame, FrameId, FrameRole, StackEnd};
use crate::perfdata::UserState;
use crate::source::Cursor;

/// Every frame takes at least four bytes of the stack copy, but for the few whose return address is in a register.
const SPARE_FRAMES: usize = 16;
const KNOWN_CALLERS: usize = 4096;

/// The code of the sampled process.
pub trait CodeMap {
    fn frame_at(&mut self, address: u64, role: FrameRole) -> FrameId;
    fn describe(&self, frame: FrameId) -> (Frame, BinaryKind);
    fn highest_address(&self) -> u64;
    /// Equal, and not zero, for as long as every address in a file means the same.
    fn version(&self) -> u32;
}

/// The caller that an earlier walk found at some depth of a stack.
#[derive(Clone, Copy, Default)]
struct KnownCaller {
    return_address: u64,
    version: u32,
    frame: FrameId,
    rule: SimpleRule,
}

/// Successive samples share most of their callers. These are filed by stack pointer and not by return address, so
/// that the CPU can fetch all of a stack's return addresses at once instead of one after another.
struct KnownCallers(Box<[KnownCaller; KNOWN_CALLERS]>);

impl Default for KnownCallers {
    fn default() -> Self {
        Self(vec![KnownCaller::default(); KNOWN_CALLERS].try_into().ok().expect("the length fits"))
    }
}

impl KnownCallers {
    #[inline(always)]
    fn at(&mut self, sp: u64) -> &mut KnownCaller {
        &mut self.0[(sp / 16) as usize % KNOWN_CALLERS]
    }
}

#[derive(Default)]
pub struct Walker {
    pub rules: Rules,
    /// The stack pointer in each frame of the last walk.
    pub stack_pointers: Vec<u64>,
    /// Simple frames, as a row and a CFA each, whose saved registers nothing has needed so far.
    unrestored: Vec<(u32, u64)>,
    known_callers: KnownCallers,
}

/// The state in the frame that the walk has reached.
struct Position<'a> {
    arch: &'a Arch,
    stack: StackCopy<'a>,
    registers: Registers,
    pc: u64,
    sp: u64,
    role: FrameRole,
    /// After a frame record, `sp` is only a lower bound.
    sp_is_exact: bool,
    /// Where the last of the unrestored frames to save the frame pointer has it.
    fp_slot: Option<u64>,
}

impl Walker {
    /// Appends the frames, innermost first, and says why there are no more.
    pub fn walk(
        &mut self,
        arch: &Arch,
        user: &UserState,
        big_endian: bool,
        code: &mut impl CodeMap,
        frames: &mut Vec<FrameId>,
    ) -> Result<StackEnd, NeedsImage> {
        if let [innermost, .., outermost] = self.stack_pointers[..] {
            fetch_into_cache(user.stack, outermost.wrapping_sub(innermost));
        }
        self.unrestored.clear();
        self.stack_pointers.clear();
        let registers = Registers::sampled(arch, user);
        let (Some(pc), Some(sp)) = (registers.get(PC), registers.get(arch.sp)) else {
            return Ok(StackEnd::NoUserStack);
        };
        let bytes = Cursor::new(user.stack, big_endian);
        let stack = StackCopy { start: sp, bytes, word_bytes: arch.word_bytes, is_full: user.stack_is_full };
        let mut at =
            Position { arch, stack, registers, pc, sp, role: FrameRole::Instruction, sp_is_exact: true, fp_slot: None };
        let code_mask = arch.code_mask(code.highest_address());
        let mut has_left_the_copy = false;

        let version = code.version();
        let most_frames = user.stack.len() / 4 + SPARE_FRAMES;
        while self.stack_pointers.len() < most_frames {
            let known = self.known_callers.at(at.sp);
            let is_caller = at.role == FrameRole::Return && version != 0;
            let (mut frame, rule) = if is_caller && known.return_address == at.pc && known.version == version {
                (known.frame, Rule::Simple(known.rule))
            } else {
                let frame = code.frame_at(at.pc, at.role);
                let rule = self.rules.of(frame, arch, code)?;
                if let (Rule::Simple(rule), true) = (rule, is_caller) {
                    *known = KnownCaller { return_address: at.pc, version, frame, rule };
                }
                (frame, rule)
            };
            self.stack_pointers.push(at.sp);
            let stepped = match rule {
                Rule::Simple(rule) if at.sp_is_exact => self.step_simply(&mut at, rule),
                Rule::Stop(end) => Err(end),
                _ => {
                    let (pc, role) = (at.pc, at.role);
                    let stepped = self.step(&mut at, rule, frame, frames.last().copied(), code);
                    if at.role == FrameRole::Instruction && role == FrameRole::Return {
                        // Nothing called the trampoline, so its name is found at the address itself.
                        frame = code.frame_at(pc, FrameRole::Instruction);
                        has_left_the_copy =
                            at.stack.word(at.sp).is_err() && at.sp.wrapping_sub(at.stack.start) > 1 << 17;
                    }
                    stepped
                }
            };
            frames.push(frame);
            at.pc &= code_mask;
            match stepped {
                Err(StackEnd::Whole) => return Ok(StackEnd::Whole),
                Err(_) if has_left_the_copy => return Ok(StackEnd::OtherStack),
                Err(end) => return Ok(end),
                Ok(()) if at.pc == 0 => return Ok(StackEnd::Whole),
                Ok(()) => {}
            }
        }
        self.cut_cycle(frames);
        Ok(StackEnd::BadUnwindInfo)
    }

    /// Only a cycle gives more frames than the copy has room for. Keeps those before the first that comes again.
    #[cold]
    fn cut_cycle(&mut self, frames: &mut Vec<FrameId>) {
        let first = frames.len() - self.stack_pointers.len();
        let mut seen = HashSet::new();
        let kept = frames[first..].iter().take_while(|&&frame| seen.insert(frame)).count();
        frames.truncate(first + kept);
        self.stack_pointers.truncate(kept);
    }

    #[inline(always)]
    fn step_simply(&mut self, at: &mut Position, rule: SimpleRule) -> Result<(), StackEnd> {
        let base = match at.fp_slot {
            _ if rule.base == at.arch.sp => at.sp,
            Some(slot) if rule.base == at.arch.fp => at.saved(rule.base, slot)?,
            _ => {
                self.restore(at);
                at.registers.get(rule.base).ok_or(StackEnd::BadUnwindInfo)?
            }
        };
        let cfa = base.wrapping_add_signed(rule.cfa_offset.into());
        if rule.fp_offset != 0 {
            at.fp_slot = Some(cfa.wrapping_add_signed(rule.fp_offset.into()));
        }
        self.unrestored.push((rule.row, cfa));
        let return_address = at.stack.word(cfa.wrapping_add_signed(rule.return_offset.into()))?;
        at.go_to_caller(return_address, cfa.wrapping_sub(at.arch.cfa_above_sp))
    }

    /// Brings the registers up to the current frame.
    fn restore(&mut self, at: &mut Position) {
        if let Some(link) = at.arch.link.filter(|_| !self.unrestored.is_empty()) {
            at.registers.set(link, None);
        }
        for (row, cfa) in self.unrestored.drain(..) {
            for (register, recovery) in &self.rules.rows[row as usize].registers {
                if let &Recovery::At(offset) = recovery {
                    at.registers.set(*register, at.saved(*register, cfa.wrapping_add_signed(offset)).ok());
                }
            }
        }
        at.registers.set(at.arch.sp, Some(at.sp));
        at.fp_slot = None;
    }

    #[inline(never)]
    fn step(
        &mut self,
        at: &mut Position,
        rule: Rule,
        frame: FrameId,
        callee: Option<FrameId>,
        code: &mut impl CodeMap,
    ) -> Result<(), StackEnd> {
        self.restore(at);
        let binary = code.describe(frame).0.binary;
        match rule {
            Rule::Simple(SimpleRule { row, .. }) | Rule::General { row } => {
                at.follow_row(&self.rules.rows[row as usize])
            }
            Rule::Trampoline(index) => at.cross_signal_frame(index),
            // The vdso calls nothing outside itself, so whatever returns into it is a signal handler.
            Rule::FramePointer { is_vdso: true, otherwise }
                if at.role == FrameRole::Return
                    && callee.is_some_and(|callee| code.describe(callee).0.binary != binary) =>
            {
                at.cross_signal_frame(0).and_then(|()| at.check_is_code(code)).map_err(|_| otherwise)
            }
            Rule::FramePointer { is_vdso, otherwise } => {
                match at.follow_frame_pointer(is_vdso).and_then(|()| at.check_is_code(code)) {
                    Err(StackEnd::CopyTooSmall) => Err(StackEnd::CopyTooSmall),
                    followed => followed.map_err(|_| otherwise),
                }
            }
            Rule::Stop(_) | Rule::NotWorkedOut => Err(StackEnd::NoUnwindInfo),
        }
    }
}

/// A copy has left the CPU's caches while it waited its turn. Read in a row, its lines cost far less than one by one.
fn fetch_into_cache(stack: &[u8], likely_depth: u64) {
    const LINE_BYTES: usize = 64;
    const MOST_BYTES: u64 = 4096;
    let likely = &stack[..stack.len().min(likely_depth.min(MOST_BYTES) as usize)];
    std::hint::black_box(likely.iter().step_by(LINE_BYTES).fold(0, |bits, byte| bits | byte));
}

impl Position<'_> {
    #[inline(always)]
    fn go_to_caller(&mut self, return_address: u64, sp: u64) -> Result<(), StackEnd> {
        // Only a function that has called nothing can do without a frame.
        if sp < self.sp || (sp == self.sp && self.role == FrameRole::Return && return_address != 0) {
            return Err(StackEnd::BadUnwindInfo);
        }
        (self.pc, self.sp, self.role) = (return_address, sp, FrameRole::Return);
        Ok(())
    }

    /// A slot below the stack pointer has been popped already, or not filled yet: the register still has the value.
    #[inline]
    fn saved(&self, register: u8, address: u64) -> Result<u64, StackEnd> {
        self.stack
            .word(address)
            .or_else(|end| self.registers.get(register).filter(|_| address < self.stack.start).ok_or(end))
    }

    fn follow_row(&mut self, row: &Row) -> Result<(), StackEnd> {
        let (arch, bad) = (self.arch, StackEnd::BadUnwindInfo);
        let cfa = match &row.cfa {
            // The frame pointer points at the place where the caller's is saved.
            &Cfa::Register(base, _) if base == arch.sp && !self.sp_is_exact => {
                match (self.registers.get(arch.fp), row.registers.iter().find(|(register, _)| *register == arch.fp)) {
                    (Some(fp), Some(&(_, Recovery::At(offset)))) => fp.wrapping_sub(offset as u64),
                    _ => return Err(StackEnd::NoFramePointer),
                }
            }
            &Cfa::Register(base, offset) => self.registers.get(base).ok_or(bad)?.wrapping_add_signed(offset),
            Cfa::Expression(code) => evaluate(code, None, &self.registers, self.pc, &self.stack)?,
        };
        let recover = |register: u8, recovery: &Recovery| match recovery {
            Recovery::Undefined => Err(bad),
            &Recovery::At(offset) => self.saved(register, cfa.wrapping_add_signed(offset)),
            &Recovery::Is(offset) => Ok(cfa.wrapping_add_signed(offset)),
            &Recovery::Register(other) => self.registers.get(other).ok_or(bad),
            Recovery::AtExpression(code) => {
                self.stack.word(evaluate(code, Some(cfa), &self.registers, self.pc, &self.stack)?)
            }
            Recovery::IsExpression(code) => evaluate(code, Some(cfa), &self.registers, self.pc, &self.stack),
        };
        let return_address = recover(arch.link.unwrap_or(super::arch::UNUSED), &row.return_address)?;
        let mut caller = self.registers.clone();
        caller.set(arch.sp, Some(cfa.wrapping_sub(arch.cfa_above_sp)));
        arch.link.inspect(|&link| caller.set(link, None));
        for (register, recovery) in &row.registers {
            caller.set(*register, recover(*register, recovery).ok());
        }
        let sp = caller.get(arch.sp).ok_or(if self.stack.is_full { StackEnd::CopyTooSmall } else { bad })?;
        (self.registers, self.sp_is_exact) = (caller, true);
        if !row.is_signal_frame {
            return self.go_to_caller(return_address, sp);
        }
        (self.pc, self.sp, self.role) = (return_address, sp, FrameRole::Instruction);
        Ok(())
    }

    fn cross_signal_frame(&mut self, index: u8) -> Result<(), StackEnd> {
        let layout = self.arch.signal_frames.get(usize::from(index)).ok_or(StackEnd::NoUnwindInfo)?;
        for (slot, &register) in layout.registers.iter().enumerate() {
            let address = self.sp.wrapping_add(layout.offset + slot as u64 * self.arch.word_bytes);
            self.registers.set(register, Some(self.stack.word(address)?));
        }
        (self.pc, self.sp) =
            self.registers.get(PC).zip(self.registers.get(self.arch.sp)).ok_or(StackEnd::BadUnwindInfo)?;
        (self.role, self.sp_is_exact) = (FrameRole::Instruction, true);
        Ok(())
    }

    fn follow_frame_pointer(&mut self, is_vdso: bool) -> Result<(), StackEnd> {
        let (arch, none) = (self.arch, StackEnd::NoFramePointer);
        let link = arch.link.and_then(|link| self.registers.get(link));
        arch.link.inspect(|&link| self.registers.set(link, None));
        let fp = self.registers.get(arch.fp).filter(|&fp| fp >= self.sp);
        let record = arch.frame_record.as_ref().zip(fp).ok_or(none);
        let saved_return =
            record.and_then(|(record, fp)| self.stack.word(fp.wrapping_add_signed(record.return_address)));
        // Most vdso functions are leaves, which leave the caller's record in place.
        if let Some(link) = link.filter(|&link| is_vdso && saved_return != Ok(link)) {
            return self.go_to_caller(link, self.sp);
        }
        let (record, fp) = record?;
        self.registers.set(arch.fp, self.stack.word(fp.wrapping_add_signed(record.saved_fp)).ok());
        self.sp_is_exact = record.caller_sp.is_some();
        self.go_to_caller(saved_return?, fp.wrapping_add_signed(record.caller_sp.unwrap_or(record.return_address + 8)))
    }

    /// A step that no table vouches for counts only if it lands in code.
    fn check_is_code(&self, code: &mut impl CodeMap) -> Result<(), StackEnd> {
        let frame = code.frame_at(self.pc & self.arch.code_mask(code.highest_address()), self.role);
        if code.describe(frame).1 == BinaryKind::Unmapped { Err(StackEnd::UnmappedCode) } else { Ok(()) }
    }
}
