//! Opens real recordings through `Session` in a worker, as the page does.
#![cfg(target_arch = "wasm32")]

use js_sys::{Array, Error, Float64Array, Function, JSON, Object, Reflect, Uint8Array};
use serde_json::{Value, json};
use stackglass_wasm::Session;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};
use web_sys::{Blob, File};

wasm_bindgen_test_configure!(run_in_dedicated_worker);

macro_rules! fixture {
    ($path:literal) => {
        ($path, include_bytes!(concat!("../../../tests/fixtures/", $path)))
    };
}

type Fixture = (&'static str, &'static [u8]);

const RECORDING: Fixture = fixture!("dwarf/perf.data.zst");
const PROGRAM: Fixture = fixture!("dwarf/kitchen");
const ANSWERS: Fixture = fixture!("answers/dwarf.json");

fn supplied<T: JsCast>(fixtures: &[Fixture]) -> Vec<T> {
    let supply = |&(path, bytes): &Fixture| {
        let file = File::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes)), path).unwrap();
        let fields = Array::of2(&Array::of2(&"path".into(), &path.into()), &Array::of2(&"file".into(), &file));
        Object::from_entries(&fields).unwrap().unchecked_into()
    };
    fixtures.iter().map(supply).collect()
}

async fn opened(fixtures: &[Fixture]) -> Session {
    let session = Session::new(Function::new_no_args(""));
    session.open(supplied(fixtures), Vec::new()).await.unwrap();
    session
}

fn to_js(value: Value) -> JsValue {
    JSON::parse(&value.to_string()).unwrap()
}

fn answer(key: &str) -> Value {
    serde_json::from_slice::<Value>(ANSWERS.1).unwrap()["events"][0][key].take()
}

/// Samples by folded stack.
async fn stacks(session: &Session) -> Value {
    let blob =
        session.export(to_js(json!({ "format": "folded", "weight": "samples", "inline": false }))).await.unwrap();
    let text = JsFuture::from(blob.unchecked_into::<Blob>().text()).await.unwrap().as_string().unwrap();
    let lines = text.lines().map(|line| line.rsplit_once(' ').unwrap());
    lines.map(|(stack, samples)| (stack, samples.parse::<u64>().unwrap())).collect()
}

#[wasm_bindgen_test]
async fn files_in_any_order_give_perfs_stacks() {
    assert_eq!(stacks(&opened(&[PROGRAM, RECORDING]).await).await, answer("stacks"));
}

#[wasm_bindgen_test]
async fn a_program_added_later_unwinds_the_stacks() {
    let session = opened(&[RECORDING]).await;
    assert_ne!(stacks(&session).await, answer("stacks"));
    session.add(supplied(&[PROGRAM]), Vec::new()).await.unwrap();
    assert_eq!(stacks(&session).await, answer("stacks"));
}

#[wasm_bindgen_test]
async fn a_program_can_be_added_to_the_baseline() {
    let session = opened(&[RECORDING, PROGRAM]).await;
    session.open_baseline(supplied(&[RECORDING]), Vec::new()).await.unwrap();
    let status = async || {
        let diagnosis = session.query(to_js(json!({ "kind": "diagnosis" }))).await.unwrap();
        let diagnosis: Value = serde_wasm_bindgen::from_value(diagnosis).unwrap();
        diagnosis["baseline_files"]["binaries"][0]["status"].clone()
    };
    assert_eq!(status().await, "missing");
    session.add_to_baseline(supplied(&[PROGRAM]), Vec::new()).await.unwrap();
    assert_eq!(status().await, "complete");
}

#[wasm_bindgen_test]
async fn a_refusal_names_its_cause_and_leaves_the_recording_open() {
    let session = opened(&[RECORDING, PROGRAM]).await;
    let refusal: Error = session.open(supplied(&[PROGRAM]), Vec::new()).await.unwrap_err().dyn_into().unwrap();
    assert!(refusal.message().includes("ELF", 0), "{refusal:?}");
    assert_eq!(stacks(&session).await, answer("stacks"));
}

#[wasm_bindgen_test]
async fn a_flame_graph_comes_as_typed_arrays() {
    let request = json!({
        "kind": "flame-graph",
        "scope": { "filter": { "steps": [] } },
        "direction": "top-down",
        "grouping": "none",
        "zoom": [],
        "width": 1000,
    });
    let graph = opened(&[RECORDING, PROGRAM]).await.query(to_js(request)).await.unwrap();
    let costs: Float64Array = Reflect::get(&graph, &"cost".into()).unwrap().dyn_into().unwrap();
    assert_eq!(Some(costs.get_index(0)), answer("cost").as_f64());
}
