//! The two videos: what kind each is, and how it gets to the element.

mod container;
mod decoder;
mod feeder;
mod frames;
mod planar;
mod still;
mod y4m;

use std::cell::Cell;
use std::fs::{File, Metadata};
use std::io::{BufRead, BufReader, Cursor, Read};
use std::os::fd::{AsFd, AsRawFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use decoder::Decoding;
pub use decoder::hardware_decoders;
use feeder::Feeder;
use frames::{FrameFile, FrameStream};
use gst::prelude::*;
use planar::{Chroma, Planar};
pub use still::Place;

use crate::args::Raw;
use crate::terminal;

const RAW_EXTENSIONS: [&str; 2] = ["yuv", "raw"];
/// Enough to recognise any container, and less than a pipe holds.
const SNIFFED_BYTES: u64 = 4096;
const PIPE_BUFFER_BYTES: usize = 1 << 16;

pub struct Input {
    /// For messages.
    pub name: String,
    pub metadata: Metadata,
    /// What is wrong with it, though some of it can be scored.
    pub flaw: Option<String>,
    /// It can be read again.
    pub is_file: bool,
    path: PathBuf,
    content: Content,
}

enum Content {
    PlanarFile(Planar, Arc<FrameFile>),
    /// The stream is taken when it is attached.
    PlanarPipe(Planar, Option<FrameStream>),
    EncodedFile(File),
    EncodedPipe(Option<Box<dyn BufRead + Send>>),
}

/// What an input needs to know to feed the element.
pub struct Route {
    pub sink: gst::Pad,
    /// Where to begin, for an input that [`Input::frame_count`] knows.
    pub first_frame: u64,
    pub with_chroma: bool,
    pub allow_hardware: bool,
}

/// An input that is linked, and waits for the pipeline to play.
pub struct Attached {
    decoding: Option<Decoding>,
    feed: Cell<Option<(Feeder, Work)>>,
}

type Work = Box<dyn FnOnce(&Feeder) -> Result<()> + Send>;

impl Attached {
    /// `failed` hears why the input ended early, unless that goes on the bus.
    pub fn start(&self, failed: impl FnOnce(String) + Send + 'static) {
        if let Some((feeder, work)) = self.feed.take() {
            feeder.spawn(work, failed);
        }
    }

    /// Whether `object`, the source of a message, is a part of this input.
    pub fn owns(&self, object: &gst::Object) -> bool {
        self.decoding.as_ref().is_some_and(|decoding| object.has_as_ancestor(&decoding.bin))
    }

    /// What an error of this input's really means, if that is known.
    pub fn diagnosis(&self) -> Option<&'static str> {
        self.decoding.as_ref()?.diagnosis()
    }

    pub fn uses_hardware(&self) -> bool {
        self.decoding.as_ref().is_some_and(Decoding::uses_hardware)
    }
}

impl Input {
    /// Opens both at once, since whoever writes two pipes may open them in either order.
    pub fn open_both(paths: [&Path; 2], raw: &Raw) -> Result<[Self; 2]> {
        ensure!(paths != [Path::new("-"); 2], "only one video can come from standard input");
        let name = |path: &Path| if path == "-" { "standard input".into() } else { terminal::name_of(path) };
        let open = |path| Self::open(path, name(path), raw).with_context(|| name(path));
        // Opening a pipe blocks, so a missing file is named first.
        for path in paths.into_iter().filter(|&path| path != "-") {
            path.metadata().with_context(|| name(path))?;
        }
        std::thread::scope(|scope| {
            let distorted = scope.spawn(|| open(paths[1]));
            Ok([open(paths[0])?, distorted.join().ok().context("internal error")??])
        })
    }

    fn open(path: &Path, name: String, raw: &Raw) -> Result<Self> {
        let file = if path == "-" { std::io::stdin().as_fd().try_clone_to_owned()?.into() } else { File::open(path)? };
        let metadata = file.metadata()?;
        ensure!(!metadata.is_dir(), "it is a folder");
        let mut head = Vec::new();
        (&file).take(SNIFFED_BYTES).read_to_end(&mut head)?;
        ensure!(!head.is_empty(), "it is empty");

        let (is_file, is_y4m) = (metadata.is_file(), head.starts_with(y4m::MAGIC));
        let mut head = Cursor::new(head);
        let planar = match is_y4m {
            true => Some(y4m::parse_header(&y4m::read_line(&mut head)?)?),
            false => raw_geometry(path, head.get_ref(), raw)?,
        };
        let planar = planar.map(|planar| Planar { rate: planar.rate.or(raw.fps), ..planar });
        let first_frame = head.position();
        let stream = |file| Box::new(BufReader::with_capacity(PIPE_BUFFER_BYTES, head.chain(file)));
        let (mut flaw, content);
        match (planar, is_file) {
            (Some(planar), true) => {
                let frames =
                    if is_y4m { FrameFile::y4m(file, &planar, first_frame)? } else { FrameFile::raw(file, &planar)? };
                flaw = frames.flaw.clone();
                ensure!(frames.count > 0, flaw.take().unwrap_or_else(|| "it has no frames".into()));
                content = Content::PlanarFile(planar, frames.into());
            }
            (Some(planar), false) => {
                (flaw, content) =
                    (None, Content::PlanarPipe(planar, Some(FrameStream { reader: stream(file), is_y4m })))
            }
            (None, true) => {
                flaw = container::missing_bytes(&file)
                    .map(|bytes| format!("it is truncated: at least {bytes} bytes are missing"));
                content = Content::EncodedFile(file);
            }
            (None, false) => (flaw, content) = (None, Content::EncodedPipe(Some(stream(file)))),
        }
        Ok(Self { name, metadata, flaw, is_file, path: path.to_owned(), content })
    }

    fn planar(&self) -> Option<&Planar> {
        match &self.content {
            Content::PlanarFile(planar, _) | Content::PlanarPipe(planar, _) => Some(planar),
            Content::EncodedFile(_) | Content::EncodedPipe(_) => None,
        }
    }

    pub fn lacks_times(&self) -> bool {
        self.planar().is_some_and(|planar| planar.rate.is_none())
    }

    /// Known for a y4m or raw file, which can also begin at any frame.
    pub fn frame_count(&self) -> Option<u64> {
        match &self.content {
            Content::PlanarFile(_, file) => Some(file.count),
            _ => None,
        }
    }

    /// Whether both are known to have a frame at each of the same moments.
    pub fn keeps_step_with(&self, other: &Self) -> bool {
        let rates = [self, other].map(|input| input.planar()?.rate.map(gst::Fraction::from));
        rates[0].is_some() && rates[0] == rates[1]
    }

    pub fn attach(&mut self, pipeline: &gst::Pipeline, route: Route) -> Result<Attached> {
        let feed = |sink: &gst::Pad, work: Work| Feeder::link(sink).map(|feeder| Cell::new(Some((feeder, work))));
        let decode = || {
            let decoding = Decoding::new(route.allow_hardware.then(|| route.sink.pad_template_caps()))?;
            pipeline.add(&decoding.bin)?;
            decoding.src.link_full(&route.sink, gst::PadLinkCheck::empty())?;
            anyhow::Ok(decoding)
        };
        const TAKEN: &str = "a pipe cannot be read twice";
        Ok(match &mut self.content {
            Content::PlanarFile(planar, file) => {
                let (packer, planar, file) = (planar.packer(route.with_chroma)?, planar.clone(), file.clone());
                let work = move |feeder: &Feeder| feeder.push_file(&file, route.first_frame, &planar, &packer);
                Attached { decoding: None, feed: feed(&route.sink, Box::new(work))? }
            }
            Content::PlanarPipe(planar, stream) => {
                let (packer, planar, stream) =
                    (planar.packer(route.with_chroma)?, planar.clone(), stream.take().context(TAKEN)?);
                let work = move |feeder: &Feeder| feeder.push_stream(stream, &planar, &packer);
                Attached { decoding: None, feed: feed(&route.sink, Box::new(work))? }
            }
            Content::EncodedPipe(reader) => {
                let (decoding, reader) = (decode()?, reader.take().context(TAKEN)?);
                let sink = decoding.parser.static_pad("sink").context("parsebin has no sink")?;
                let feed = feed(&sink, Box::new(move |feeder| feeder.push_bytes(reader)))?;
                Attached { decoding: Some(decoding), feed }
            }
            Content::EncodedFile(_) => {
                let decoding = decode()?;
                self.link_file(&decoding)?;
                Attached { decoding: Some(decoding), feed: Cell::new(None) }
            }
        })
    }

    /// The source goes in the decoder's bin, so that its errors are known to be this input's.
    fn link_file(&self, decoding: &Decoding) -> Result<()> {
        let Content::EncodedFile(file) = &self.content else { bail!("it is not an encoded file") };
        // A property holds only UTF-8.
        let usable = self.path.to_str().filter(|&path| path != "-");
        let source = decoder::make("filesrc")?;
        source.set_property("location", usable.map_or_else(|| format!("/dev/fd/{}", file.as_raw_fd()), str::to_owned));
        decoding.bin.add(&source)?;
        Ok(source.link(&decoding.parser)?)
    }
}

/// None unless the input is raw YUV. One side may be raw while the other is encoded.
fn raw_geometry(path: &Path, head: &[u8], raw: &Raw) -> Result<Option<Planar>> {
    let extension = path.extension().unwrap_or_default();
    let named_raw = RAW_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
    let described = raw.width.or(raw.height).or(raw.bitdepth).is_some() || raw.pixel_format.is_some();
    if !named_raw && (!described || is_encoded(head)) {
        return Ok(None);
    }
    let chroma = raw.pixel_format.as_deref().and_then(Chroma::named);
    let (Some(width), Some(height), Some(chroma), Some(depth)) = (raw.width, raw.height, chroma, raw.bitdepth) else {
        bail!("raw YUV needs all of -w WIDTH, -h HEIGHT, -p 420|422|444 and -b 8|10|12|16");
    };
    Planar::new(width, height, depth, chroma).map(Some)
}

/// Only a video format counts, since samples can look like many a short signature.
fn is_encoded(head: &[u8]) -> bool {
    let (probability, caps) = gst::SliceTypeFind::type_find(head);
    let name = caps.as_ref().and_then(|caps| caps.structure(0)).map_or("", |kind| kind.name());
    probability >= gst::TypeFindProbability::Likely && (name.starts_with("video/") || name == "application/mxf")
}
