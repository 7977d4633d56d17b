//! The worker's handle on the core: an open recording, and perhaps a second to compare it with.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use js_sys::Function;
use stackglass_core::analysis::{Analysis, Inputs, Opened, Options};
use stackglass_core::error::{Error, Result};
use stackglass_core::source::Folder;
use wasm_bindgen::prelude::*;
use web_sys::{File, FileSystemDirectoryHandle};

use crate::browser_file::input_files;
use crate::browser_folder::BrowserFolder;
use crate::host::PageHost;
use crate::rest::rest;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "{ path: string; file: File }")]
    pub type SuppliedFile;

    #[wasm_bindgen(method, getter)]
    fn path(this: &SuppliedFile) -> String;

    #[wasm_bindgen(method, getter)]
    fn file(this: &SuppliedFile) -> File;
}

/// Takes one call at a time, apart from `cancel`.
#[wasm_bindgen]
pub struct Session {
    pub(crate) host: PageHost,
    pub(crate) main: Slot,
    pub(crate) baseline: Slot,
}

#[derive(Default)]
pub(crate) struct Slot(RefCell<Option<Analysis>>);

/// An analysis that is out of its slot while a call works on it, so that no borrow lasts across a pause.
pub(crate) struct Loan<'a> {
    slot: &'a Slot,
    analysis: Option<Analysis>,
}

impl Slot {
    pub fn lend(&self) -> Result<Loan<'_>, Refusal> {
        let analysis = self.0.take().ok_or_else(|| Error::unusable("No recording is open."))?;
        Ok(Loan { slot: self, analysis: Some(analysis) })
    }
}

impl Deref for Loan<'_> {
    type Target = Analysis;
    fn deref(&self) -> &Analysis {
        self.analysis.as_ref().expect("it is only given back on drop")
    }
}

impl DerefMut for Loan<'_> {
    fn deref_mut(&mut self) -> &mut Analysis {
        self.analysis.as_mut().expect("it is only given back on drop")
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.slot.0.replace(self.analysis.take());
    }
}

/// An `Error` whose message is for the user. Its name is `NoRecording` if the files may serve one that comes later.
pub(crate) struct Refusal(Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Refusal> for JsValue {
    fn from(Refusal(cause): Refusal) -> Self {
        let error = js_sys::Error::new(&cause.to_string());
        if matches!(cause, Error::NoRecording(_)) {
            error.set_name("NoRecording");
        }
        error.into()
    }
}

async fn inputs(files: Vec<SuppliedFile>, folders: Vec<FileSystemDirectoryHandle>) -> Inputs {
    Inputs {
        files: input_files(files.iter().map(|supplied| (supplied.path(), supplied.file())).collect()).await,
        folders: folders.into_iter().map(|handle| Rc::new(BrowserFolder::new(handle)) as Rc<dyn Folder>).collect(),
        ..Inputs::default()
    }
}

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    pub fn new(on_progress: Function) -> Self {
        console_error_panic_hook::set_once();
        Self { host: PageHost::new(on_progress), main: Slot::default(), baseline: Slot::default() }
    }

    /// Grows the memory in one step, and has the system back the part that a large recording is read through.
    /// Left to the reading, the two cost as much as 150 MB of records, and a spare worker has the time.
    pub fn prepare(&self) {
        const RESERVED_BYTES: usize = 256 << 20;
        const BACKED_BYTES: usize = 112 << 20;
        let mut memory = Vec::with_capacity(RESERVED_BYTES);
        memory.resize(BACKED_BYTES, 1u8);
        std::hint::black_box(memory);
    }

    pub async fn open(&self, files: Vec<SuppliedFile>, folders: Vec<FileSystemDirectoryHandle>) -> Result<(), JsValue> {
        Ok(self.open_into(&self.main, inputs(files, folders)).await?)
    }

    #[wasm_bindgen(js_name = openBaseline)]
    pub async fn open_baseline(
        &self,
        files: Vec<SuppliedFile>,
        folders: Vec<FileSystemDirectoryHandle>,
    ) -> Result<(), JsValue> {
        Ok(self.open_into(&self.baseline, inputs(files, folders)).await?)
    }

    #[wasm_bindgen(js_name = closeBaseline)]
    pub fn close_baseline(&self) {
        self.baseline.0.take();
    }

    pub async fn add(
        &self,
        files: Vec<SuppliedFile>,
        folders: Vec<FileSystemDirectoryHandle>,
    ) -> Result<bool, JsValue> {
        Ok(self.add_into(&self.main, inputs(files, folders)).await?)
    }

    #[wasm_bindgen(js_name = addToBaseline)]
    pub async fn add_to_baseline(
        &self,
        files: Vec<SuppliedFile>,
        folders: Vec<FileSystemDirectoryHandle>,
    ) -> Result<bool, JsValue> {
        Ok(self.add_into(&self.baseline, inputs(files, folders)).await?)
    }

    #[wasm_bindgen(js_name = setJoinCutStacks)]
    pub async fn set_join_cut_stacks(&self, join_cut_stacks: bool) -> Result<(), JsValue> {
        let mut main = self.main.lend()?;
        Ok(main.set_options(Options { join_cut_stacks }, self.host.begin_job()).await.map_err(Refusal)?)
    }

    /// Must come before any request for code.
    #[wasm_bindgen(js_name = setDecoder)]
    pub fn set_decoder(&self, decoder: Function) {
        self.host.decoder.get_or_init(|| decoder);
    }

    /// The running call rejects at its next pause.
    pub fn cancel(&self) {
        self.host.cancel();
    }
}

impl Session {
    async fn open_into(&self, slot: &Slot, inputs: impl Future<Output = Inputs>) -> Result<(), Refusal> {
        let host = self.host.begin_job();
        let analysis = match Analysis::open_recording(inputs.await, host).await? {
            Opened::Recording(analysis) => *analysis,
            Opened::Named(profile) => (rest().await?.read_named)(*profile, host)?,
        };
        slot.0.replace(Some(analysis));
        Ok(())
    }

    async fn add_into(&self, slot: &Slot, inputs: impl Future<Output = Inputs>) -> Result<bool, Refusal> {
        let host = self.host.begin_job();
        Ok(slot.lend()?.add(inputs.await, host).await?)
    }
}
