//! Values that live exactly as long as a `GstMemory`.
//!
//! The library's handles, which hold the imports, are kept this way. File descriptors get reused, but a memory that dies
//! takes its imports with it. No value may hold its memory, which would then never be freed.

use std::any::Any;
use std::ffi::c_void;
use std::sync::LazyLock;

use gst::glib::{self, translate::IntoGlib};
use parking_lot::Mutex;

type Attachments = Vec<Box<dyn Any + Send>>;

/// Elements behind a `tee` see the same memory from different threads.
static ACCESS: Mutex<()> = Mutex::new(());

/// A slice of a memory stands for the whole.
fn root(memory: &gst::MemoryRef) -> *mut gst::ffi::GstMiniObject {
    memory.parent().unwrap_or(memory).as_mut_ptr().cast()
}

static QUARK: LazyLock<glib::ffi::GQuark> = LazyLock::new(|| {
    glib::Quark::from_static_str(glib::gstr!("vmafcompare-attachments")).into_glib()
});

/// The memory's value of type `T`, made by `create` if it has none. That runs under a lock that all memories share.
pub fn attached<T: Clone + Send + 'static>(
    memory: &gst::MemoryRef,
    create: impl FnOnce() -> T,
) -> T {
    unsafe extern "C" fn destroy(attachments: *mut c_void) {
        // SAFETY: this is the box made below, and GStreamer calls once.
        drop(unsafe { Box::from_raw(attachments.cast::<Attachments>()) });
    }
    let _exclusive = ACCESS.lock();
    // SAFETY: only this function stores under the quark, the lock makes the borrow exclusive, and
    // the caller's reference keeps the memory alive.
    let attachments = unsafe {
        let mut found = gst::ffi::gst_mini_object_get_qdata(root(memory), *QUARK);
        if found.is_null() {
            found = Box::into_raw(Box::new(Attachments::new())).cast();
            gst::ffi::gst_mini_object_set_qdata(root(memory), *QUARK, found, Some(destroy));
        }
        &mut *found.cast::<Attachments>()
    };
    attachments
        .iter()
        .find_map(|value| value.downcast_ref::<T>())
        .cloned()
        .unwrap_or_else(|| {
            let value = create();
            attachments.push(Box::new(value.clone()));
            value
        })
}

/// The modifier that GStreamer 1.22's `va` plugin notes on its DMA-BUFs but not in its caps.
pub fn va_modifier(memory: &gst::MemoryRef) -> Option<u64> {
    let quark = glib::Quark::from_static_str(glib::gstr!("DRMModifier"));
    // SAFETY: the plugin stores a `guint64` under this quark, for the life of the memory.
    unsafe {
        gst::ffi::gst_mini_object_get_qdata(root(memory), quark.into_glib())
            .cast::<u64>()
            .as_ref()
            .copied()
    }
}
