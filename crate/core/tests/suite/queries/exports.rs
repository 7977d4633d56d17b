use std::io::Read;

use serde_json::{Value, json};
use stackglass_core::export::ExportFormat;
use stackglass_core::host::Unattended;
use stackglass_core::import;

use super::*;
use crate::packing::input;

fn drawn() -> Drawn {
    Drawn::new(
        "t1 10 main parse +peek
         t1 20 main read@/lib/libc.so
         t1 30 main read@/lib/libc.so
         t2 5  main parse +peek
         t3 99 secret",
    )
}

/// Without thread 3, whose names must then be absent too.
fn exported(format: ExportFormat) -> Vec<u8> {
    let filter = Some(steps([Step::Drop { key: Key::Thread { tid: 3 } }]).filter);
    let mut bytes = drawn().export(&ExportRequest { format, filter, ..Default::default() });
    if format == ExportFormat::Pprof {
        flate2::read::GzDecoder::new(&std::mem::take(&mut bytes)[..]).read_to_end(&mut bytes).unwrap();
    }
    assert!(!String::from_utf8_lossy(&bytes).contains("secret"));
    bytes
}

#[test]
fn pprof_opens_again_with_the_same_stacks() {
    let bytes = exported(ExportFormat::Pprof);
    let profile = import::read(import::recognise(&bytes).unwrap(), &input("file", &bytes[..]), &Unattended).unwrap();
    let reopened = Drawn { profile, cache: QueryCache::default() };
    assert_eq!(
        reopened.folded(&Scope::default()),
        ["t1;main;parse;peek 10", "t1;main;read 50", "t2;main;parse;peek 5"]
    );
    assert_eq!(reopened.folded(&steps([Step::FoldInlines]))[0], "t1;main;parse 10");
    assert_eq!(reopened.rows(&whole_table(TableKind::Binaries))[0], "libc.so 50/50");
}

#[test]
fn speedscope_has_each_thread_in_time_order() {
    let file: Value = serde_json::from_slice(&exported(ExportFormat::Speedscope)).unwrap();
    let names = file["shared"]["frames"].as_array().unwrap().iter().map(|frame| &frame["name"]).collect_vec();
    assert_eq!(names, ["peek", "parse", "main", "read"]);
    let first = &file["profiles"][0];
    assert_eq!((&first["samples"], &first["weights"]), (&json!([[2, 1, 0], [2, 3]]), &json!([10, 50])));
    assert_eq!((&first["endValue"], &file["profiles"][1]["name"]), (&json!(60), &json!("t2 (2)")));
}

#[test]
fn the_firefox_profile_has_each_sample_with_its_time_and_weight() {
    let file: Value = serde_json::from_slice(&exported(ExportFormat::Firefox)).unwrap();
    let thread = &file["threads"][0];
    assert_eq!(thread["stringArray"], json!(["main", "parse", "peek", "read", "app", "libc.so"]));
    assert_eq!(thread["stackTable"], json!({ "length": 4, "frame": [0, 1, 2, 3], "prefix": [null, 0, 1, 0] }));
    let samples = json!({ "length": 3, "stack": [2, 3, 3], "time": [0.0, 1.0, 2.0], "weight": [10, 20, 30], "weightType": "samples" });
    assert_eq!(thread["samples"], samples);
    assert_eq!(file["libs"][1]["path"], "/lib/libc.so");
}

#[test]
fn the_firefox_profile_has_the_fields_that_its_format_requires() {
    let file: Value = serde_json::from_slice(&exported(ExportFormat::Firefox)).unwrap();
    let meta = "interval startTime processType product stackwalk version preprocessedProfileVersion markerSchema";
    for (object, fields) in [(&file["meta"], meta), (&file["libs"][0], "arch name path debugName debugPath breakpadId")]
    {
        fields.split(' ').for_each(|field| assert!(!object[field].is_null(), "{field}"));
    }
    assert_eq!(file["libs"][0].get("codeId"), Some(&Value::Null));
}

#[test]
fn csv_has_the_table_and_no_formulas() {
    let expected =
        "name,binary,self cycles,total cycles\nread,libc.so,50,50\npeek,app,15,15\nmain,app,0,65\nparse,app,0,15\n";
    assert_eq!(String::from_utf8(exported(ExportFormat::Csv)).unwrap(), expected);
    let request = ExportRequest { format: ExportFormat::Csv, table: Some(TableKind::TopDown), ..Default::default() };
    let text = String::from_utf8(Drawn::new("t1 1 =SUM(1,2) -f").export(&request)).unwrap();
    assert_eq!(text.lines().skip(1).collect_vec(), ["0,\"'=SUM(1,2)\",app,0,1", "1,'-f,app,1,1"]);
}

#[test]
fn the_svg_has_tooltips_and_keeps_markup_as_text() {
    assert!(
        String::from_utf8(exported(ExportFormat::Svg))
            .unwrap()
            .contains("<title>read in libc.so (50, 76.9%, 2 samples)</title>")
    );
    let svg =
        Drawn::new("t1 1 <script>&\u{1}").export(&ExportRequest { format: ExportFormat::Svg, ..Default::default() });
    assert!(String::from_utf8(svg).unwrap().contains("<title>&lt;script&gt;&amp;\u{fffd} in app"));
}

#[test]
fn the_png_colours_boxes_by_whose_code_they_are() {
    let mut reader = png::Decoder::new(std::io::Cursor::new(exported(ExportFormat::Png))).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let line = reader.next_frame(&mut pixels).unwrap().line_size;
    let [parse, read] = [300, 1500].map(|x| &pixels[100 * line + 3 * x..][..3]);
    assert_eq!([parse, read], [[246, 190, 110], [150, 200, 238]]);
}

#[test]
fn a_function_is_found_by_a_short_name_only_if_that_is_unique() {
    let mut builder = ProfileBuilder::default();
    let series = builder.add_event("cycles", Unit::Count);
    let frames = &["Map<int>::find(int)", "Set::find()", "void sort<int>(int*)"]
        .map(|function| NamedFrame { function, ..Default::default() });
    builder.add_sample(series, NamedSample { time: 0, weight: 1, pid: 1, tid: 1, command: "app", cpu: 0, frames });
    let drawn = Drawn::of(builder);
    let named =
        |name| drawn.queries().function_named(name).map(|key| key.name).unwrap_or_else(|error| error.to_string());
    assert_eq!([named("Map::find"), named("sort")], ["Map<int>::find(int)", "void sort<int>(int*)"]);
    assert!(named("find").ends_with("whole names:\n  Map<int>::find(int)\n  Set::find()"));
    assert!(named("sor").ends_with("similar names:\n  void sort<int>(int*)"));
}
