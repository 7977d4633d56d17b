//! The Firefox Profiler's processed profile. The Profiler upgrades this version of the format when it opens it.
//!
//! The `fxprof-processed-profile` crate cannot write it: its weights are 32-bit integers.

use std::io::Write;

use hashbrown::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;
use serde_json::{Value, json};

use super::ExportRequest;
use super::stacks::{ThreadSamples, measure, samples_by_thread};
use crate::error::Result;
use crate::model::{BinaryId, FunctionId, Unit};
use crate::query::{CodeClass, Queries, Shape};

const FORMAT_VERSION: u32 = 55;
/// The first, grey one is the Profiler's default.
const CATEGORIES: [(&str, &str); 4] =
    [("Other", "grey"), ("Own code", "yellow"), ("System", "blue"), ("Kernel", "orange")];
const LIBRARY_RESOURCE: u32 = 1;

struct Writer<'a> {
    queries: Queries<'a>,
    shape: &'a Shape,
    unit: Unit,
    libraries: IndexSet<BinaryId>,
}

/// A table whose columns, apart from the given ones, hold the same value in every row.
fn table(length: usize, mut columns: Value, constant: &[(&str, Value)]) -> Value {
    columns["length"] = length.into();
    for (name, value) in constant {
        columns[name] = vec![value.clone(); length].into();
    }
    columns
}

impl Writer<'_> {
    /// The table of stacks and each sample's row in it. A function has one frame, with the function's number.
    fn stacks(&self, thread: &ThreadSamples, functions: &mut IndexSet<FunctionId>) -> (Value, Vec<Option<usize>>) {
        let nodes = &self.shape.nodes;
        let (mut rows, mut prefix, mut frame) = (HashMap::new(), Vec::new(), Vec::new());
        let of_sample = thread.samples.iter().map(|sample| {
            let new = nodes.ancestry(sample.node).take_while(|node| !rows.contains_key(node)).collect_vec();
            for node in new.into_iter().rev() {
                prefix.push(rows.get(&nodes.parent[node as usize]).copied());
                frame.push(functions.insert_full(nodes.function[node as usize]).0);
                rows.insert(node, frame.len() - 1);
            }
            rows.get(&sample.node).copied()
        });
        let of_sample = of_sample.collect();
        (table(frame.len(), json!({ "prefix": prefix, "frame": frame }), &[]), of_sample)
    }

    fn samples(&self, thread: &ThreadSamples, stack: Vec<Option<usize>>) -> Value {
        let weights = thread.samples.iter().map(|sample| sample.weight);
        let (weight_type, weight): (_, Value) = match self.unit {
            Unit::Nanoseconds => ("tracing-ms", weights.map(|weight| weight as f64 / 1e6).collect()),
            Unit::Bytes => ("bytes", weights.collect()),
            Unit::Count => ("samples", weights.collect()),
        };
        let time = thread.samples.iter().map(|sample| (sample.seconds * 1e9).round() / 1e6).collect_vec();
        table(time.len(), json!({ "stack": stack, "time": time, "weight": weight, "weightType": weight_type }), &[])
    }

    fn thread(&mut self, thread: &ThreadSamples) -> Value {
        let (mut functions, mut resources) = (IndexSet::new(), IndexSet::new());
        let (stack_table, stack_of_sample) = self.stacks(thread, &mut functions);
        let (names, binaries) = (&self.queries.profile.names, &self.queries.profile.recording.binaries);
        let category = functions.iter().map(|&function| match self.queries.function_class(function) {
            CodeClass::Own => 1,
            CodeClass::System => 2,
            CodeClass::Kernel => 3,
            _ => 0,
        });
        let resource = |&function| names.functions[function].binary.map_or(-1, |id| resources.insert_full(id).0 as i64);
        let resource = functions.iter().map(resource).collect_vec();
        // The strings are the functions' names and then the resources'.
        let strings = functions.iter().map(|&function| names.functions[function].name.clone());
        let strings = strings.chain(resources.iter().map(|&binary| binaries[binary].name())).collect_vec();
        let (numbers, resource_names) =
            ((0..functions.len()).collect_vec(), (functions.len()..strings.len()).collect_vec());
        let lib = resources.iter().map(|&binary| self.libraries.insert_full(binary).0).collect_vec();
        let empty =
            |columns: &[&str]| table(0, json!({}), &columns.iter().map(|&name| (name, Value::Null)).collect_vec());
        let (null, zero, no) = (|| Value::Null, || json!(0), || json!(false));
        let frame_constants = [
            ("address", json!(-1)),
            ("inlineDepth", zero()),
            ("subcategory", zero()),
            ("nativeSymbol", null()),
            ("innerWindowID", zero()),
            ("line", null()),
            ("column", null()),
        ];
        let function_constants = [
            ("isJS", no()),
            ("relevantForJS", no()),
            ("fileName", null()),
            ("lineNumber", null()),
            ("columnNumber", null()),
        ];
        let resource_constants = [("host", null()), ("type", LIBRARY_RESOURCE.into())];
        let mut value = json!({
            "name": thread.name, "tid": thread.tid, "pid": thread.pid.to_string(), "isMainThread": thread.tid == thread.pid,
            "processName": thread.process, "processType": "default", "pausedRanges": [],
            "processStartupTime": 0, "processShutdownTime": null, "registerTime": 0, "unregisterTime": null,
            "stringArray": strings,
            "frameTable": table(numbers.len(), json!({ "func": numbers, "category": category.collect_vec() }), &frame_constants),
            "funcTable": table(numbers.len(), json!({ "name": numbers, "resource": resource }), &function_constants),
            "resourceTable": table(lib.len(), json!({ "lib": lib, "name": resource_names }), &resource_constants),
            "nativeSymbols": empty(&["address", "functionSize", "libIndex", "name"]),
            "markers": empty(&["category", "data", "endTime", "name", "phase", "startTime"]),
        });
        value["stackTable"] = stack_table;
        value["samples"] = self.samples(thread, stack_of_sample);
        value
    }
}

/// The usual milliseconds between two samples, which is how wide the Profiler draws one.
fn interval(thread: &ThreadSamples) -> Option<f64> {
    let gaps = thread.samples.windows(2).map(|pair| pair[1].seconds - pair[0].seconds).filter(|&gap| gap > 0.0);
    let gaps = gaps.sorted_by(f64::total_cmp).collect_vec();
    gaps.get(gaps.len() / 2).map(|gap| (gap * 1e6).ceil() / 1e3)
}

pub fn write(queries: Queries, request: &ExportRequest, out: &mut dyn Write) -> Result<()> {
    let (shape, threads) = samples_by_thread(queries, request)?;
    let (recording, (event, unit)) = (&queries.profile.recording, measure(queries, request)?);
    let meta = json!({
        "product": format!("{} ({event})", recording.info.name),
        "preprocessedProfileVersion": FORMAT_VERSION, "version": 24, "processType": 0, "startTime": 0, "stackwalk": 1,
        "interval": threads.first().and_then(interval).unwrap_or(1.0),
        "categories": CATEGORIES.map(|(name, color)| json!({ "name": name, "color": color, "subcategories": ["Other"] })),
        "markerSchema": [], "symbolicated": true, "usesOnlyOneStackType": true, "sourceCodeIsNotOnSearchfox": true,
    });
    let mut writer = Writer { queries, shape: &shape, unit, libraries: IndexSet::new() };
    write!(out, r#"{{"meta":{meta},"threads":[{}],"#, threads.iter().map(|thread| writer.thread(thread)).format(","))?;
    let libraries = writer.libraries.iter().map(|&id| {
        let (name, path) = (recording.binaries[id].name(), String::from_utf8_lossy(&recording.binaries[id].path));
        let code_id = Some(hex::encode(&recording.binaries[id].build_id)).filter(|id| !id.is_empty());
        json!({
            "name": name, "debugName": name, "path": path, "debugPath": path, "breakpadId": "", "codeId": code_id,
            "arch": recording.info.architecture.as_deref().unwrap_or_default(),
        })
    });
    Ok(writeln!(out, r#""libs":[{}]}}"#, libraries.format(","))?)
}
