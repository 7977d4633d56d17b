//! Gets a sample's frames from whatever it has: a call chain, a stack copy or branch records.

use super::code::{Code, ProcessCode, View};
use crate::model::{BinaryKind, CallGraph, FrameId, FrameRole, StackEnd};
use crate::perfdata::{Attr, CpuMode, Header, RawSample, SampleField, UserState};
use crate::source::Words;
use crate::unwind::{ARM64, Arch, CodeMap, NeedsImage, PPC64, ReturnPlace, Walker};

const FIRST_MARKER: u64 = -4095i64 as u64;
const KERNEL_MARKER: u64 = -128i64 as u64;
const USER_MARKER: u64 = -512i64 as u64;
const DEFERRED_MARKER: u64 = -640i64 as u64;
const DEFAULT_DEPTH_LIMIT: usize = 127;

pub fn call_graph(attr: &Attr) -> CallGraph {
    if attr.has_branch_call_stack() {
        CallGraph::BranchRecords
    } else if attr.has(SampleField::UserStack) && attr.has(SampleField::UserRegisters) {
        CallGraph::Dwarf { copy_bytes: attr.stack_copy_bytes }
    } else if attr.has(SampleField::Callchain) {
        CallGraph::FramePointers
    } else {
        CallGraph::None
    }
}

/// A call chain's parts, each innermost first.
#[derive(Default)]
struct Chain<'a> {
    kernel: Words<'a>,
    user: Words<'a>,
    /// The user part follows in the record that has this cookie.
    cookie: Option<u64>,
}

impl<'a> Chain<'a> {
    #[inline]
    fn split(mut rest: Words<'a>) -> Self {
        let (mut chain, mut context) = (Self::default(), USER_MARKER);
        while let Some(first) = rest.get(0) {
            if first >= FIRST_MARKER {
                (context, rest) = (first, rest.from(1));
                // The cookie is no address, so it may look like a marker.
                chain.cookie = rest.get(0).filter(|_| context == DEFERRED_MARKER);
                if chain.cookie.is_some() {
                    break;
                }
                continue;
            }
            let length = rest.iter().position(|entry| entry >= FIRST_MARKER).unwrap_or(rest.len());
            match context {
                KERNEL_MARKER => chain.kernel = rest.before(length),
                USER_MARKER => chain.user = rest.before(length),
                _ => {}
            }
            rest = rest.from(length);
        }
        chain
    }
}

pub enum Outcome {
    Ended(StackEnd),
    /// Unwound from a copy. The frames from this index on have their stack pointers in the walker.
    Unwound(StackEnd, usize),
    Deferred {
        cookie: u64,
    },
}

#[derive(Default)]
pub struct FrameFinder {
    pub walker: Walker,
    /// The last sample's frames, innermost first.
    pub frames: Vec<FrameId>,
    /// For 32-bit and 64-bit tasks.
    arch_by_width: [Option<Option<&'static Arch>>; 2],
}

/// Where a sample was taken.
pub struct Site<'a> {
    pub code: &'a mut Code,
    pub process: &'a mut ProcessCode,
    pub header: &'a Header,
    pub time: u64,
}

impl FrameFinder {
    /// Has no effect but on caches if it asks for an image, so it can simply be called again.
    pub fn find(&mut self, sample: &RawSample, mut site: Site) -> Result<Outcome, NeedsImage> {
        let outcome = self.find_all(sample, &mut site)?;
        // During an exec the user registers are still the old program's, and point at nothing.
        if let [.., entry, user] = self.frames[..]
            && site.code.kind_of(user) == BinaryKind::Unmapped
            && site.code.kind_of(entry).is_kernel()
            && sample.user.is_some()
        {
            self.frames.pop();
            return Ok(Outcome::Ended(StackEnd::NoUserStack));
        }
        Ok(outcome)
    }

    #[inline]
    fn find_all(&mut self, sample: &RawSample, site: &mut Site) -> Result<Outcome, NeedsImage> {
        let attr = &site.header.attrs[sample.attr];
        let chain = Chain::split(sample.chain);
        self.frames.clear();
        // The sampled address can be more precise than the chain's first.
        let ip_in = |mode| sample.ip.filter(|_| sample.mode == mode);
        match sample.mode {
            CpuMode::Kernel => {
                self.push_chain(ip_in(CpuMode::Kernel), chain.kernel, &mut site.code.view(None, site.header, site.time))
            }
            CpuMode::Foreign => self.frames.extend(sample.ip.map(|ip| site.code.unmapped(ip, FrameRole::Instruction))),
            CpuMode::User => {}
        }
        let first_user = self.frames.len();
        let mut view = site.code.view(Some(site.process), site.header, site.time);
        if let Some(cookie) = chain.cookie {
            self.frames.extend(ip_in(CpuMode::User).map(|ip| view.frame_at(ip, FrameRole::Instruction)));
            return Ok(Outcome::Deferred { cookie });
        }

        let graph = call_graph(attr);
        if let (CallGraph::Dwarf { .. }, Some(user), true) = (graph, &sample.user, chain.user.is_empty()) {
            let end = match self.arch(site.header, Some(user)) {
                Some(arch) => self.walker.walk(arch, user, site.header.big_endian, &mut view, &mut self.frames)?,
                None => StackEnd::NoUnwindInfo,
            };
            if let Some(ip) = ip_in(CpuMode::User) {
                let leaf = view.frame_at(ip, FrameRole::Instruction);
                if let Some(walked) = self.frames.first_mut() { *walked = leaf } else { self.frames.push(leaf) }
            }
            return Ok(Outcome::Unwound(end, first_user));
        }
        if graph == CallGraph::BranchRecords && !chain.user.is_empty() {
            self.push_chain(ip_in(CpuMode::User), chain.user.before(1), &mut view);
            // Each is the address of the call itself.
            self.frames
                .extend(sample.branches.iter().step_by(3).map(|from| view.frame_at(from, FrameRole::Instruction)));
            // The hardware forgets the outermost calls first, and does not say when it has.
            return Ok(Outcome::Ended(StackEnd::DepthLimit));
        }

        self.push_chain(ip_in(CpuMode::User), chain.user, &mut view);
        self.apply_link_register(first_user, chain.user, sample.user.as_ref(), site.header, &mut view)?;
        let limit = Some(usize::from(attr.max_chain_depth)).filter(|&limit| limit > 0).unwrap_or(DEFAULT_DEPTH_LIMIT);
        let is_at_limit = chain.kernel.len() + chain.user.len() >= limit;
        Ok(Outcome::Ended(match graph {
            CallGraph::None => StackEnd::NotRecorded,
            CallGraph::FramePointers if attr.leaves_out_user_chain() => StackEnd::NotRecorded,
            // A kernel thread has no user part.
            _ if self.frames.len() == first_user && !is_at_limit => StackEnd::Whole,
            _ => self.end_of_chain(first_user, is_at_limit, &view),
        }))
    }

    /// Completes a sample's own frames with the user part that the kernel delivered later.
    pub fn complete(&mut self, own: &[FrameId], user: Words, site: Site) -> StackEnd {
        let is_in_kernel = |&&frame: &&FrameId| site.code.kind_of(frame).is_kernel();
        self.frames.clear();
        self.frames.extend(own);
        let has_user_leaf = own.len() == 1 && own.iter().find(is_in_kernel).is_none();
        let first_user = if has_user_leaf { 0 } else { own.len() };
        let mut view = site.code.view(Some(site.process), site.header, site.time);
        self.push_chain(None, user, &mut view);
        if has_user_leaf && !user.is_empty() {
            self.frames.remove(1);
        }
        self.end_of_chain(first_user, false, &view)
    }

    #[inline]
    fn push_chain(&mut self, ip: Option<u64>, chain: Words, view: &mut View) {
        self.frames.extend(ip.or(chain.get(0)).map(|ip| view.frame_at(ip, FrameRole::Instruction)));
        self.frames.extend(chain.from(1).iter().map(|address| view.frame_at(address, FrameRole::Return)));
    }

    /// The kernel follows a frame pointer for as long as it leads to memory, so a chain often ends in rubbish.
    fn end_of_chain(&mut self, first_user: usize, is_at_limit: bool, view: &View) -> StackEnd {
        let mut is_at_limit = is_at_limit;
        while self.frames.len() > first_user + 1
            && self.frames.pop_if(|&mut frame| view.describe(frame).1 == BinaryKind::Unmapped).is_some()
        {
            is_at_limit = false;
        }
        if is_at_limit { StackEnd::DepthLimit } else { StackEnd::Unjudged }
    }

    /// Where calls leave the return address in a register, only the unwind tables say whether it is still there.
    #[inline]
    fn apply_link_register(
        &mut self,
        leaf: usize,
        chain: Words,
        user: Option<&UserState>,
        header: &Header,
        view: &mut View,
    ) -> Result<(), NeedsImage> {
        let Some(arch) = self.arch(header, user).filter(|_| !chain.is_empty()) else { return Ok(()) };
        if std::ptr::eq(arch, &ARM64)
            && let Some(link) = user.and_then(|user| arch.link_register(user))
        {
            let link = link & arch.code_mask(view.highest_address());
            let place = self.walker.rules.return_place(self.frames[leaf], arch, view)?;
            if matches!(place, ReturnPlace::LinkRegister { .. }) && chain.get(1) != Some(link) {
                self.frames.insert(leaf + 1, view.frame_at(link, FrameRole::Return));
            }
        } else if std::ptr::eq(arch, &PPC64) && chain.len() >= 3 {
            // The kernel gives both the link register and the slot where it may have been saved.
            match self.walker.rules.return_place(self.frames[leaf], arch, view)? {
                ReturnPlace::Stack => drop(self.frames.remove(leaf + 1)),
                ReturnPlace::LinkRegister { has_frame: true } => drop(self.frames.remove(leaf + 2)),
                ReturnPlace::Unknown if chain.get(1) == chain.get(2) => drop(self.frames.remove(leaf + 1)),
                _ => {}
            }
        }
        Ok(())
    }

    #[inline]
    fn arch(&mut self, header: &Header, user: Option<&UserState>) -> Option<&'static Arch> {
        let is_64_bit = user.is_none_or(|user| user.is_64_bit);
        match &header.features.info.architecture {
            Some(machine) => {
                *self.arch_by_width[usize::from(is_64_bit)].get_or_insert_with(|| Arch::named(machine, is_64_bit))
            }
            None => Arch::by_registers(user?),
        }
    }
}
