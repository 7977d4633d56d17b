//! Every form of recording gives perf's own counts and stacks.

use std::io::Write;
use std::process::Stdio;

use serde_json::Value;

use crate::support::{Run, Tally, answers, leaf, recorded_bytes, regroup, tally};

/// Evens out two differences from perf. It prints the return type of a template, and where it cannot unwind at all (in
/// `execve`, or with a thread's stack not yet touched) it leaves out the user frame from which the kernel was entered.
fn comparable(stacks: Tally) -> Tally {
    let mut sums = Tally::new();
    for (stack, samples) in stacks {
        let mut frames: Vec<_> = stack.split(';').map(|frame| frame.trim_start_matches("void ")).collect();
        if frames.get(2).is_some_and(|frame| frame.starts_with("entry_SYSCALL") || frame.starts_with("asm_exc")) {
            frames.remove(1);
        }
        *sums.entry(frames.join(";")).or_default() += samples;
    }
    sums
}

fn assert_matches_answers(name: &str) {
    let (run, expected) = (Run::whole(name), answers(name));
    let report = run.report();

    let commands = report["commands"].as_array().unwrap().iter();
    let commands: Tally =
        commands.map(|row| (row["name"].as_str().unwrap().to_owned(), row["samples"].as_u64().unwrap())).collect();
    assert_eq!(commands, tally(&expected["commands"]));

    let events: Vec<_> =
        report["events"].as_array().unwrap().iter().filter(|event| event["derived"] == false).collect();
    let expected_events = expected["events"].as_array().unwrap();
    assert_eq!(events.len(), expected_events.len());
    for (event, expected) in events.into_iter().zip(expected_events) {
        let name = event["name"].as_str().unwrap();
        // Where the file holds no name, perf makes one up with modifiers of its own.
        assert!(expected["name"].as_str().unwrap().starts_with(name), "{name} is not {}", expected["name"]);
        assert_eq!((&event["samples"], &event["cost"]), (&expected["samples"], &expected["cost"]), "{name}");
        let stacks = run.folded(&["--event", name, "--weight", "samples", "--no-inline"]);
        assert_eq!(comparable(stacks), comparable(tally(&expected["stacks"])));
    }
}

macro_rules! fixtures_match_their_answers {
    ($($test:ident)*) => {$(
        #[test]
        fn $test() {
            assert_matches_answers(&stringify!($test).replace('_', "-"));
        }
    )*};
}

fixtures_match_their_answers! {
    example dwarf frame_pointers second_build group kernel compressed pipe threads killed off_cpu tracepoint cut_stacks
    rehearsal markup i686 armv7l aarch64 riscv64 ppc64le s390x
}

#[test]
fn an_inlined_function_takes_the_self_cost() {
    for name in ["dwarf", "frame-pointers"] {
        let stacks = Run::whole(name).folded(&["--weight", "samples"]);
        assert_eq!(regroup(&stacks, leaf), tally(&answers(name)["events"][0]["innermost"]), "{name}");
        assert!(stacks.contains_key("kitchen;_start;main;cook;stir;whisk"), "{stacks:?}");
    }
}

#[test]
fn stacks_are_weighted_by_cost_unless_told_otherwise() {
    let faults = Run::whole("group").folded(&["--event", "page-faults"]);
    assert_eq!(faults.values().sum::<u64>(), answers("group")["events"][1]["cost"]);
}

#[test]
fn time_off_the_cpu_goes_to_the_function_that_slept() {
    let stacks = Run::whole("off-cpu").folded(&["--event", "off-cpu", "--no-inline"]);
    assert_eq!(stacks.values().sum::<u64>(), answers("off-cpu")["off_cpu"]);
    let below_main = regroup(&stacks, |stack| stack.split(';').nth(3).unwrap_or(stack));
    let milliseconds = |function: &str| below_main[function] / 1_000_000;
    assert!((100..110).contains(&milliseconds("nap")), "{below_main:?}");
    assert!((200..210).contains(&milliseconds("doze")), "{below_main:?}");
}

#[test]
fn a_piped_recording_is_read_from_standard_input() {
    let run = Run::new("-").with("pipe");
    let mut child = run.command("report", &["--json"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&recorded_bytes("pipe")).unwrap();
    let report: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(report["events"][0]["samples"], answers("pipe")["events"][0]["samples"]);
}

#[test]
fn a_recording_cut_anywhere_gives_its_whole_samples_or_a_message() {
    let bytes = recorded_bytes("dwarf");
    let mut rng = fastrand::Rng::with_seed(1);
    let mut lengths: Vec<_> = (0..24).map(|power| rng.usize(..bytes.len().min(2 << power))).collect();
    lengths.sort_unstable();
    let mut most = 0;
    for length in lengths {
        let output = Run::of_bytes(&bytes[..length]).with("dwarf/kitchen").output("report", &["--json"]);
        let samples = match output.status.code() {
            Some(0) => {
                serde_json::from_slice::<Value>(&output.stdout).unwrap()["events"][0]["samples"].as_u64().unwrap()
            }
            Some(1) if !output.stderr.is_empty() => 0,
            _ => panic!("cut at {length}: {output:?}"),
        };
        assert!(samples >= most, "cut at {length}: {samples} samples, but a shorter file had {most}");
        most = samples;
    }
    assert!(most > 0);
}
