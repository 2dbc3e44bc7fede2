//! libvmaf's CUDA build, loaded from a path, with its frames resident on the device.

use std::ffi::{c_char, c_int, c_void};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::path::Path;
use std::ptr::null_mut;
use std::time::Instant;

use anyhow::{Result, ensure};
use libloading::Library;
use vmaf_head_sys::{VmafConfiguration, VmafModelConfig, VmafPicture};
use vmafcompare_tests::oracle::pixel_format;
use vmafcompare_tests::picture::{Clip, Picture};

use crate::Measurement;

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

pub struct Peer {
    /// Never unloaded: the lenders live until the program ends.
    vmaf: ManuallyDrop<Library>,
    /// Contexts that only hold pictures, so that the peer loops over the same frames as we do with no copy.
    lenders: Vec<Handle>,
    driver: Library,
}

impl Peer {
    pub fn new(path: &Path, clip: &Clip) -> Result<Self> {
        // SAFETY: the user vouches for the library, and the signatures are those of cuda.h.
        let (vmaf, driver) = unsafe {
            let (vmaf, driver, mut primary) = (Library::new(path)?, Library::new("libcuda.so.1")?, null_mut());
            call!(driver, cuInit(0 => u32));
            call!(driver, cuDevicePrimaryCtxRetain(&mut primary => *mut Handle, 0 => c_int));
            call!(driver, cuCtxSetCurrent(primary => Handle));
            (vmaf, driver)
        };
        let mut peer = Self { vmaf: ManuallyDrop::new(vmaf), driver, lenders: Vec::new() };
        let pictures: Vec<_> = clip.reference.iter().zip(&clip.distorted).flat_map(<[_; 2]>::from).collect();
        for pictures in pictures.chunks(2 * PAIRS_PER_LENDER) {
            let (lender, geometry) = (peer.context()?, pictures[0].geometry);
            peer.lenders.push(lender);
            let configuration = PictureConfiguration {
                width: geometry.width as u32,
                height: geometry.height as u32,
                depth: geometry.depth(),
                pixel_format: pixel_format(geometry),
                method: PREALLOCATE_ON_DEVICE,
            };
            // SAFETY: the signature is that of libvmaf_cuda.h.
            unsafe {
                call!(peer.vmaf, vmaf_cuda_preallocate_pictures(lender => Handle, configuration => PictureConfiguration))
            };
            pictures.iter().try_for_each(|picture| peer.fill(peer.borrow(lender)?, picture))?;
        }
        Ok(peer)
    }

    fn context(&self) -> Result<Handle> {
        let configuration = VmafConfiguration { log_level: 0, n_threads: 0, n_subsample: 0, cpumask: 0, gpumask: 0 };
        let (mut context, mut state) = (null_mut(), null_mut());
        // SAFETY: the signatures are libvmaf's. A null CUDA context means the primary one.
        unsafe {
            call!(self.vmaf, vmaf_init(&mut context => *mut Handle, configuration => VmafConfiguration));
            call!(self.vmaf, vmaf_cuda_state_init(&mut state => *mut Handle, null_mut() => Handle));
            call!(self.vmaf, vmaf_cuda_import_state(context => Handle, state => Handle));
        }
        Ok(context)
    }

    fn borrow(&self, lender: Handle) -> Result<VmafPicture> {
        let mut picture = MaybeUninit::zeroed();
        // SAFETY: the signature is libvmaf's, and success fills the picture in.
        unsafe {
            call!(self.vmaf, vmaf_cuda_fetch_preallocated_picture(lender => Handle, picture.as_mut_ptr() => *mut VmafPicture));
            Ok(picture.assume_init())
        }
    }

    /// The model reads luma alone.
    fn fill(&self, mut target: VmafPicture, picture: &Picture) -> Result<()> {
        let (luma, stride) = (&picture.planes[0], target.stride[0] as usize);
        let row = |y| (0..stride).map(move |x| luma.at(x, y) as u8);
        let bytes: Vec<_> = (0..luma.height()).flat_map(row).collect();
        // SAFETY: the device plane is as many rows of this stride.
        unsafe {
            call!(self.driver, cuMemcpyHtoD_v2(target.data[0] => Handle, bytes.as_ptr() => *const u8, bytes.len() => usize));
            call!(self.vmaf, vmaf_picture_unref(&mut target => *mut VmafPicture));
        }
        Ok(())
    }

    /// Timed by the wall clock, without the first frame, which sets everything up, or the model's regression.
    pub fn run(&self, frames: usize) -> Result<Measurement> {
        let (context, mut model, mut mean) = (self.context()?, null_mut(), 0.0);
        let mut configuration = VmafModelConfig { name: c"vmaf".as_ptr(), flags: 0 };
        let read = |reference, distorted, index: usize| {
            // SAFETY: the signature is libvmaf's. It takes the pictures over, and two nulls flush.
            unsafe {
                call!(self.vmaf, vmaf_read_pictures(context => Handle, reference => *mut VmafPicture, distorted => *mut VmafPicture, index as u32 => u32))
            };
            Ok(())
        };
        // SAFETY: the signatures are libvmaf's.
        unsafe {
            call!(self.vmaf, vmaf_model_load(&mut model => *mut Handle, &mut configuration => *mut VmafModelConfig, c"vmaf_v0.6.1".as_ptr() => *const c_char));
            call!(self.vmaf, vmaf_use_features_from_model(context => Handle, model => Handle));
        }
        let mut start = Instant::now();
        for index in 0..frames {
            let lender = self.lenders[index / PAIRS_PER_LENDER % self.lenders.len()];
            read(&mut self.borrow(lender)?, &mut self.borrow(lender)?, index)?;
            if index == 0 {
                start = Instant::now();
            }
        }
        read(null_mut(), null_mut(), 0)?;
        let fps = (frames - 1) as f64 / start.elapsed().as_secs_f64();
        let (pooling, last) = (vmaf_head_sys::VmafPoolingMethod_VMAF_POOL_METHOD_MEAN, frames as u32 - 1);
        // SAFETY: likewise.
        unsafe {
            call!(self.vmaf, vmaf_score_pooled(context => Handle, model => Handle, pooling => u32, &mut mean => *mut f64, 0 => u32, last => u32));
            call!(self.vmaf, vmaf_close(context => Handle));
        }
        Ok(Measurement { fps, mean_score: Some(mean) })
    }
}
