//! All integration tests of the core, as one binary.

mod address_spaces;
mod annotation;
mod bombs;
mod containers;
mod costs;
mod cycles;
mod damaged_binaries;
mod decoding;
mod dwarf_builder;
mod elf_builder;
mod generated_code;
mod growth;
mod importing;
mod java_log;
mod line_tables;
mod listings;
mod mutations;
mod packing;
mod queries;
mod recorder;
mod scene;
mod stacks;
mod tour;
mod tracepoint_format;
mod tracepoints;
mod unpacking;
