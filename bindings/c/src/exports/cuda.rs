//! `libvmaf_cuda.h`

use std::ffi::c_int;

use vmafcompare::memory::CudaContext;

use super::{Out, SharedContext, given, lock, status};
use crate::abi::{CudaConfiguration, CudaPictureConfiguration, PictureHead};
use crate::failure::Failure;
use crate::picture::Layout;

/// libvmaf has no function that frees a state.
#[unsafe(no_mangle)]
extern "C" fn vmaf_cuda_state_init(
    state: Out<Option<Box<CudaContext>>>,
    configuration: CudaConfiguration,
) -> c_int {
    status(|| {
        let state = given(state, "cu_state")?.write(None);
        let context = if configuration.context.is_null() {
            CudaContext::primary(0).map_err(Failure::invalid)?
        } else {
            // SAFETY: the caller keeps its context for as long as any that imports this state.
            unsafe { CudaContext::from_raw(configuration.context, ()) }
        };
        *state = Some(context.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_cuda_import_state(
    context: Option<&SharedContext>,
    state: Option<&CudaContext>,
) -> c_int {
    status(|| lock(context)?.use_cuda(given(state, "cu_state")?))
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_cuda_preallocate_pictures(
    context: Option<&SharedContext>,
    configuration: CudaPictureConfiguration,
) -> c_int {
    status(|| {
        lock(context)?.preallocate_for_cuda(
            || Layout::new(configuration.parameters),
            configuration.method,
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn vmaf_cuda_fetch_preallocated_picture(
    context: Option<&SharedContext>,
    picture: Out<PictureHead>,
) -> c_int {
    status(|| {
        given(picture, "pic")?.write(lock(context)?.fetch_for_cuda()?.hand_out());
        Ok(())
    })
}
