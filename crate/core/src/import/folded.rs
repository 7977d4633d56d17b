//! Folded stacks: a line of `ROOT;...;LEAF WEIGHT` for each stack.

use bstr::ByteSlice;
use hashbrown::HashMap;

use super::check_growth;
use super::text::Text;
use crate::error::{Error, Result};
use crate::host::{Host, Unattended};
use crate::model::{NO_CPU, NO_TIME, NamedFrame, NamedSample, ProfileBuilder, Unit};
use crate::source::InputFile;

const SURVEYED_BYTES: u64 = 256 << 10;
/// The kernel cuts a thread's name to this.
const MAX_THREAD_NAME: usize = 15;
/// First parts that are short enough for thread names, but more likely functions.
const ENTRY_POINTS: [&str; 10] =
    ["main", "_start", "start", "clone", "clone3", "__clone", "__clone3", "start_thread", "runtime.main", "[unknown]"];

enum Line<'a> {
    /// Blank, or a comment.
    Empty,
    Stack {
        stack: &'a str,
        weight: &'a str,
    },
    Other,
}

impl<'a> Line<'a> {
    fn of(line: &'a str) -> Self {
        let line = line.trim_end_matches([' ', '\t', '\r', '\n']);
        match split_number(line) {
            _ if line.is_empty() || line.starts_with('#') && !line.contains(';') => Self::Empty,
            Some((stack, weight)) => Self::Stack { stack, weight },
            None => Self::Other,
        }
    }
}

/// Takes a number off the end.
fn split_number(text: &str) -> Option<(&str, &str)> {
    let (rest, number) = text.rsplit_once([' ', '\t'])?;
    let is_number =
        number.splitn(2, '.').all(|digits| !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit()));
    is_number.then_some((rest.trim_end_matches([' ', '\t']), number))
}

/// Statements and prose put a space or nothing after a semicolon.
fn is_call_chain(stack: &str) -> bool {
    stack.contains(';') && stack.split(';').skip(1).all(|name| !name.is_empty() && !name.starts_with([' ', '\t']))
}

/// As in kallsyms and perf maps, whose names may hold semicolons and end in digits.
fn starts_with_address(stack: &str) -> bool {
    let is_hex = |word: &str| u64::from_str_radix(word.trim_start_matches("0x"), 16).is_ok();
    let words: Vec<_> = stack.splitn(3, ' ').collect();
    matches!(words[..], [address, size_or_kind, _] if is_hex(address) && (size_or_kind.len() == 1 || is_hex(size_or_kind)))
}

/// Minified scripts and styles are also one long line with semicolons.
fn is_like_function(name: &str) -> bool {
    let is_balanced = |open, close| name.matches(open).count() == name.matches(close).count();
    is_balanced('{', '}') && is_balanced('(', ')') && (!name.contains(['=', '"']) || name.contains("operator"))
}

pub fn recognise(head: &str) -> bool {
    if head.contains('\0') {
        return false;
    }
    let (mut stacks, mut chains, mut others) = (0, 0, 0);
    for text in head.split_inclusive(['\n', '\r']) {
        match Line::of(text) {
            Line::Empty => {}
            Line::Stack { stack, .. } if !starts_with_address(stack) => {
                stacks += 1;
                chains += usize::from(is_call_chain(stack));
            }
            // One deep stack of long names can fill the head.
            Line::Other if text.len() >= 2000 && !text.ends_with(['\n', '\r']) => {
                let whole_names = text.rsplit_once(';').unwrap_or_default().0;
                chains += usize::from(is_call_chain(whole_names) && whole_names.split(';').all(is_like_function));
            }
            Line::Other if !text.ends_with(['\n', '\r']) => {}
            _ => others += 1,
        }
    }
    chains > 0 && chains >= stacks / 4 && others <= stacks / 10
}

pub fn read(file: &InputFile, host: &dyn Host, builder: &mut ProfileBuilder) -> Result<()> {
    // The first lines nearly always tell, which spares a pass over the whole file.
    let mut opening = Survey::default();
    let start = InputFile { path: file.path.clone(), bytes: file.bytes.slice(0, SURVEYED_BYTES) };
    each_line(&start, &Unattended, |_, line| {
        opening.see(&line);
        Ok(())
    })?;
    let survey = read_as(opening.has_threads(), file, host, builder)?;
    if survey.is_comparison() {
        return Err(Error::unusable(format!(
            "{} has two weights on each line, so it is a comparison already. Open the two profiles and compare them here.",
            file.path
        )));
    }
    if survey.has_threads() != opening.has_threads() {
        *builder = ProfileBuilder::default();
        read_as(survey.has_threads(), file, host, builder)?;
    }
    Ok(())
}

fn read_as(has_threads: bool, file: &InputFile, host: &dyn Host, builder: &mut ProfileBuilder) -> Result<Survey> {
    let mut survey = Survey::default();
    let series = builder.add_event("samples", Unit::Count);
    let mut threads: HashMap<String, i32> = HashMap::new();
    let mut total: u64 = 0;
    let (mut skipped, mut first_skipped) = (0, None);
    each_line(file, host, |number, line| {
        survey.see(&line);
        match line {
            Line::Empty => {}
            Line::Other => (skipped, first_skipped) = (skipped + 1, first_skipped.or(Some(number))),
            Line::Stack { stack, weight: digits } => {
                let refuse =
                    |fault| Error::unusable(format!("{}, line {number}: the weight {digits} {fault}.", file.path));
                let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "0"));
                if fraction != "0" {
                    return Err(refuse("is not a whole number. Scale the weights to a smaller unit"));
                }
                let weight = whole.parse().ok().filter(|&weight| total.checked_add(weight).is_some());
                let weight = weight.ok_or_else(|| refuse("makes the total too large"))?;
                total += weight;
                let mut names = stack.split(';');
                let command = if has_threads { names.next().unwrap_or_default() } else { "all" };
                let next_tid = threads.len() as i32 + 1;
                let tid = *threads.entry_ref(command).or_insert(next_tid);
                check_growth(file, builder.size() + memchr::memchr_iter(b';', stack.as_bytes()).count() as u64)?;
                let frames: &Vec<_> = &names.filter(|name| !name.is_empty()).map(frame).collect();
                let sample = NamedSample { time: NO_TIME, weight, pid: tid, tid, command, cpu: NO_CPU, frames };
                if weight > 0 {
                    builder.add_sample(series, sample);
                }
            }
        }
        Ok(())
    })?;
    if let Some(first) = first_skipped {
        let damage =
            format!("Lines that do not end in a weight were skipped: {skipped}, the first being line {first}.");
        builder.recording().flaws.damage.push(damage);
    }
    Ok(survey)
}

/// What the lines so far show of things that the format does not tell.
#[derive(Default)]
struct Survey {
    stacks: u64,
    has_long_root: bool,
    has_other_root: bool,
    has_single_weight: bool,
}

impl Survey {
    fn see(&mut self, line: &Line) {
        if let Line::Stack { stack, .. } = line {
            let root = stack.split(';').next().unwrap_or_default();
            self.has_long_root |= root.chars().nth(MAX_THREAD_NAME).is_some();
            self.has_other_root |= !ENTRY_POINTS.contains(&root);
            self.has_single_weight = self.has_single_weight || split_number(stack).is_none();
            self.stacks += 1;
        }
    }

    /// Whether lines start with a thread's name, as those made from perf recordings do.
    fn has_threads(&self) -> bool {
        self.has_other_root && !self.has_long_root
    }

    fn is_comparison(&self) -> bool {
        self.stacks > 1 && !self.has_single_weight
    }
}

fn each_line(file: &InputFile, host: &dyn Host, mut take: impl FnMut(u64, Line) -> Result<()>) -> Result<()> {
    let (mut text, mut number) = (Text::open(file, host)?, 0);
    while let Some(line) = text.line()? {
        number += 1;
        check_growth(file, number)?;
        take(number, Line::of(&line.to_str_lossy()))?;
    }
    Ok(())
}

/// The FlameGraph scripts mark kernel, inlined and JIT frames with a suffix.
fn frame(name: &str) -> NamedFrame<'_> {
    let plain = |function| NamedFrame { function, ..NamedFrame::default() };
    match name.split_at_checked(name.len().saturating_sub(4)) {
        Some((function, "_[k]")) => NamedFrame { binary: "[kernel.kallsyms]", ..plain(function) },
        Some((function, "_[i]")) => NamedFrame { inlined: true, ..plain(function) },
        Some((function, "_[j]")) => plain(function),
        _ => plain(name),
    }
}
