//! libvmaf, loaded from a path, with CUDA and its frames resident on the device.

use std::ffi::{c_char, c_int, c_void};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::path::Path;
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use libloading::Library;
use vmaf_head_sys::{VmafConfiguration, VmafModelConfig, VmafPicture};
use vmafcompare_tests::oracle::pixel_format;
use vmafcompare_tests::picture::{Clip, Picture};

use crate::measurement::{Measurement, Span};

type Handle = *mut c_void;

/// A context lends four device pictures, in turn.
const PAIRS_PER_LENDER: usize = 2;
const PREALLOCATE_ON_DEVICE: c_int = 1;

#[repr(C)]
struct PictureConfiguration {
    width: u32,
    height: u32,
    depth: u32,
    pixel_format: u32,
    method: c_int,
}

/// Calls a C function that returns zero on success. The types must be its signature.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $kind:ty),*)) => {{
        let function = $library.get::<unsafe extern "C" fn($($kind),*) -> c_int>(stringify!($name).as_bytes())?;
        let status = function($($argument),*);
        ensure!(status == 0, "{} failed with {status}", stringify!($name));
    }};
}

/// Never unloaded: contexts that lend pictures live until the program ends.
pub struct Libvmaf(ManuallyDrop<Library>);

/// Pairs on the device, in contexts that only hold them, so that the peer loops over the same frames as we do with no copy.
pub struct Resident(Vec<Handle>);

/// The model reads luma alone.
fn luma_bytes(picture: &Picture, stride: usize) -> Vec<u8> {
    let luma = &picture.planes[0];
    let sample_bytes = picture.geometry.depth().div_ceil(8) as usize;
    let mut bytes = vec![0; stride * luma.height()];
    for (row, samples) in bytes
        .chunks_mut(stride)
        .zip(luma.samples.chunks(luma.width))
    {
        for (target, sample) in row.chunks_mut(sample_bytes).zip(samples) {
            target.copy_from_slice(&sample.to_le_bytes()[..sample_bytes]);
        }
    }
    bytes
}

impl Libvmaf {
    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: the user vouches for the library.
        Ok(Self(ManuallyDrop::new(unsafe { Library::new(path) }?)))
    }

    pub fn upload(&self, clip: &Clip) -> Result<Resident> {
        // SAFETY: the signatures are those of cuda.h.
        let driver = unsafe {
            let driver = ManuallyDrop::new(Library::new("libcuda.so.1")?);
            let mut primary = null_mut();
            call!(driver, cuInit(0 => u32));
            call!(driver, cuDevicePrimaryCtxRetain(&mut primary => *mut Handle, 0 => c_int));
            call!(driver, cuCtxSetCurrent(primary => Handle));
            driver
        };
        let mut lenders = Vec::new();
        let pictures: Vec<_> = clip
            .reference
            .iter()
            .zip(&clip.distorted)
            .flat_map(<[_; 2]>::from)
            .collect();
        for pictures in pictures.chunks(2 * PAIRS_PER_LENDER) {
            let lender = self.cuda_context()?;
            let geometry = pictures[0].geometry;
            lenders.push(lender);
            let configuration = PictureConfiguration {
                width: geometry.width as u32,
                height: geometry.height as u32,
                depth: geometry.depth(),
                pixel_format: pixel_format(geometry),
                method: PREALLOCATE_ON_DEVICE,
            };
            // SAFETY: the signature is that of libvmaf_cuda.h.
            unsafe {
                call!(self.0, vmaf_cuda_preallocate_pictures(lender => Handle, configuration => PictureConfiguration))
            };
            for picture in pictures {
                let mut target = self.borrow(lender)?;
                let bytes = luma_bytes(picture, target.stride[0] as usize);
                // SAFETY: the device plane is as many rows of this stride.
                unsafe {
                    call!(driver, cuMemcpyHtoD_v2(target.data[0] => Handle, bytes.as_ptr() => *const u8, bytes.len() => usize));
                    call!(self.0, vmaf_picture_unref(&mut target => *mut VmafPicture));
                }
            }
        }
        Ok(Resident(lenders))
    }

    fn context(&self) -> Result<Handle> {
        let configuration = VmafConfiguration {
            log_level: 0,
            n_threads: 0,
            n_subsample: 0,
            cpumask: 0,
            gpumask: 0,
        };
        let mut context = null_mut();
        // SAFETY: the signature is libvmaf's.
        unsafe {
            call!(self.0, vmaf_init(&mut context => *mut Handle, configuration => VmafConfiguration))
        };
        Ok(context)
    }

    fn cuda_context(&self) -> Result<Handle> {
        let context = self.context()?;
        let mut state = null_mut();
        // SAFETY: the signatures are libvmaf's. A null CUDA context means the primary one.
        unsafe {
            call!(self.0, vmaf_cuda_state_init(&mut state => *mut Handle, null_mut() => Handle));
            call!(self.0, vmaf_cuda_import_state(context => Handle, state => Handle));
        }
        Ok(context)
    }

    fn borrow(&self, lender: Handle) -> Result<VmafPicture> {
        let mut picture = MaybeUninit::zeroed();
        // SAFETY: the signature is libvmaf's, and success fills the picture in.
        unsafe {
            call!(self.0, vmaf_cuda_fetch_preallocated_picture(lender => Handle, picture.as_mut_ptr() => *mut VmafPicture));
            Ok(picture.assume_init())
        }
    }

    pub fn run_on_cuda(&self, Resident(lenders): &Resident, frames: usize) -> Result<Measurement> {
        self.run(self.cuda_context()?, frames, |index, _| {
            self.borrow(lenders[index / PAIRS_PER_LENDER % lenders.len()])
        })
    }

    /// Timed without the first frame, which sets everything up, or the model's regression. `picture` gets an index and a side.
    fn run(
        &self,
        context: Handle,
        frames: usize,
        picture: impl Fn(usize, usize) -> Result<VmafPicture>,
    ) -> Result<Measurement> {
        let mut model = null_mut();
        let mut mean = 0.0;
        let mut configuration = VmafModelConfig {
            name: c"vmaf".as_ptr(),
            flags: 0,
        };
        let read = |reference, distorted, index: usize| {
            // SAFETY: the signature is libvmaf's. It takes the pictures over, and two nulls flush.
            unsafe {
                call!(self.0, vmaf_read_pictures(context => Handle, reference => *mut VmafPicture, distorted => *mut VmafPicture, index as u32 => u32))
            };
            Ok(())
        };
        // SAFETY: the signatures are libvmaf's.
        unsafe {
            call!(self.0, vmaf_model_load(&mut model => *mut Handle, &mut configuration => *mut VmafModelConfig, c"vmaf_v0.6.1".as_ptr() => *const c_char));
            call!(self.0, vmaf_use_features_from_model(context => Handle, model => Handle));
        }
        read(&mut picture(0, 0)?, &mut picture(0, 1)?, 0)?;
        let span = Span::start()?;
        for index in 1..frames {
            read(&mut picture(index, 0)?, &mut picture(index, 1)?, index)?;
        }
        read(null_mut(), null_mut(), 0)?;
        let measurement = span.end(frames - 1)?;
        let pooling = vmaf_head_sys::VmafPoolingMethod_VMAF_POOL_METHOD_MEAN;
        let last = frames as u32 - 1;
        // SAFETY: likewise.
        unsafe {
            call!(self.0, vmaf_score_pooled(context => Handle, model => Handle, pooling => u32, &mut mean => *mut f64, 0 => u32, last => u32));
            call!(self.0, vmaf_close(context => Handle));
        }
        Ok(Measurement {
            mean_score: Some(mean),
            ..measurement
        })
    }
}
