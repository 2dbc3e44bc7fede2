//! Steering the test VA driver, and VA surfaces with chosen contents from GStreamer's own VA pool.

use std::ffi::{c_char, c_uint};
use std::sync::LazyLock;

use gst::ffi::{GstAllocator, GstBufferPool, GstObject, GstStructure};
use gst::glib::ffi::{GArray, g_array_append_vals, g_array_new};
use gst::glib::translate::{IntoGlib, from_glib_full};
use gst::prelude::*;
use libloading::{Library, Symbol};
use vmafcompare_tests::environment;
use vmafcompare_tests::packing::video_info;
use vmafcompare_tests::picture::{Geometry, Picture};
use vmafcompare_tests::pipeline::Feed;

use crate::control::{Behaviour, Census};
use crate::faults::draw;

/// The device that owns the DRM node. It is not the one that `device=auto` would take otherwise.
pub const STAND_IN: &str = "stand-in GPU";

struct Session {
    driver: Library,
    gst_va: Library,
    display: gst::Object,
}

static SESSION: LazyLock<Session> = LazyLock::new(|| {
    environment::init();
    // The registry was made on the host, where this plugin found no device.
    gst::Plugin::load_by_name("va").unwrap();
    gst::ElementFactory::find("vah264dec")
        .expect("the driver decodes H.264")
        .set_rank(gst::Rank::PRIMARY + 1);
    let [folder, name] =
        ["LIBVA_DRIVERS_PATH", "LIBVA_DRIVER_NAME"].map(|name| std::env::var(name).unwrap());
    // SAFETY: both libraries are loaded already, and the signature is the header's.
    unsafe {
        let driver = Library::new(format!("{folder}/{name}_drv_video.so")).unwrap();
        let gst_va = Library::new("libgstva-1.0.so.0").unwrap();
        let open: Symbol<extern "C" fn(*const c_char) -> *mut GstObject> =
            gst_va.get(b"gst_va_display_drm_new_from_path").unwrap();
        let display = from_glib_full(open(c"/dev/dri/renderD128".as_ptr()));
        Session {
            driver,
            gst_va,
            display,
        }
    }
});

/// Keeps the stand-in open, so that its kernels are compiled once.
static KEEPER: LazyLock<gst::Element> = LazyLock::new(|| {
    environment::keep_device_open();
    let keeper =
        gst::parse::launch("vmafcompare model=none features=psnr device=/dev/dri/renderD128")
            .unwrap();
    keeper.set_state(gst::State::Paused).unwrap();
    keeper
});

/// Also starts the driver's counts afresh, and keeps both Vulkan devices open from now on.
pub fn behave(behaviour: Behaviour) {
    LazyLock::force(&KEEPER);
    steer(behaviour);
}

fn steer(behaviour: Behaviour) {
    // SAFETY: this is the driver's signature.
    unsafe {
        SESSION
            .driver
            .get::<extern "C" fn(Behaviour)>(b"udmabuf_va_behave")
    }
    .unwrap()(behaviour);
}

pub fn census() -> Census {
    // SAFETY: this is the driver's signature.
    unsafe {
        SESSION
            .driver
            .get::<extern "C" fn() -> Census>(b"udmabuf_va_census")
    }
    .unwrap()()
}

fn caps(geometry: Geometry) -> gst::Caps {
    let mut caps = video_info(geometry).to_caps().unwrap();
    caps.make_mut()
        .set_features_simple(Some(gst::CapsFeatures::new(["memory:VAMemory"])));
    caps
}

/// A `GstVaPool` that never grows.
pub struct Pool(gst::BufferPool);

impl Pool {
    pub fn new(geometry: Geometry, size: u32) -> Self {
        const NO_DERIVED_IMAGES: c_uint = 0;
        let Session {
            gst_va, display, ..
        } = &*SESSION;
        // SAFETY: the signatures are the headers', and the allocator takes the array over.
        let (pool, config) = unsafe {
            let new_allocator: Symbol<
                extern "C" fn(*mut GstObject, *mut GArray) -> *mut GstAllocator,
            > = gst_va.get(b"gst_va_allocator_new").unwrap();
            let new_pool: Symbol<extern "C" fn() -> *mut GstBufferPool> =
                gst_va.get(b"gst_va_pool_new").unwrap();
            let set_usage: Symbol<extern "C" fn(*mut GstStructure, c_uint, c_uint)> = gst_va
                .get(b"gst_buffer_pool_config_set_va_allocation_params")
                .unwrap();
            let format = geometry.format.into_glib();
            let formats = g_array_append_vals(
                g_array_new(0, 0, size_of_val(&format) as _),
                (&raw const format).cast(),
                1,
            );
            let allocator: gst::Allocator =
                from_glib_full(new_allocator(display.as_ptr(), formats));
            let pool: gst::BufferPool = from_glib_full(new_pool());
            let mut config = pool.config();
            config.set_params(Some(&caps(geometry)), 0, size, size);
            config.set_allocator(Some(&allocator), None);
            config.add_option(gst_video::BUFFER_POOL_OPTION_VIDEO_META);
            set_usage(config.as_mut_ptr(), 0, NO_DERIVED_IMAGES);
            (pool, config)
        };
        pool.set_config(config).unwrap();
        pool.set_active(true).unwrap();
        Self(pool)
    }

    /// Waits for a free surface, and puts the picture in it.
    pub fn fill(&self, picture: &Picture) -> gst::Buffer {
        let mut buffer = self.0.acquire_buffer(None).unwrap();
        draw(&mut buffer, picture);
        buffer
    }

    pub fn caps(&self) -> gst::Caps {
        self.0.config().params().unwrap().0.unwrap()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.0.set_active(false).unwrap();
    }
}

/// A surface for each picture. Filling them is not counted.
pub fn feed(pictures: &[Picture], behaviour: Behaviour) -> Feed {
    let feed = fill(pictures, behaviour);
    behave(behaviour);
    feed
}

/// Likewise, but it opens no Vulkan device.
pub fn fill(pictures: &[Picture], behaviour: Behaviour) -> Feed {
    steer(behaviour);
    let pool = Pool::new(pictures[0].geometry, pictures.len() as u32);
    Feed::new(
        pool.caps(),
        pictures.iter().map(|picture| pool.fill(picture)),
    )
}
