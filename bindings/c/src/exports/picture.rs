//! `picture.h`

use std::ffi::{c_int, c_uint};

use super::{Out, given, status};
use crate::abi::{PictureHead, PictureParameters};
use crate::device;
use crate::picture::{self, Layout, Picture};

#[unsafe(no_mangle)]
extern "C" fn vmaf_picture_alloc(
    picture: Out<PictureHead>,
    pixel_format: c_uint,
    depth: c_uint,
    width: c_uint,
    height: c_uint,
) -> c_int {
    status(|| {
        let picture = given(picture, "pic")?;
        let layout = Layout::new(PictureParameters {
            width,
            height,
            depth,
            pixel_format,
        })?;
        picture.write(Picture::on_host(layout, &device::latest_pool(), true).hand_out());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_picture_unref(picture: Option<&mut PictureHead>) -> c_int {
    status(|| picture::release(given(picture, "pic")?))
}
