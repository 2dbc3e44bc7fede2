//! Opening a video, and telling what kind it is.

use std::fs::{File, Metadata};
use std::io::ErrorKind;
use std::io::{BufReader, Cursor, Read};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use vmafcompare::{PerSide, Side, TransferFunction};

use super::encoded::{Encoded, Location, Opener};
use super::frames::{FrameFile, FrameStream};
use super::planar::{Chroma, Planar};
use super::{container, y4m};
use crate::args::Raw;
use crate::{ffmpeg, terminal};

const RAW_EXTENSIONS: [&str; 2] = ["yuv", "raw"];
/// This is enough to recognise any container, and less than a pipe holds.
const SNIFFED_BYTES: u64 = 4096;
const PIPE_BUFFER_BYTES: usize = 1 << 16;

pub struct Input {
    /// What messages call the input.
    pub name: String,
    pub metadata: Metadata,
    /// What is wrong with it, though some of it can be scored.
    pub flaw: Option<String>,
    /// Whether it is a regular file, which can be read again.
    pub is_file: bool,
    pub(super) content: Content,
}

pub(super) enum Content {
    PlanarFile(Planar, Arc<FrameFile>),
    /// The stream is taken when it is read.
    PlanarPipe(Planar, Mutex<Option<FrameStream>>),
    Encoded(Encoded),
}

pub struct OpenOptions {
    pub raw: Raw,
    /// The number of the video track.
    pub track: Option<usize>,
}

impl Input {
    /// Opens both at once, since whoever writes two pipes may open them in either order.
    pub(super) fn open_both(
        paths: PerSide<&Path>,
        options: PerSide<OpenOptions>,
    ) -> Result<PerSide<Self>> {
        ensure!(
            paths.into_iter().any(|path| path != "-"),
            "only one video can come from standard input"
        );
        let (sender, opened) = mpsc::channel();
        let mut files = Vec::new();
        for (side, options) in Side::BOTH.into_iter().zip(options) {
            let path = paths[side];
            let may_block = path == "-" || path.metadata().is_ok_and(|found| !found.is_file());
            let path = path.to_owned();
            let open = move || Ok((side, Self::at(&path, &options)?));
            if may_block {
                let sender = sender.clone();
                // The receiver is gone if the other input has failed.
                thread::spawn(move || _ = sender.send(open()));
            } else {
                files.push(thread::spawn(open));
            }
        }
        // If both files are bad, it is always the reference that is named.
        for file in files {
            let input: Result<_> = file.join().unwrap_or_else(|panic| resume_unwind(panic));
            _ = sender.send(input);
        }
        // The first error does not wait for a pipe, whose writer may never come.
        let (first_side, first) = opened.recv()??;
        let (_, second) = opened.recv()??;
        Ok(match first_side {
            Side::Reference => PerSide {
                reference: first,
                distorted: second,
            },
            Side::Distorted => PerSide {
                reference: second,
                distorted: first,
            },
        })
    }

    /// An error names the file.
    pub fn at(path: &Path, options: &OpenOptions) -> Result<Self> {
        let name = name_of(path);
        Self::open(path, name.clone(), options).context(name)
    }

    fn open(path: &Path, name: String, options: &OpenOptions) -> Result<Self> {
        let raw = &options.raw;
        let file = if path == "-" {
            std::io::stdin().as_fd().try_clone_to_owned()?.into()
        } else {
            match File::open(path) {
                Err(error) if error.kind() == ErrorKind::NotFound && is_pattern(path) => {
                    return Self::open_sequence(path, name, options);
                }
                opened => opened?,
            }
        };
        let metadata = file.metadata()?;
        ensure!(!metadata.is_dir(), "it is a folder");
        let mut head = Vec::new();
        (&file).take(SNIFFED_BYTES).read_to_end(&mut head)?;
        ensure!(!head.is_empty(), "it is empty");

        let is_file = metadata.is_file();
        let is_y4m = head.starts_with(y4m::MAGIC);
        let is_known = is_y4m || ffmpeg::is_known_format(path, &head);
        let mut head = Cursor::new(head);
        let planar = if is_y4m {
            y4m::parse_header(&y4m::read_line(&mut head)?)?
        } else {
            raw_geometry(path, is_known, raw)?
        };
        if planar.is_none() {
            head.set_position(0);
        } else if let Some(track @ 1..) = options.track {
            bail!("it has no video track {track}: they count from 0, and it has 1");
        }
        let opener = Opener::new(options.track, raw.fps, is_known);
        let planar = planar.map(|planar| Planar {
            rate: planar.rate.or(raw.fps),
            ..planar
        });
        let first_frame = head.position();
        let stream = |file| {
            Box::new(BufReader::with_capacity(
                PIPE_BUFFER_BYTES,
                head.chain(file),
            ))
        };
        let mut flaw = None;
        let content = match planar {
            Some(planar) if is_file => {
                let frames = if is_y4m {
                    FrameFile::y4m(file, &planar, first_frame)?
                } else {
                    FrameFile::raw(file, &planar)?
                };
                flaw = frames.flaw.clone();
                if frames.count == 0 {
                    bail!(flaw.unwrap_or_else(|| "it has no frames".into()));
                }
                Content::PlanarFile(planar, frames.into())
            }
            Some(planar) => {
                let reader = stream(file);
                Content::PlanarPipe(planar, Some(FrameStream { reader, is_y4m }).into())
            }
            None if is_file => {
                flaw = container::missing_bytes(&file)
                    .map(|bytes| format!("it is truncated: at least {bytes} bytes are missing"));
                let path = if path == "-" {
                    "/dev/stdin".into()
                } else {
                    path.into()
                };
                let location = Location {
                    path,
                    is_sequence: false,
                };
                Content::Encoded(Encoded::at(location, opener)?)
            }
            None => Content::Encoded(Encoded::pipe(stream(file), opener)),
        };
        Ok(Self {
            name,
            metadata,
            flaw,
            is_file,
            content,
        })
    }

    fn open_sequence(pattern: &Path, name: String, options: &OpenOptions) -> Result<Self> {
        let folder = pattern
            .parent()
            .filter(|folder| *folder != "")
            .unwrap_or(Path::new("."));
        let metadata = folder.metadata()?;
        let opener = Opener {
            track: options.track,
            rate: options.raw.fps,
            failure: Some("No such file, and no images whose names fit it as a pattern"),
        };
        let location = Location {
            path: pattern.into(),
            is_sequence: true,
        };
        Ok(Self {
            name,
            metadata,
            flaw: None,
            is_file: true,
            content: Content::Encoded(Encoded::at(location, opener)?),
        })
    }

    fn planar(&self) -> Option<&Planar> {
        match &self.content {
            Content::PlanarFile(planar, _) | Content::PlanarPipe(planar, _) => Some(planar),
            Content::Encoded(_) => None,
        }
    }

    /// FFmpeg's name for it.
    pub fn codec(&self) -> Option<String> {
        match &self.content {
            Content::Encoded(encoded) => encoded.codec.clone(),
            _ => Some("rawvideo".into()),
        }
    }

    /// Reads an encoded file's packets again.
    pub fn coding(&self) -> Option<ffmpeg::Coding> {
        match &self.content {
            Content::Encoded(encoded) => encoded
                .reopener
                .as_ref()?
                .open()
                .ok()
                .map(ffmpeg::Coding::scan),
            _ => None,
        }
    }

    /// What the file states. A pipe has not told it yet.
    pub fn transfer(&self) -> Option<TransferFunction> {
        match &self.content {
            Content::Encoded(encoded) => encoded.transfer,
            _ => None,
        }
    }

    pub fn is_still(&self) -> bool {
        matches!(&self.content, Content::Encoded(encoded) if encoded.is_still)
    }

    pub fn lacks_times(&self) -> bool {
        self.planar().is_some_and(|planar| planar.rate.is_none())
    }

    /// Images, and some bare bitstreams, have only the times that FFmpeg makes up.
    pub fn states_times(&self) -> bool {
        match &self.content {
            Content::Encoded(encoded) => encoded.states_times,
            _ => !self.lacks_times(),
        }
    }

    /// The nanoseconds from frame to frame of a y4m or raw input.
    pub fn period(&self) -> Option<u64> {
        self.planar()?.time_of(1)
    }

    /// The number of frames, as far as the file tells it.
    pub fn estimated_frames(&self) -> Option<u64> {
        match &self.content {
            Content::Encoded(encoded) => encoded.estimated_frames,
            _ => self.frame_count(),
        }
    }

    /// The pixels of a frame, as far as the file tells them.
    pub fn frame_pixels(&self) -> Option<u64> {
        match &self.content {
            Content::Encoded(encoded) => encoded.frame_pixels,
            _ => self
                .planar()
                .map(|planar| u64::from(planar.width) * u64::from(planar.height)),
        }
    }

    /// The number of frames is known for a y4m or raw file, which can also begin at any frame.
    pub fn frame_count(&self) -> Option<u64> {
        match &self.content {
            Content::PlanarFile(_, file) => Some(file.count),
            _ => None,
        }
    }

    /// Whether both are known to have a frame at each of the same moments.
    pub fn keeps_step_with(&self, other: &Self) -> bool {
        let rate = |input: &Self| input.planar()?.rate.map(ffmpeg_next::Rational::from);
        rate(self).is_some() && rate(self) == rate(other)
    }
}

fn name_of(path: &Path) -> String {
    if path == "-" {
        "standard input".into()
    } else {
        terminal::name_of(path)
    }
}

/// Whether the name may stand for a sequence of images, as `%04d.png` and `*.png` do.
fn is_pattern(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_bytes().iter().any(|byte| b"%*".contains(byte))
}

/// Returns the layout of raw YUV, or `None` for any other input. One side may be raw while the other is encoded.
fn raw_geometry(path: &Path, is_encoded: bool, raw: &Raw) -> Result<Option<Planar>> {
    let extension = path.extension().unwrap_or_default();
    let named_raw = RAW_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known));
    let described =
        raw.width.or(raw.height).or(raw.bitdepth).is_some() || raw.pixel_format.is_some();
    if !named_raw && (!described || is_encoded) {
        return Ok(None);
    }
    let chroma = raw.pixel_format.as_deref().and_then(Chroma::named);
    let (Some(width), Some(height), Some(chroma), Some(depth)) =
        (raw.width, raw.height, chroma, raw.bitdepth)
    else {
        bail!("raw YUV needs all of -w WIDTH, -h HEIGHT, -p 420|422|444 and -b 8|10|12|16");
    };
    Planar::new(width, height, depth, chroma).map(Some)
}
