//! CUDA memory from GStreamer's own pools, made without the element and on one context and stream throughout.

use std::ffi::{c_int, c_uint, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use gst::ffi::{GstBufferPool, GstObject, GstStructure};
use gst::glib::translate::from_glib_full;
use gst::prelude::*;
use libloading::{Library, Symbol};
use vmafcompare_tests::packing::video_info;
use vmafcompare_tests::picture::Picture;
use vmafcompare_tests::pipeline::Feed;

use crate::imported::draw;

/// `GstCudaMemoryAllocMethod`.
#[repr(C)]
pub enum Allocation {
    Private = 1,
    Exportable = 2,
}

struct Session {
    library: Library,
    context: gst::Object,
    /// The address of a `GstCudaStream`, which is never freed.
    stream: usize,
}

static SESSION: LazyLock<Session> = LazyLock::new(|| {
    // It loads the driver and starts it.
    gst::Plugin::load_by_name("nvcodec").unwrap();
    // SAFETY: the plugin has loaded the library already, and the signatures are the headers'.
    unsafe {
        let library = Library::new("libgstcuda-1.0.so.0").unwrap();
        let new_context: Symbol<extern "C" fn(c_uint) -> *mut GstObject> =
            library.get(b"gst_cuda_context_new").unwrap();
        let new_stream: Symbol<extern "C" fn(*mut GstObject) -> usize> =
            library.get(b"gst_cuda_stream_new").unwrap();
        let context =
            from_glib_full::<_, Option<gst::Object>>(new_context(0)).expect("a CUDA context");
        let stream = new_stream(context.as_ptr());
        assert_ne!(stream, 0, "a CUDA stream");
        Session {
            library,
            context,
            stream,
        }
    }
});

/// The pictures are uploaded, on the stream, only when the element asks for their address.
pub fn feed(pictures: &[Picture], allocation: Allocation) -> Feed {
    let info = video_info(pictures[0].geometry);
    let Session {
        library,
        context,
        stream,
    } = &*SESSION;
    let mut caps = info.to_caps().unwrap();
    caps.make_mut()
        .set_features_simple(Some(gst::CapsFeatures::new(["memory:CUDAMemory"])));
    // SAFETY: the signatures are the headers', and the configuration is ours alone.
    let (pool, config) = unsafe {
        let new_pool: Symbol<extern "C" fn(*mut GstObject) -> *mut GstBufferPool> =
            library.get(b"gst_cuda_buffer_pool_new").unwrap();
        let set_stream: Symbol<extern "C" fn(*mut GstStructure, usize)> = library
            .get(b"gst_buffer_pool_config_set_cuda_stream")
            .unwrap();
        let set_allocation: Symbol<extern "C" fn(*mut GstStructure, Allocation)> = library
            .get(b"gst_buffer_pool_config_set_cuda_alloc_method")
            .unwrap();
        let pool: gst::BufferPool = from_glib_full(new_pool(context.as_ptr()));
        let mut config = pool.config();
        config.set_params(Some(&caps), info.size() as u32, 0, 0);
        config.add_option(gst_video::BUFFER_POOL_OPTION_VIDEO_META);
        set_stream(config.as_mut_ptr(), *stream);
        set_allocation(config.as_mut_ptr(), allocation);
        (pool, config)
    };
    pool.set_config(config).unwrap();
    pool.set_active(true).unwrap();
    let mut feed = Feed::new(
        caps,
        pictures.iter().map(|_| pool.acquire_buffer(None).unwrap()),
    );
    feed.buffers
        .iter_mut()
        .zip(pictures)
        .for_each(|(buffer, picture)| draw(buffer, picture));
    // So each memory is freed with its buffer.
    pool.set_active(false).unwrap();
    feed
}

/// Holds up the stream while it lives.
pub struct Stall(Arc<AtomicBool>);

impl Stall {
    /// So that a wait without a bound fails its test instead of hanging it.
    const LONGEST: Duration = Duration::from_secs(90);

    pub fn begin() -> Self {
        extern "C" fn hold(is_over: *const AtomicBool) {
            // SAFETY: this is the reference leaked below, and the driver calls once.
            let is_over = unsafe { Arc::from_raw(is_over) };
            let deadline = Instant::now() + Stall::LONGEST;
            while !is_over.load(Ordering::Relaxed) && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        type Launch = extern "C" fn(
            *mut c_void,
            extern "C" fn(*const AtomicBool),
            *const AtomicBool,
        ) -> c_int;
        let Session {
            library,
            context,
            stream,
        } = &*SESSION;
        let is_over = Arc::<AtomicBool>::default();
        // SAFETY: the driver is loaded already, and the signatures are the headers'.
        unsafe {
            let driver = Library::new("libcuda.so.1").unwrap();
            let launch: Symbol<Launch> = driver.get(b"cuLaunchHostFunc").unwrap();
            let handle: Symbol<extern "C" fn(usize) -> *mut c_void> =
                library.get(b"gst_cuda_stream_get_handle").unwrap();
            let push: Symbol<extern "C" fn(*mut GstObject) -> c_int> =
                library.get(b"gst_cuda_context_push").unwrap();
            let pop: Symbol<extern "C" fn(*mut c_void) -> c_int> =
                library.get(b"gst_cuda_context_pop").unwrap();
            assert_ne!(push(context.as_ptr()), 0);
            assert_eq!(
                launch(handle(*stream), hold, Arc::into_raw(is_over.clone())),
                0
            );
            pop(std::ptr::null_mut());
        }
        Self(is_over)
    }
}

impl Drop for Stall {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
