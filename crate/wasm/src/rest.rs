//! All that a recording's first flame graph does not need. The build cuts it off, and the page loads it later.

use stackglass_core::analysis::{Analysis, NamedProfile};
use stackglass_core::error::{Error, Result};
use stackglass_core::host::Host;
use stackglass_core::source::Pending;
use wasm_bindgen::JsValue;

use crate::session::{Refusal, Session};
use crate::views;

type Call = fn(&Session, JsValue) -> Pending<'_, Result<JsValue, JsValue>>;

/// The cut takes whatever can be reached only through these pointers.
pub struct Rest {
    pub read_named: fn(NamedProfile, &dyn Host) -> Result<Analysis>,
    pub query: Call,
    pub export: Call,
    pub snapshot_contents: Call,
}

static REST: Rest = Rest {
    read_named: NamedProfile::read,
    query: |session, request| Box::pin(views::query(session, request)),
    export: |session, request| Box::pin(views::export(session, request)),
    snapshot_contents: |session, request| Box::pin(views::snapshot_contents(session, request)),
};

pub async fn rest() -> Result<&'static Rest, Refusal> {
    const FAILURE: &str = "Part of Stackglass could not be loaded from its site. Check the connection, and try again.";
    Ok(cut::load().await.map_err(|_| Error::unusable(FAILURE))?)
}

#[cfg(feature = "split")]
#[allow(unsafe_code)]
mod cut {
    #[wasm_split_helpers::wasm_split(rest, fallible)]
    pub fn load() -> Result<&'static super::Rest, wasm_split_helpers::SplitLoaderError> {
        Ok(&super::REST)
    }
}

/// `wasm-pack test` runs the module whole.
#[cfg(not(feature = "split"))]
mod cut {
    pub async fn load() -> Result<&'static super::Rest, ()> {
        Ok(&super::REST)
    }
}
