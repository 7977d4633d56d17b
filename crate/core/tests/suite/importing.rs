//! Other tools' profiles.

use itertools::Itertools;
use stackglass_core::error::Result;
use stackglass_core::host::Unattended;
use stackglass_core::import::{self, ImportFormat, recognise};
use stackglass_core::model::{Profile, Recording};

use crate::java_log::LOG;
use crate::packing::{input, mutate, ways_to_save};
use crate::stacks::stacks;

fn open(content: impl AsRef<[u8]>) -> Result<Profile> {
    let content = content.as_ref();
    import::read(recognise(&content[..content.len().min(16 << 10)]).unwrap(), &input("file", content), &Unattended)
}

fn refusal(content: impl AsRef<[u8]>) -> String {
    open(content).err().unwrap().to_string()
}

#[test]
fn folded_stacks_open_however_they_were_saved() {
    let clean = "app;main;f(int, char) 3\napp;main;g_[i];read_[k] 2\nio thread;wait 5\n";
    for text in ways_to_save(&format!("# profile\n\n{clean}")) {
        let profile = open(text).unwrap();
        assert_eq!(stacks(&profile, "samples"), ["app;main;f(int, char) 3", "app;main;g;read 2", "io thread;wait 5"]);
        assert!(profile.recording.flaws.damage.is_empty());
    }
}

#[test]
fn a_root_function_is_not_taken_for_a_thread() {
    for root in ["main", "<module> (script.py:12)"] {
        assert_eq!(stacks(&open(format!("{root};work 1\n")).unwrap(), "samples"), [format!("all;{root};work 1")]);
    }
}

#[test]
fn the_last_line_can_still_tell_what_the_roots_are() {
    let ending_in =
        |root: &str, last: &str| stacks(&open(format!("{root};work 1\n").repeat(40_000) + last).unwrap(), "samples");
    assert_eq!(ending_in("main", "pool;work 1\n"), ["main;work 40000", "pool;work 1"]);
    assert_eq!(ending_in("run", "run_a_long_errand;work 1\n"), ["all;run;work 40000", "all;run_a_long_errand;work 1"]);
}

#[test]
fn doubtful_folded_lines_are_named() {
    assert!(refusal("a;b 1\na;c 0.5\n").contains("line 2: the weight 0.5"));
    assert!(refusal("a;b 1 2\na;c 3 4\n").contains("two weights"));
    assert!(refusal("a;b 18446744073709551615\na;c 1\n").contains("too large"));
    assert!(open("a;b 1\na;c 2\na;cu").unwrap().recording.flaws.damage[0].contains("line 3"));
}

#[test]
fn other_text_is_never_folded_stacks() {
    let others = [
        "",
        "ffffffff81000000 T _text\nffffffff81000010 t vector 1\n",
        "7f00a0 40 Ljava/lang/String;::hashCode 1\n7f00e0 20 Lapp/Main;::run 2\n",
        "int x = 1; // step 1\nint y = 2; // step 2\n",
        "for (;;) {\n    a();b(); // 1\n}\n",
        "It was late; we left at 11\n",
        "apples 3\npears 4\n",
        "name;count\nfoo;3\n",
        &"var a=function(){b();c()};".repeat(700),
        &"a{color:red;margin:0}".repeat(800),
    ];
    for text in others {
        assert_eq!(recognise(text.as_bytes()), None, "{text:.60}");
    }
    let deep = "std::vector<int>::operator=(int);run::{closure#0};".repeat(400) + "leaf 1\n";
    assert_eq!(stacks(&open(&deep).unwrap(), "samples").len(), 1);
}

#[test]
fn an_openj9_log_has_an_event_for_each_kind_of_record() {
    let profile = open(LOG).unwrap();
    let all =
        profile.recording.events.iter().map(|event| format!("{}: {}", event.name, stacks(&profile, &event.name)[0]));
    let expected = [
        "lock-requests: waiter;a.B.take;lock a.Lock 1",
        "lock-owners: owner;a.B.hold;lock a.Lock 1",
        "lock-wait: waiter;a.B.run;a.B.take;lock a.Lock 900",
        "lock-contentions: waiter;a.B.run;a.B.take;lock a.Lock 1",
        "allocated-bytes: java;a.B.grow;new int[][] 48",
        "method-entries: java;a.B.run 1",
        "method-exits: java;a.B.run 1",
        "cycles: main;sweep 12",
        "exceptions: java;B.parse 1",
    ];
    assert_eq!(all.collect_vec(), expected);
    assert_eq!(profile.recording.end - profile.recording.start, 1_999_999_000);
    assert!(profile.recording.flaws.unfinished.is_none() && profile.recording.flaws.damage.is_empty());
}

#[test]
fn a_cut_or_damaged_log_gives_every_whole_record() {
    let record_ends = LOG.match_indices("\n}").map(|(at, _)| at + 2).collect_vec();
    assert!(refusal(&LOG[..record_ends[0]]).contains("without any"));
    for cut in record_ends[2]..LOG.len() - 1 {
        let recording = open(&LOG[..cut]).unwrap().recording;
        assert_eq!(recording.events.len(), record_ends.iter().filter(|&&end| end <= cut).count() + 1);
        assert!(recording.flaws.unfinished.is_some() && recording.flaws.damage.is_empty(), "{cut}");
    }
    for log in [LOG.into(), LOG.replace('\n', "\n  "), LOG.replace('\n', "")] {
        for (sound, damaged) in [("\"size\":", "size"), ("\"numExceptions\": 0", "\"numExceptions\": NaN")] {
            let Recording { events, flaws, .. } = open(log.replace(sound, damaged)).unwrap().recording;
            assert_eq!((events.len(), flaws.damage.len(), flaws.unfinished), (8, 1, None));
        }
    }
    assert!(refusal(LOG.replace("\"Agent\"", "Agent")).contains("not valid JSON"));
}

#[test]
fn a_log_opens_however_it_was_saved_and_an_unnamed_thread_gets_a_name() {
    for log in ways_to_save(&LOG.replace("\"owner\"", "\"\"")) {
        assert_eq!(stacks(&open(log).unwrap(), "lock-owners"), ["java;a.B.hold;lock a.Lock 1"]);
    }
}

/// Two sample types and two samples. `work` is inlined into `main`, and one address has no name.
fn pprof(nanoseconds: &[u8]) -> Vec<u8> {
    let field = |number: u8, body: &[u8]| [&[number << 3 | 2, body.len() as u8], body].concat();
    let strings = ["", "samples", "count", "cpu", "microseconds", "main", "work", "/bin/app", "thread", "io"];
    let messages = [
        field(1, &[8, 1, 16, 2]),
        field(1, &[8, 3, 16, 4]),
        field(2, &[field(1, &[1]), field(2, &[&[2], nanoseconds].concat())].concat()),
        field(2, &[field(1, &[2, 1]), field(2, &[1, 7]), field(3, &[8, 8, 16, 9])].concat()),
        field(3, &[8, 1, 16, 0x40, 40, 7]),
        field(4, &[vec![8, 1, 16, 1], field(4, &[8, 2]), field(4, &[8, 1])].concat()),
        field(4, &[8, 2, 16, 1, 24, 0x50]),
        field(5, &[8, 1, 16, 5]),
        field(5, &[8, 2, 16, 6]),
    ];
    messages.into_iter().chain(strings.map(|text| field(6, text.as_bytes()))).concat()
}

#[test]
fn pprof_opens_with_its_default_type_first() {
    let profile = open(pprof(&[20])).unwrap();
    assert_eq!(profile.recording.events.iter().map(|event| &event.name).collect_vec(), ["cpu", "samples"]);
    assert_eq!(stacks(&profile, "cpu"), ["all;main;work 20000", "io;main;work;app+0x10 7000"]);
    assert!(refusal(pprof(&[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 1])).contains("negative"));
    for cut in 6..pprof(&[20]).len() {
        assert!(refusal(&pprof(&[20])[..cut]).contains("cut short"), "{cut}");
    }
}

#[test]
fn mutated_profiles_never_panic() {
    let mut rng = fastrand::Rng::with_seed(3);
    let folded = b"app;main;f 3\napp;main;g_[i] 2\n".to_vec();
    for (format, original) in
        [(ImportFormat::Pprof, pprof(&[20])), (ImportFormat::OpenJ9, LOG.into()), (ImportFormat::Folded, folded)]
    {
        let opens = |content: Vec<u8>| {
            recognise(&content);
            import::read(format, &input("file", content), &Unattended).is_ok()
        };
        assert!((0..500).filter(|_| opens(mutate(&mut rng, &original))).count() > 0);
    }
}
