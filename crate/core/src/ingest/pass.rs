//! One pass over a recording's records: hands each to the part that it concerns.

use std::sync::Arc;

use hashbrown::HashMap;

use super::branches::BranchCounter;
use super::code::Code;
use super::costs::{Costs, SampleRef, is_off_cpu_time};
use super::gaps::Gaps;
use super::join::CutStacks;
use super::off_cpu::{OffCpu, unwrap_bpf_sample};
use super::stack_trie::StackTrie;
use super::stacks::{FrameFinder, Outcome, Site};
use super::tasks::Tasks;
use super::{Ingested, Needs, Options, derived};
use crate::binary::{HeadStart, Image, LiveCode, Locator};
use crate::model::*;
use crate::perfdata::{CpuMode, Header, Mapping, RawSample, Reader, Record, Slot};
use crate::source::Words;
use crate::tracepoint;
use crate::unwind::NeedsImage;

enum Purpose {
    Cost,
    /// Its stack is where the thread goes to wait.
    Switch(Option<tracepoint::Format>),
    BpfOffCpu,
}

/// A sample whose user stack is still to come.
struct Deferred {
    cookie: u64,
    samples: Vec<SampleRef>,
    frames: Vec<FrameId>,
}

pub struct Pass {
    tasks: Tasks,
    code: Code,
    finder: FrameFinder,
    trie: StackTrie,
    costs: Costs,
    off_cpu: OffCpu,
    gaps: Gaps,
    branches: BranchCounter,
    cut_stacks: CutStacks,
    deferred: HashMap<ThreadId, Vec<Deferred>>,
    /// By attr, from the first sample on, by when a pipe has named its events.
    purposes: Vec<Purpose>,
    images: HashMap<BinaryId, Arc<Image>>,
    head_start: HeadStart,
    binaries_seen: usize,
    last_time: u64,
    last_sample_time: u64,
    short_records: u64,
    was_misled: bool,
}

impl Pass {
    pub fn new(options: Options) -> Self {
        Self {
            tasks: Tasks::default(),
            code: Code::new(),
            finder: FrameFinder::default(),
            trie: StackTrie::default(),
            costs: Costs::default(),
            off_cpu: OffCpu::default(),
            gaps: Gaps::default(),
            branches: BranchCounter::default(),
            cut_stacks: CutStacks::new(options.join_cut_stacks),
            deferred: HashMap::new(),
            purposes: Vec::new(),
            images: HashMap::new(),
            head_start: HeadStart::default(),
            binaries_seen: 0,
            last_time: 0,
            last_sample_time: 0,
            short_records: 0,
            was_misled: false,
        }
    }

    /// Whether a map, name or fork came after samples that it concerned.
    pub fn was_misled(&self) -> bool {
        self.was_misled
    }

    /// The samples and stack frames so far.
    pub fn size(&self) -> u64 {
        (self.costs.series.iter().map(Series::len).sum::<usize>() + self.trie.stacks.parent.len()) as u64
    }

    pub async fn take_batch(&mut self, reader: &Reader, locator: &mut Locator) {
        // The browser optimises a function between calls only, so no call may last long.
        const RUN: usize = 256;
        for mut run in reader.batch().chunks(RUN) {
            while let Err(NeedsImage(binary)) = self.take_run(&mut run, reader) {
                let image = self.locate(binary, reader, locator).await;
                self.finder.walker.rules.supply(binary, image.clone());
                self.images.insert(binary, image);
            }
        }
        for binary in self.code.files.wanted.ids().skip(self.binaries_seen) {
            if self.code.files.wanted[binary].binary.kind == BinaryKind::File {
                let image = self.locate(binary, reader, locator).await;
                self.head_start.plan(&image);
            }
        }
        self.binaries_seen = self.code.files.wanted.len();
        self.head_start.step();
    }

    async fn locate(&self, binary: BinaryId, reader: &Reader, locator: &mut Locator) -> Arc<Image> {
        let features = &reader.header().features;
        locator.describe(&features.info, self.code.kernel_binary(features).as_ref());
        locator.image(&self.code.files.wanted[binary]).await
    }

    /// Leaves in `run` the record that needs an image, and those behind it.
    #[inline(never)]
    fn take_run(&mut self, run: &mut &[Slot], reader: &Reader) -> Result<(), NeedsImage> {
        while let [slot, rest @ ..] = run {
            match reader.record(slot) {
                Some(Record::Sample(sample)) => self.take_sample(sample, slot.time, reader.header())?,
                Some(record) => self.take_side_band(record, slot.time, reader.header())?,
                None => self.short_records += 1,
            }
            *run = rest;
        }
        Ok(())
    }

    #[inline]
    fn take_sample(&mut self, mut raw: RawSample, time: u64, header: &Header) -> Result<(), NeedsImage> {
        if self.purposes.len() < header.attrs.len() {
            self.purposes = purposes(header);
        }
        let purpose = &self.purposes[raw.attr];
        let mut stamped = time;
        if let Purpose::BpfOffCpu = purpose {
            unwrap_bpf_sample(&mut raw, &self.tasks, header);
            stamped = raw.stamp.time.unwrap_or(NO_TIME);
        }
        let thread = self.tasks.thread(raw.stamp.pid, raw.stamp.tid);
        let process = self.tasks.threads[thread].process;
        let outcome = self
            .finder
            .find(&raw, Site { code: &mut self.code, process: &mut self.tasks.code[process], header, time })?;

        if !raw.branches.is_empty() {
            self.branches
                .add(&raw, Site { code: &mut self.code, process: &mut self.tasks.code[process], header, time });
        }

        let frames = &self.finder.frames;
        let stack = match outcome {
            Outcome::Ended(end) | Outcome::Unwound(end, _) => self.trie.intern(thread, end, frames),
            Outcome::Deferred { .. } => StackEnd::NoUserStack.root(),
        };
        let sample =
            Sample { time: stamped, weight: 0, stack, command: self.tasks.command(thread, time), cpu: raw.stamp.cpu };
        self.costs.add(&raw, sample, thread, header);
        let added = &self.costs.added;
        match outcome {
            Outcome::Ended(_) => {}
            Outcome::Unwound(end, first_user) => {
                let user = (&frames[first_user..], &self.finder.walker.stack_pointers[..]);
                self.cut_stacks.note(thread, end, user, added, stack, &self.trie.stacks);
            }
            Outcome::Deferred { cookie } => {
                self.deferred.entry(thread).or_default().push(Deferred {
                    cookie,
                    samples: added.clone(),
                    frames: frames.clone(),
                });
            }
        }
        if let (Purpose::Switch(format), Some(&sample)) = (purpose, added.first()) {
            let state = format.as_ref().and_then(|format| format.integer("prev_state", raw.raw));
            self.off_cpu.note_switch_sample(thread, sample, state);
        }
        if stamped != NO_TIME {
            self.gaps.note_sample(time, raw.stamp.cpu);
            self.last_sample_time = self.last_sample_time.max(time);
            self.tasks.relied_on_until[process] = self.tasks.relied_on_until[process].max(time);
        }
        Ok(())
    }

    fn take_side_band(&mut self, record: Record, time: u64, header: &Header) -> Result<(), NeedsImage> {
        match record {
            Record::Map(mapping) => self.take_mapping(&mapping, time)?,
            Record::Name { pid, tid, name, is_exec } => {
                let thread = self.tasks.thread(pid, tid);
                self.tasks.set_name(thread, String::from_utf8_lossy(name).into_owned(), time);
                let process = self.about_to_change(pid, time);
                if is_exec && time != 0 {
                    self.tasks.exec(process, time);
                }
            }
            Record::Fork { pid, tid, parent_pid, parent_tid, is_synthesized } => {
                self.tasks.fork((pid, tid), (parent_pid, parent_tid), is_synthesized, time);
                self.about_to_change(pid, time);
            }
            Record::Exit { pid, tid } => {
                let thread = self.tasks.thread(pid, tid);
                self.tasks.threads[thread].exited = Some(time);
            }
            Record::Lost { records, stamp } => self.gaps.buffer_overflowed(records, time, stamp.cpu),
            Record::LostSamples { samples, stamp } => {
                self.gaps.samples_lost(samples, stamp.time.unwrap_or(0), stamp.cpu)
            }
            Record::Throttle { counter, is_start: true, stamp } => {
                self.gaps.throttle(counter, time, stamp.cpu, self.tasks.thread(stamp.pid, stamp.tid));
            }
            Record::Throttle { counter, .. } => self.gaps.unthrottle(counter, time),
            // The idle task does not wait for anything.
            Record::Switch { stamp, .. } if stamp.tid <= 0 => {}
            Record::Switch { is_out, is_preempted, stamp } => match self.tasks.thread(stamp.pid, stamp.tid) {
                thread if is_out => self.off_cpu.switch_out(thread, &self.tasks, is_preempted, time, stamp.cpu),
                thread => self.off_cpu.switch_in(thread, time),
            },
            Record::KernelSymbol { start, length, name, is_bpf, is_removed } => {
                self.code.change_generated_kernel_code(start, length, (!is_removed).then_some(name), is_bpf, time);
            }
            Record::DeferredChain { cookie, addresses, stamp } => {
                let thread = self.tasks.thread(stamp.pid, stamp.tid);
                self.take_deferred(thread, Some((cookie, addresses)), time, header);
            }
            Record::Sample(_) | Record::Ignored => {}
        }
        self.last_time = self.last_time.max(time);
        Ok(())
    }

    fn about_to_change(&mut self, pid: i32, time: u64) -> ProcessId {
        let process = self.tasks.process(pid);
        self.was_misled |= time < self.tasks.relied_on_until[process];
        process
    }

    fn take_mapping(&mut self, mapping: &Mapping, time: u64) -> Result<(), NeedsImage> {
        if mapping.mode == CpuMode::Kernel {
            self.was_misled |= time < self.last_sample_time;
            self.code.map_into_kernel(mapping, time);
        } else if mapping.mode == CpuMode::User && mapping.is_executable {
            let process = self.about_to_change(mapping.pid, time);
            let process = &mut self.tasks.code[process];
            let binary = Binary { path: mapping.path.to_vec(), build_id: Vec::new(), kind: BinaryKind::JitDump };
            // A JIT maps its log only to tell the recording where that is.
            if binary.file_name().starts_with(b"jit-") && mapping.path.ends_with(b".dump") {
                let binary = self.code.files.add_binary(binary, 0);
                let image = self.images.get(&binary).ok_or(NeedsImage(binary))?;
                process.jit = image.jit_dump().map(|dump| (binary, LiveCode::new(dump.clone())));
            }
            process.space.insert(self.code.files.user_map(mapping, &process.space, time));
        }
        Ok(())
    }

    /// Completes the thread's samples that have the cookie. Those with an older cookie will never get their part.
    fn take_deferred(&mut self, thread: ThreadId, user: Option<(u64, Words)>, time: u64, header: &Header) {
        let process = self.tasks.threads[thread].process;
        let waiting = self.deferred.entry(thread).or_default();
        let due = user.map_or(waiting.len(), |(cookie, _)| {
            waiting.iter().rposition(|sample| sample.cookie == cookie).map_or(0, |last| last + 1)
        });
        for Deferred { cookie, samples, frames } in waiting.drain(..due) {
            let stack = match user.filter(|&(delivered, _)| delivered == cookie) {
                Some((_, addresses)) => {
                    let site = Site { code: &mut self.code, process: &mut self.tasks.code[process], header, time };
                    let end = self.finder.complete(&frames, addresses, site);
                    self.trie.intern(thread, end, &self.finder.frames)
                }
                None => self.trie.intern(thread, StackEnd::NoUserStack, &frames),
            };
            samples.iter().for_each(|sample| self.costs.series[sample.series].stack[sample.index as usize] = stack);
        }
    }

    pub fn finish(mut self, mut header: Header) -> Ingested {
        let end = self.last_time.max(self.last_sample_time);
        for thread in self.tasks.threads.ids().filter(|thread| self.deferred.contains_key(thread)).collect::<Vec<_>>() {
            self.take_deferred(thread, None, end, &header);
        }
        if self.short_records > 0 {
            header.damaged(format!("{} records are too short for their fields, and were skipped.", self.short_records));
        }
        self.cut_stacks.join(&mut self.costs.series, &mut self.trie, &mut self.code);
        self.code.finish(&header.features);
        let events = self.costs.events(&header);
        let waits = self.off_cpu.finish(&self.costs.series, &self.tasks, end);
        let (gaps, lost_records) = self.gaps.finish();
        let kernel = self.code.kernel_binary(&header.features);
        let unreached_files = self.code.files.unreached();
        let wanted = self.code.files.wanted;

        let mut recording = Recording {
            info: header.features.info.clone(),
            events: Column::default(),
            series: self.costs.series,
            processes: self.tasks.processes,
            threads: self.tasks.threads,
            commands: self.tasks.commands,
            binaries: wanted.iter().map(|wanted| wanted.binary.clone()).collect(),
            frames: self.code.frames,
            stacks: self.trie.stacks,
            gaps,
            branches: self.branches.finish(),
            flaws: Flaws {
                lost_records,
                unreached_files,
                needed_copy_bytes: self.cut_stacks.needed_copy_bytes(),
                ..header.flaws.clone()
            },
            start: 0,
            end,
        };
        derived::set_events(&mut recording, events, waits);
        recording.series.iter_mut().for_each(Series::sort_by_time);
        let first_times = recording.series.iter().filter_map(|series| series.time.first());
        recording.start = first_times.copied().min().unwrap_or(end).min(end);
        let unwound_with = self.images.into_iter().map(|(binary, image)| (wanted[binary].clone(), image)).collect();
        Ingested { recording, needs: Needs { wanted, kernel, unwound_with } }
    }
}

fn purposes(header: &Header) -> Vec<Purpose> {
    let formats = tracepoint::formats(&header.features.tracing_data);
    let purpose = |attr: &crate::perfdata::Attr| {
        let traced = attr.is_tracepoint().then(|| attr.name.clone().or(formats.name(attr.config))).flatten();
        if attr.counts_context_switches() || traced.is_some_and(|name| name.starts_with("sched:sched_switch")) {
            let format = formats.get(attr.config).filter(|_| attr.is_tracepoint());
            Purpose::Switch(format.map(|text| tracepoint::Format::parse(text, header.big_endian)))
        } else if is_off_cpu_time(attr) {
            Purpose::BpfOffCpu
        } else {
            Purpose::Cost
        }
    };
    header.attrs.iter().map(purpose).collect()
}
