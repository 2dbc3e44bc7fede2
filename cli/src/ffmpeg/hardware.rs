//! Hardware decoders, and their frames as the library imports them.

use std::collections::HashMap;
use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::ptr::{self, NonNull};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use ffmpeg_next::ffi::{self, AVHWDeviceType};
use ffmpeg_next::format::Pixel;
use ffmpeg_next::{Stream, decoder, frame};
use vmafcompare::memory::{BUFFERS_HELD, CudaBuffer, CudaContext, CudaStream, VaSurface};
use vmafcompare::{Device, PixelFormat};

use super::demuxer::codec_and_size;
use super::{check, formats, messages};
use crate::picture::{FutureDevice, Memory};

/// Standards that fix every decoded sample. Decoders of MPEG-2 or JPEG may differ, and then so would the scores.
const EXACT_CODECS: [&str; 6] = ["h264", "hevc", "vvc", "vp8", "vp9", "av1"];
/// Beyond these, hardware decoders pad samples to 16 bits, and those would score differently.
const EXACT_FORMATS: [Pixel; 3] = [Pixel::YUV420P, Pixel::YUVJ420P, Pixel::YUV420P10LE];
/// A decoder's fixed pool must have room for what the library holds, and for the frames on their way there.
pub const EXTRA_FRAMES: i32 = BUFFERS_HELD as i32 + 3;
const DRM_NODES: &str = "/dev/dri";

/// A counted reference to a device or a pool of FFmpeg's.
struct Reference(NonNull<ffi::AVBufferRef>);

// SAFETY: the count is atomic, and devices and pools may be used from any thread.
unsafe impl Send for Reference {}
// SAFETY: likewise.
unsafe impl Sync for Reference {}

impl Reference {
    /// # Safety
    /// `buffer` must be a live reference.
    unsafe fn to(buffer: *mut ffi::AVBufferRef) -> Result<Self> {
        // SAFETY: the caller's promise.
        Self::adopt(unsafe { ffi::av_buffer_ref(buffer) })
    }

    fn adopt(new: *mut ffi::AVBufferRef) -> Result<Self> {
        NonNull::new(new)
            .map(Self)
            .context("FFmpeg has run out of memory")
    }

    fn data<T>(&self) -> *mut T {
        // SAFETY: the reference is alive.
        unsafe { self.0.as_ref().data.cast() }
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // SAFETY: this is our own reference.
        unsafe { ffi::av_buffer_unref(&mut self.0.as_ptr()) };
    }
}

pub struct HardwareDevice {
    kind: AVHWDeviceType,
    reference: Reference,
}

impl HardwareDevice {
    fn open(kind: AVHWDeviceType, name: &[u8]) -> Option<Self> {
        messages::listen();
        let name = CString::new(name).ok()?;
        let mut device = ptr::null_mut();
        // SAFETY: the pointers are to locals.
        unsafe {
            ffi::av_hwdevice_ctx_create(&mut device, kind, name.as_ptr(), ptr::null_mut(), 0)
        };
        let reference = Reference::adopt(device).ok()?;
        Some(Self { kind, reference })
    }

    /// For a decoder to own.
    pub fn new_reference(&self) -> *mut ffi::AVBufferRef {
        // SAFETY: our reference is alive.
        unsafe { ffi::av_buffer_ref(self.reference.0.as_ptr()) }
    }

    /// Whether its frames stay in the decoder's own surfaces, whose number is fixed.
    pub fn lends_surfaces(&self) -> bool {
        self.kind == AVHWDeviceType::AV_HWDEVICE_TYPE_VAAPI
    }

    /// Whether FFmpeg can have this kind of device decode the codec. The device may still refuse a stream.
    fn serves(&self, codec: &str) -> bool {
        let Some(decoder) = decoder::find_by_name(codec) else {
            return false;
        };
        // SAFETY: a decoder's configurations are static, and null follows the last.
        let configuration =
            |index| unsafe { ffi::avcodec_get_hw_config(decoder.as_ptr(), index).as_ref() };
        (0..)
            .map_while(configuration)
            .any(|each| each.device_type == self.kind)
    }
}

/// The decoding hardware of the GPU that scores. It is opened for the first stream that suits it.
pub struct Accelerator {
    scorer: FutureDevice,
    opened: OnceLock<Option<HardwareDevice>>,
}

impl Accelerator {
    pub fn of(scorer: Device) -> Self {
        Self::of_future(Arc::new(scorer.into()))
    }

    pub fn of_future(scorer: FutureDevice) -> Self {
        Self {
            scorer,
            opened: OnceLock::new(),
        }
    }

    pub(super) fn open_in_background(self: &Arc<Self>) {
        let this = self.clone();
        std::thread::spawn(move || _ = this.device());
    }

    pub(super) fn is_open(&self) -> bool {
        self.opened.get().is_some()
    }

    /// The bytes of memory that the GPU has.
    pub(super) fn memory(&self) -> Option<u64> {
        self.scorer.wait().memory()
    }

    fn device(&self) -> Option<&HardwareDevice> {
        self.opened.get_or_init(|| self.open()).as_ref()
    }

    fn open(&self) -> Option<HardwareDevice> {
        let scorer = self.scorer.wait();
        let cuda = || {
            let ordinal = scorer.cuda_ordinal()?.to_string();
            HardwareDevice::open(AVHWDeviceType::AV_HWDEVICE_TYPE_CUDA, ordinal.as_bytes())
        };
        let va = || {
            let nodes = std::fs::read_dir(DRM_NODES).ok()?.flatten();
            let mut nodes =
                nodes.filter(|node| node.file_name().as_bytes().starts_with(b"renderD"));
            let node = nodes
                .find(|node| scorer.owns_drm_node(&node.path()))?
                .path();
            HardwareDevice::open(
                AVHWDeviceType::AV_HWDEVICE_TYPE_VAAPI,
                node.as_os_str().as_bytes(),
            )
        };
        (!scorer.is_software()).then(|| cuda().or_else(va))?
    }

    /// The device, unless its pictures of this stream may differ from software's.
    pub(super) fn device_for(&self, stream: &Stream) -> Option<&HardwareDevice> {
        let device = may_be_exact(stream).then(|| self.device())?;
        device.filter(|device| device.serves(&codec_and_size(stream).0))
    }

    /// Names the decoders as FFmpeg's accelerators are named, such as `h264_nvdec`.
    pub fn decoders(&self) -> Vec<String> {
        let Some(device) = self.device() else {
            return Vec::new();
        };
        let api = match device.kind {
            AVHWDeviceType::AV_HWDEVICE_TYPE_CUDA => "nvdec",
            _ => "vaapi",
        };
        let codecs = EXACT_CODECS
            .into_iter()
            .filter(|codec| device.serves(codec));
        codecs.map(|codec| format!("{codec}_{api}")).collect()
    }
}

/// Whether hardware's pictures of the stream may be software's. Without a software decoder, only
/// [the first frame](is_exact) tells the format.
pub fn may_be_exact(stream: &Stream) -> bool {
    let (codec, _) = codec_and_size(stream);
    // SAFETY: the parameters belong to the stream.
    let format = unsafe { (*stream.parameters().as_ptr()).format };
    let is_format = |&pixel: &Pixel| ffi::AVPixelFormat::from(pixel) as i32 == format;
    EXACT_CODECS.contains(&codec.as_str()) && (format < 0 || EXACT_FORMATS.iter().any(is_format))
}

/// Whether the frame is on a device, in a format that holds software's very samples.
pub fn is_exact(frame: &frame::Video) -> bool {
    // SAFETY: a frame on a device holds a reference to its pool.
    let format = || unsafe {
        (*(*(*frame.as_ptr()).hw_frames_ctx)
            .data
            .cast::<ffi::AVHWFramesContext>())
        .sw_format
    };
    is_on_device(frame) && matches!(format().into(), Pixel::NV12 | Pixel::P010LE)
}

fn is_on_device(frame: &frame::Video) -> bool {
    matches!(frame.format(), Pixel::CUDA | Pixel::VAAPI)
}

/// What is kept for the pool that a hardware decoder's frames come from. A change of size brings a new pool.
#[derive(Default)]
pub struct DeviceFrames(Option<Pool>);

struct Pool {
    decoders: Arc<Reference>,
    /// NVDEC has few surfaces, and the library holds many frames. So they are copied, on the device, into this pool.
    copies: Option<Reference>,
    surfaces: HashMap<u32, VaSurface>,
}

impl DeviceFrames {
    /// Takes over the frame's memory, if that is on a device.
    pub fn take(&mut self, frame: &mut frame::Video) -> Result<Option<(PixelFormat, Memory)>> {
        if !is_on_device(frame) {
            return Ok(None);
        }
        let frame = std::mem::replace(frame, frame::Video::empty());
        // SAFETY: a frame on a device holds a reference to its pool.
        let decoders = unsafe { Reference::to((*frame.as_ptr()).hw_frames_ctx) }?;
        let last = self
            .0
            .take_if(|known| known.decoders.data::<u8>() != decoders.data());
        let pool = self.0.get_or_insert_with(|| Pool {
            decoders: Arc::new(decoders),
            copies: None,
            surfaces: HashMap::new(),
        });
        // A flush brings a new pool too, and freeing CUDA's memory would stop the other decoders.
        if let Some(last) = last.filter(|last| last.shape() == pool.shape()) {
            pool.copies = last.copies;
        }
        let pixel = pool.description().sw_format.into();
        let format = formats::ours(pixel)
            .with_context(|| format!("the hardware decoder gives {}", formats::name(pixel)))?;
        let memory = match frame.format() {
            Pixel::CUDA => pool.cuda_copy(&frame, format.plane_count())?,
            _ => pool.va_surface(frame),
        };
        Ok(Some((format, memory)))
    }
}

impl Pool {
    fn description(&self) -> &ffi::AVHWFramesContext {
        // SAFETY: that is what a reference to a pool holds.
        unsafe { &*self.decoders.data() }
    }

    fn shape(&self) -> impl PartialEq + use<> {
        let pool = self.description();
        (pool.sw_format, pool.width, pool.height)
    }

    fn va_surface(&mut self, frame: frame::Video) -> Memory {
        // SAFETY: a VA frame has its surface's number in place of its fourth plane. The pool keeps the display and
        // its surfaces, and the handle keeps the pool.
        let surface = unsafe {
            let id = (*frame.as_ptr()).data[3].addr() as u32;
            let device = (*self.description().device_ctx).hwctx;
            let display = (*device.cast::<ffi::AVVAAPIDeviceContext>()).display;
            let new = || VaSurface::from_raw(display.cast(), id, self.decoders.clone());
            self.surfaces.entry(id).or_insert_with(new).clone()
        };
        Memory::Va {
            surface,
            owner: Arc::new(frame),
        }
    }

    fn new_pool_alike(&self) -> Result<Reference> {
        let model = self.description();
        // SAFETY: the new pool is described before it is initialised.
        unsafe {
            let pool = Reference::adopt(ffi::av_hwframe_ctx_alloc(model.device_ref))?;
            let description = &mut *pool.data::<ffi::AVHWFramesContext>();
            description.format = model.format;
            description.sw_format = model.sw_format;
            description.width = model.width;
            description.height = model.height;
            check(ffi::av_hwframe_ctx_init(pool.0.as_ptr()))?;
            Ok(pool)
        }
    }

    fn cuda_copy(&mut self, frame: &frame::Video, plane_count: usize) -> Result<Memory> {
        let pool = match self.copies.take() {
            Some(pool) => pool,
            None => self.new_pool_alike()?,
        };
        let pool = self.copies.insert(pool).0.as_ptr();
        let mut copy = frame::Video::empty();
        // SAFETY: the copy's planes lie in its one buffer of device memory, which it keeps. The pool keeps the
        // device, and so its context and its stream.
        unsafe {
            check(ffi::av_hwframe_get_buffer(pool, copy.as_mut_ptr(), 0))
                .and_then(|()| {
                    check(ffi::av_hwframe_transfer_data(
                        copy.as_mut_ptr(),
                        frame.as_ptr(),
                        0,
                    ))
                })
                .context("the hardware decoder's frame cannot be copied")?;
            let raw = &*copy.as_ptr();
            let whole = &*raw.buf[0];
            let place = |plane: usize| {
                (
                    raw.data[plane].addr() - whole.data.addr(),
                    raw.linesize[plane],
                )
            };
            let planes = (0..plane_count).map(place).collect();
            let (address, size) = (whole.data.addr() as u64, whole.size as u64);
            let device = &*(*self.description().device_ctx)
                .hwctx
                .cast::<ffi::AVCUDADeviceContext>();
            let context = CudaContext::from_raw(device.cuda_ctx.cast(), self.decoders.clone());
            Ok(Memory::Cuda {
                buffer: CudaBuffer::from_raw(&context, address, size, copy),
                planes,
                stream: CudaStream::from_raw(device.stream.cast()),
            })
        }
    }
}
