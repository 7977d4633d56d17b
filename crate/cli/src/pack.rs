//! `stackglass pack`.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;

use clap::Args;
use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
use stackglass_core::error::Result;

use crate::inputs::InputArgs;
use crate::output;
use crate::report::print_findings;
use crate::report_text::printable;

const LEVEL: i32 = 3;
const READ_BYTES: usize = 1 << 20;
/// Whoever opens the pack can begin decoding at any frame.
const FRAME_BYTES: usize = 8 << 20;

/// Makes a zstd frame of each write.
struct Framing<W>(zstd::bulk::Compressor<'static>, W);

impl<W: Write> Write for Framing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.write_all(&self.0.compress(bytes)?)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.1.flush()
    }
}

#[derive(Args)]
pub struct PackArgs {
    #[arg(default_value = "perf.data")]
    recording: PathBuf,
    /// The archive to write
    #[arg(long, short, value_name = "FILE", default_value = "perf-pack.tar.zst")]
    output: PathBuf,
    #[command(flatten)]
    inputs: InputArgs,
}

impl PackArgs {
    pub fn run(&self) -> Result<()> {
        let mut analysis = self.inputs.open(&self.recording)?;
        let files = pollster::block_on(analysis.needed_files())?;
        let style = ProgressStyle::with_template("Packing {wide_bar} {bytes} of {total_bytes}, {eta} left");
        let bar = ProgressBar::new(files.iter().map(|file| file.bytes.len()).sum())
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        output::to_private_file(&self.output, &[&self.recording], |out| {
            let mut packer = zstd::bulk::Compressor::new(LEVEL)?;
            packer.include_checksum(true)?;
            let mut archive = tar::Builder::new(BufWriter::with_capacity(FRAME_BYTES, Framing(packer, out)));
            for file in &files {
                let mut header = tar::Header::new_gnu();
                header.set_size(file.bytes.len());
                header.set_mode(0o600);
                let content: &mut dyn Read = &mut BufReader::with_capacity(READ_BYTES, file.bytes.reader());
                archive.append_data(&mut header, &file.path, bar.wrap_read(content))?;
            }
            Ok(archive.into_inner()?.flush()?)
        })?;
        drop(bar);

        for file in &files {
            eprintln!("{:>12}  {}", HumanBytes(file.bytes.len()).to_string(), printable(&file.path));
        }
        print_findings(&analysis, "");
        eprintln!(
            "\nWrote {}. Drop it on the page, or open it with stackglass.\n\
             A raw recording may hold stack memory, and so passwords and keys, besides the host's name, command lines \
             and kernel addresses.\nTo share only the profile, use: stackglass export --format snapshot",
            self.output.display()
        );
        Ok(())
    }
}
