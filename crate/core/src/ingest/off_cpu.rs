//! Waits: from switch records, with the stack of the sample that the switch caused, and from perf's BPF program.

use hashbrown::HashMap;

use super::costs::SampleRef;
use super::tasks::Tasks;
use crate::model::*;
use crate::perfdata::{Header, RawSample, Stamp};
use crate::source::Cursor;

#[derive(Clone, Copy)]
struct Wait {
    start: u64,
    end: u64,
    command: CommandId,
    cpu: u16,
    is_preempted: bool,
    /// A deferred stack is complete only later, so it is not copied yet.
    stack_of: Option<SampleRef>,
}

#[derive(Default)]
struct ThreadState {
    /// The sample of the switch that is under way.
    leaving: Option<SampleRef>,
    leaves_runnable: bool,
    wait: Option<Wait>,
    running_since: Option<u64>,
    time_on_cpu: u64,
}

#[derive(Default)]
pub struct OffCpu {
    threads: HashMap<ThreadId, ThreadState>,
    waits: Vec<Wait>,
    has_switch_samples: bool,
}

pub struct Waits {
    pub blocked: Series,
    pub preempted: Series,
    pub time_on_cpu: HashMap<ThreadId, u64>,
}

impl OffCpu {
    /// Before Linux 4.17, only the tracepoint's `task_state` tells preemption from blocking.
    pub fn note_switch_sample(&mut self, thread: ThreadId, sample: SampleRef, task_state: Option<i64>) {
        const SLEEPING_STATES: i64 = 0xff;
        self.has_switch_samples = true;
        let state = self.threads.entry(thread).or_default();
        (state.leaving, state.leaves_runnable) =
            (Some(sample), task_state.is_some_and(|bits| bits & SLEEPING_STATES == 0));
    }

    pub fn switch_out(&mut self, thread: ThreadId, tasks: &Tasks, is_preempted: bool, time: u64, cpu: u16) {
        let state = self.threads.entry(thread).or_default();
        let since = state.running_since.take().or(tasks.threads[thread].started).unwrap_or(time);
        state.time_on_cpu += time.saturating_sub(since);
        // A wait that is still open lost its end, and is dropped rather than guessed.
        let (command, stack_of) = (tasks.command(thread, time), state.leaving.take());
        let is_preempted = is_preempted || (stack_of.is_some() && state.leaves_runnable);
        state.wait = Some(Wait { start: time, end: time, command, cpu, is_preempted, stack_of });
    }

    pub fn switch_in(&mut self, thread: ThreadId, time: u64) {
        let state = self.threads.entry(thread).or_default();
        (state.running_since, state.leaving) = (Some(time), None);
        self.waits.extend(state.wait.take().map(|wait| Wait { end: time, ..wait }));
    }

    /// `None` if the recording has no switches. Call it before the series are sorted.
    pub fn finish(mut self, series: &Column<SeriesId, Series>, tasks: &Tasks, end: u64) -> Option<Waits> {
        let mut time_on_cpu = HashMap::new();
        let mut threads: Vec<_> = self.threads.into_iter().collect();
        threads.sort_by_key(|&(thread, _)| thread);
        for (thread, state) in threads {
            let exited = tasks.threads[thread].exited;
            // CPU-wide records include a thread's last switch, after which it is dead and not waiting.
            self.waits.extend(state.wait.filter(|_| exited.is_none()).map(|wait| Wait { end, ..wait }));
            let last_run = state.running_since.map_or(0, |since| exited.unwrap_or(end).saturating_sub(since));
            time_on_cpu.insert(thread, state.time_on_cpu + last_run);
        }
        let without_stack = if self.has_switch_samples { StackEnd::NoUserStack } else { StackEnd::NotRecorded };
        let [mut blocked, mut preempted] =
            [Activity::Blocked, Activity::Preempted].map(|activity| Series { activity, ..Series::default() });
        for wait in self.waits.iter().filter(|wait| wait.end > wait.start) {
            let stack =
                wait.stack_of.map_or(without_stack.root(), |sample| series[sample.series].stack[sample.index as usize]);
            let sample =
                Sample { time: wait.start, weight: wait.end - wait.start, stack, command: wait.command, cpu: wait.cpu };
            if wait.is_preempted { preempted.push(sample) } else { blocked.push(sample) }
        }
        (!blocked.is_empty() || !preempted.is_empty()).then_some(Waits { blocked, preempted, time_on_cpu })
    }
}

/// Puts the fields of a `perf record --off-cpu` sample where other samples have them. Its time becomes the wait's start.
pub fn unwrap_bpf_sample(sample: &mut RawSample, tasks: &Tasks, header: &Header) {
    /// Totals are stamped from here up, so that they sort behind everything.
    const FAKE_TIMES: u64 = 0xffff_ffff_0000_0000;
    let mut raw = Cursor::new(sample.raw, header.big_endian);
    let mut unwrap = || {
        let (pid, tid, period, depth) = (raw.i32()?, raw.i32()?, raw.u64()?, raw.u64()?);
        // Some recorders swap the two.
        let is_swapped = tasks.known_thread(pid, tid).is_none() && tasks.known_thread(tid, pid).is_some();
        let (pid, tid) = if is_swapped { (tid, pid) } else { (pid, tid) };
        (sample.chain, sample.period, sample.stamp) =
            (raw.words(depth)?, Some(period), Stamp { pid, tid, ..sample.stamp });
        Some(())
    };
    unwrap();
    (sample.ip, sample.mode) = (None, crate::perfdata::CpuMode::User);
    let end = sample.stamp.time.filter(|&end| end < FAKE_TIMES);
    sample.stamp.time = Some(end.map_or(NO_TIME, |end| end.saturating_sub(sample.period.unwrap_or(0))));
}
