//! Runs the core in a web worker.

mod allocator;
mod browser_file;
mod browser_folder;
mod file_stream;
mod host;
mod pipe;
mod rest;
mod session;
mod views;

pub use session::Session;
