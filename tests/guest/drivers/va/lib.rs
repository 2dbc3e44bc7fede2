//! A VA driver for the tests, so that the real libva, libgstva and `vah264dec` run without a GPU.
//!
//! It trusts libva's pointers, and aborts on an id that it does not know.

mod abi;
#[path = "../control.rs"]
#[allow(dead_code, reason = "the tests make the values")]
mod control;
#[path = "../../kernel.rs"]
#[allow(dead_code, reason = "shared with the tests")]
mod kernel;
#[path = "../modifiers.rs"]
mod modifiers;
mod pcm;
mod surface;

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::slice;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard};

use abi::*;
use control::{Behaviour, Census, Export, Finish};
use surface::{FORMATS, Format, Surface};

/// Hands out the lowest free id, so that ids are reused at once.
struct Table<T>(BTreeMap<Id, T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Table<T> {
    fn add(&mut self, item: T) -> Id {
        let id = (1..).find(|id| !self.0.contains_key(id)).unwrap();
        self.0.insert(id, item);
        id
    }

    fn get(&mut self, id: Id) -> &mut T {
        self.0.get_mut(&id).expect("a live id")
    }

    fn remove(&mut self, id: Id) -> Status {
        self.0.remove(&id).expect("a live id");
        SUCCESS
    }
}

#[derive(Default)]
struct Decoder {
    target: Id,
    first_bit: usize,
    slice: Vec<u8>,
}

#[derive(Default)]
struct Driver {
    behaviour: Behaviour,
    census: Census,
    surfaces: Table<Surface>,
    /// Each with its type.
    buffers: Table<(u32, Vec<u8>)>,
    /// Each with its buffer. An image has no padding, so its strides are not its surface's.
    images: Table<(Format, Id)>,
    decoders: Table<Decoder>,
}

fn driver() -> MutexGuard<'static, Driver> {
    // From 1.24, GStreamer builds its caps from the modifier that it finds while it registers its elements.
    static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(|| {
        Mutex::new(Driver {
            behaviour: Behaviour {
                modifier: modifiers::TILED,
                ..Default::default()
            },
            ..Default::default()
        })
    });
    DRIVER.lock().unwrap()
}

/// Also starts the counts afresh.
#[unsafe(no_mangle)]
extern "C" fn udmabuf_va_behave(behaviour: Behaviour) {
    let mut driver = driver();
    (driver.behaviour, driver.census) = (behaviour, Census::default());
    name_vendor(behaviour);
}

/// libva keeps the address, and reads the text whenever it is asked.
static VENDOR: [AtomicU8; 64] = [const { AtomicU8::new(0) }; _];

fn name_vendor(behaviour: Behaviour) {
    let name = match behaviour.finish {
        Finish::WhenCopiedByOldMesa => c"Mesa Gallium driver 22.3.6 for udmabuf",
        _ => c"udmabuf test driver",
    };
    for (place, &byte) in VENDOR.iter().zip(name.to_bytes_with_nul()) {
        place.store(byte, Ordering::Relaxed);
    }
}

#[unsafe(no_mangle)]
extern "C" fn udmabuf_va_census() -> Census {
    let driver = driver();
    Census {
        surfaces: driver.surfaces.0.len(),
        ..driver.census
    }
}

#[unsafe(export_name = "__vaDriverInit_1_0")]
extern "C" fn init(context: &mut Context) -> Status {
    let functions = [
        (Slot::Terminate, succeed as *const ()),
        (Slot::QueryConfigProfiles, profiles as _),
        (Slot::QueryConfigEntrypoints, entry_points as _),
        (Slot::GetConfigAttributes, config_attributes as _),
        (Slot::CreateConfig, create_config as _),
        (Slot::QueryConfigAttributes, describe_config as _),
        (Slot::DestroyConfig, succeed as _),
        (Slot::QuerySurfaceAttributes, surface_attributes as _),
        (Slot::CreateSurfaces2, create_surfaces as _),
        (Slot::DestroySurfaces, destroy_surfaces as _),
        (Slot::SyncSurface, sync as _),
        (Slot::SyncSurface2, sync_within as _),
        (Slot::ExportSurfaceHandle, export as _),
        (Slot::CreateBuffer, create_buffer as _),
        (Slot::MapBuffer, map_buffer as _),
        (Slot::UnmapBuffer, succeed as _),
        (Slot::DestroyBuffer, destroy_buffer as _),
        (Slot::QueryImageFormats, image_formats as _),
        (Slot::CreateImage, create_image as _),
        (Slot::DestroyImage, destroy_image as _),
        (Slot::GetImage, get_image as _),
        (Slot::PutImage, put_image as _),
        (Slot::CreateContext, create_decoder as _),
        (Slot::DestroyContext, destroy_decoder as _),
        (Slot::BeginPicture, begin_picture as _),
        (Slot::RenderPicture, render_picture as _),
        (Slot::EndPicture, end_picture as _),
    ];
    // SAFETY: libva's table has all these slots. A C function may ignore its arguments.
    unsafe {
        slice::from_raw_parts_mut(context.vtable, MANDATORY_SLOTS).fill(decline as _);
        functions
            .into_iter()
            .for_each(|(slot, function)| context.vtable.add(slot as usize).write(function));
    }
    name_vendor(driver().behaviour);
    (context.maxima, context.vendor) = ([FORMATS.len() as c_int; 6], VENDOR.as_ptr().cast());
    SUCCESS
}

extern "C" fn succeed() -> Status {
    SUCCESS
}

extern "C" fn decline() -> Status {
    UNIMPLEMENTED
}

extern "C" fn profiles(_: &Context, list: &mut [c_int; 2], count: &mut c_int) -> Status {
    (*list, *count) = (H264_PROFILES, 2);
    SUCCESS
}

extern "C" fn entry_points(
    _: &Context,
    _profile: c_int,
    first: &mut c_int,
    count: &mut c_int,
) -> Status {
    (*first, *count) = (ENTRYPOINT_DECODE, 1);
    SUCCESS
}

extern "C" fn config_attributes(
    _: &Context,
    _: c_int,
    _: c_int,
    list: *mut ConfigAttribute,
    count: c_int,
) -> Status {
    // SAFETY: the list is this long.
    for attribute in unsafe { slice::from_raw_parts_mut(list, count as usize) } {
        attribute.value = if attribute.kind == CONFIG_RT_FORMAT {
            RT_FORMAT_YUV420
        } else {
            NOT_SUPPORTED
        };
    }
    SUCCESS
}

extern "C" fn create_config(
    _: &Context,
    profile: c_int,
    _: c_int,
    _list: usize,
    _: c_int,
    id: &mut Id,
) -> Status {
    *id = profile as Id;
    SUCCESS
}

extern "C" fn describe_config(
    _: &Context,
    id: Id,
    profile: &mut c_int,
    entry_point: &mut c_int,
    _list: usize,
    count: &mut c_int,
) -> Status {
    (*profile, *entry_point, *count) = (id as c_int, ENTRYPOINT_DECODE, 0);
    SUCCESS
}

extern "C" fn surface_attributes(
    _: &Context,
    _: Id,
    list: Option<&mut [SurfaceAttribute; 2]>,
    count: &mut u32,
) -> Status {
    if let Some(list) = list {
        list[0] = SurfaceAttribute::integer(SURFACE_PIXEL_FORMAT, NV12);
        list[1] = SurfaceAttribute::integer(SURFACE_MEMORY_TYPE, MEMORY_VA | MEMORY_DRM_PRIME_2);
    }
    *count = 2;
    SUCCESS
}

extern "C" fn create_surfaces(
    _: &Context,
    rt_format: u32,
    width: u32,
    height: u32,
    id: &mut Id,
    count: u32,
    _attributes: usize,
    _attribute_count: u32,
) -> Status {
    assert_eq!(count, 1, "GStreamer creates surfaces one at a time");
    let fourcc = FORMATS
        .iter()
        .find(|of| of.rt_format == rt_format)
        .unwrap()
        .fourcc;
    let mut driver = driver();
    let surface = Surface::new(
        Format {
            fourcc,
            width: width as usize,
            height: height as usize,
        },
        driver.behaviour,
    );
    *id = driver.surfaces.add(surface);
    driver.census.most_surfaces = driver.census.most_surfaces.max(driver.surfaces.0.len());
    SUCCESS
}

extern "C" fn destroy_surfaces(_: &Context, id: &Id, count: c_int) -> Status {
    assert_eq!(count, 1);
    driver().surfaces.remove(*id)
}

extern "C" fn sync(_: &Context, id: Id) -> Status {
    let mut driver = driver();
    let surface = driver.surfaces.get(id);
    if surface.behaviour.finish != Finish::WhenCopiedByOldMesa {
        surface.finish();
    }
    SUCCESS
}

extern "C" fn sync_within(context: &Context, id: Id, _timeout: u64) -> Status {
    let finish = driver().surfaces.get(id).behaviour.finish;
    match finish {
        Finish::WhenSynced => sync(context, id),
        Finish::WhenSyncedWithoutTimeout | Finish::WhenCopiedByOldMesa => UNIMPLEMENTED,
        Finish::WithDecodingError => sync(context, id).max(DECODING_ERROR),
        Finish::Never => TIMED_OUT,
    }
}

extern "C" fn export(
    _: &Context,
    id: Id,
    memory: u32,
    flags: u32,
    descriptor: &mut PrimeDescriptor,
) -> Status {
    let mut driver = driver();
    let composed = flags & EXPORT_COMPOSED_LAYERS != 0;
    let surface = driver.surfaces.get(id);
    match surface.behaviour.export {
        _ if memory != MEMORY_DRM_PRIME_2 => return UNSUPPORTED_MEMORY_TYPE,
        Export::Refuse => return UNSUPPORTED_MEMORY_TYPE,
        Export::ComposedOnly if !composed => return OPERATION_FAILED,
        _ => *descriptor = surface.export(composed),
    }
    if surface.behaviour.export == Export::Overstated {
        descriptor.layers[0].pitches[0] *= 64;
    }
    driver.census.exports += usize::from(flags & EXPORT_WRITABLE == 0);
    SUCCESS
}

extern "C" fn create_buffer(
    _: &Context,
    _: Id,
    kind: u32,
    size: u32,
    count: u32,
    data: *const u8,
    id: &mut Id,
) -> Status {
    // SAFETY: the data is this long.
    *id = driver().buffers.add((
        kind,
        unsafe { slice::from_raw_parts(data, (size * count) as usize) }.to_vec(),
    ));
    SUCCESS
}

extern "C" fn map_buffer(_: &Context, id: Id, start: &mut *mut u8) -> Status {
    *start = driver().buffers.get(id).1.as_mut_ptr();
    SUCCESS
}

extern "C" fn destroy_buffer(_: &Context, id: Id) -> Status {
    driver().buffers.remove(id)
}

extern "C" fn image_formats(
    _: &Context,
    list: &mut [ImageFormat; FORMATS.len()],
    count: &mut c_int,
) -> Status {
    *list = FORMATS.map(|kind| ImageFormat {
        fourcc: kind.fourcc,
        byte_order: 1,
        bits_per_pixel: kind.bits_per_pixel,
        ..Default::default()
    });
    *count = list.len() as c_int;
    SUCCESS
}

extern "C" fn create_image(
    _: &Context,
    kind: &ImageFormat,
    width: c_int,
    height: c_int,
    image: &mut Image,
) -> Status {
    let format = Format {
        fourcc: kind.fourcc,
        width: width as usize,
        height: height as usize,
    };
    let mut driver = driver();
    let pitch = format.row_bytes() as u32;
    let buffer = driver.buffers.add((BUFFER_IMAGE, vec![0; format.bytes()]));
    *image = Image {
        id: driver.images.add((format, buffer)),
        format: *kind,
        buffer,
        width: width as u16,
        height: height as u16,
        size: format.bytes() as u32,
        plane_count: format.rows().len() as u32,
        pitches: [pitch, pitch, 0],
        offsets: [0, pitch * height as u32, 0],
        ..Default::default()
    };
    SUCCESS
}

extern "C" fn destroy_image(_: &Context, id: Id) -> Status {
    let mut driver = driver();
    let (_, buffer) = *driver.images.get(id);
    driver.buffers.remove(buffer);
    driver.images.remove(id)
}

/// Only Mesa's waits for the surface: libva leaves that to the caller.
extern "C" fn get_image(
    _: &Context,
    surface: Id,
    x: c_int,
    y: c_int,
    width: u32,
    height: u32,
    image: Id,
) -> Status {
    let Driver {
        surfaces,
        buffers,
        images,
        census,
        ..
    } = &mut *driver();
    let (format, buffer) = *images.get(image);
    assert_eq!(
        (x, y, width as usize, height as usize),
        (0, 0, format.width, format.height)
    );
    let surface = surfaces.get(surface);
    if surface.behaviour.finish == Finish::WhenCopiedByOldMesa {
        surface.finish();
    }
    surface.read(format, &mut buffers.get(buffer).1);
    census.downloads += 1;
    SUCCESS
}

/// GStreamer always puts the whole image, so the rectangles that follow are ignored.
extern "C" fn put_image(_: &Context, surface: Id, image: Id) -> Status {
    let Driver {
        surfaces,
        buffers,
        images,
        ..
    } = &mut *driver();
    surfaces.get(surface).pending = Some(buffers.get(images.get(image).1).1.clone());
    SUCCESS
}

extern "C" fn create_decoder(
    _: &Context,
    _config: Id,
    _width: c_int,
    _height: c_int,
    _flags: c_int,
    _targets: usize,
    _target_count: c_int,
    id: &mut Id,
) -> Status {
    *id = driver().decoders.add(Decoder::default());
    SUCCESS
}

extern "C" fn destroy_decoder(_: &Context, id: Id) -> Status {
    driver().decoders.remove(id)
}

extern "C" fn begin_picture(_: &Context, decoder: Id, target: Id) -> Status {
    driver().decoders.get(decoder).target = target;
    SUCCESS
}

extern "C" fn render_picture(_: &Context, decoder: Id, list: *const Id, count: c_int) -> Status {
    let Driver {
        buffers, decoders, ..
    } = &mut *driver();
    // SAFETY: the list is this long.
    for &id in unsafe { slice::from_raw_parts(list, count as usize) } {
        match (buffers.get(id), decoders.get(decoder)) {
            ((BUFFER_SLICE_PARAMETERS, bytes), decoder) => {
                decoder.first_bit =
                    u16::from_ne_bytes(*bytes[SLICE_BIT_OFFSET_AT..].first_chunk().unwrap()).into();
            }
            ((BUFFER_SLICE_DATA, bytes), decoder) => decoder.slice.clone_from(bytes),
            _ => {}
        }
    }
    SUCCESS
}

extern "C" fn end_picture(_: &Context, decoder: Id) -> Status {
    let Driver {
        surfaces, decoders, ..
    } = &mut *driver();
    let Decoder {
        target,
        first_bit,
        slice,
    } = decoders.get(decoder);
    let surface = surfaces.get(*target);
    surface.pending = Some(pcm::decode(slice, *first_bit, surface.format));
    SUCCESS
}
