//! Passes the views' requests and the exports between JavaScript and the core.

use js_sys::{Array, Float64Array, Object, Reflect, Uint8Array, Uint32Array};
use serde::Serialize;
use stackglass_core::analysis::Analysis;
use stackglass_core::query::FirstRequest;
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use crate::rest::rest;
use crate::session::{Refusal, Session};

#[wasm_bindgen]
impl Session {
    pub async fn query(&self, request: JsValue) -> Result<JsValue, JsValue> {
        let first = serde_wasm_bindgen::from_value(request.clone()).ok().filter(FirstRequest::is_plain);
        let Some(first) = first else { return (rest().await?.query)(self, request).await };
        let (main, baseline) = (self.main.lend()?, self.baseline.lend().ok());
        let baseline = baseline.as_deref().map(Analysis::queries);
        to_js(&main.queries().answer_first(&first, baseline).map_err(Refusal::from)?)
    }

    /// Gives a `Blob`.
    pub async fn export(&self, request: JsValue) -> Result<JsValue, JsValue> {
        (rest().await?.export)(self, request).await
    }

    #[wasm_bindgen(js_name = snapshotContents)]
    pub async fn snapshot_contents(&self, request: JsValue) -> Result<JsValue, JsValue> {
        (rest().await?.snapshot_contents)(self, request).await
    }
}

pub async fn query(session: &Session, request: JsValue) -> Result<JsValue, JsValue> {
    let request = serde_wasm_bindgen::from_value(request)?;
    let (mut main, baseline) = (session.main.lend()?, session.baseline.lend().ok());
    to_js(&main.answer(&request, baseline.as_deref(), session.host.begin_job()).await.map_err(Refusal::from)?)
}

pub async fn export(session: &Session, request: JsValue) -> Result<JsValue, JsValue> {
    let request = serde_wasm_bindgen::from_value(request)?;
    let (mut main, baseline, mut bytes) = (session.main.lend()?, session.baseline.lend().ok(), Vec::new());
    main.export(&request, baseline.as_deref(), &mut bytes, session.host.begin_job()).await.map_err(Refusal::from)?;
    Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(&bytes[..]))).map(JsValue::from)
}

pub async fn snapshot_contents(session: &Session, request: JsValue) -> Result<JsValue, JsValue> {
    let request = serde_wasm_bindgen::from_value(request)?;
    let snapshot = session.main.lend()?.snapshot(&request, session.host.begin_job()).await.map_err(Refusal::from)?;
    to_js(&snapshot.contents())
}

fn to_js(answer: &impl Serialize) -> Result<JsValue, JsValue> {
    let serializer = serde_wasm_bindgen::Serializer::json_compatible().serialize_bytes_as_arrays(false);
    let answer = answer.serialize(&serializer)?;
    unpack_columns(answer.unchecked_ref())?;
    Ok(answer)
}

/// Turns each packed column among the response's fields into its typed array.
fn unpack_columns(response: &Object) -> Result<(), JsValue> {
    for key in Object::keys(response) {
        let field = Reflect::get(response, &key)?;
        let Some(kind) =
            field.is_object().then(|| Reflect::get(&field, &"typedArray".into()).ok()?.as_string()).flatten()
        else {
            continue;
        };
        let buffer = Reflect::get(&field, &"bytes".into())?.unchecked_into::<Uint8Array>().buffer();
        let column: JsValue =
            if kind == "Uint32Array" { Uint32Array::new(&buffer).into() } else { Float64Array::new(&buffer).into() };
        Reflect::set(response, &key, &column)?;
    }
    Ok(())
}
