/* Pictures in CUDA's memory, which never pass through the host. */

#ifndef VMAFCOMPARE_LIBVMAF_CUDA_H
#define VMAFCOMPARE_LIBVMAF_CUDA_H

#include "libvmaf.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct VmafCudaState VmafCudaState;

typedef struct VmafCudaConfiguration {
    /* A CUcontext that outlives every VmafContext and picture that uses it, or NULL for device 0's primary one. */
    void *cu_ctx;
} VmafCudaConfiguration;

/* A state is never freed. */
int vmaf_cuda_state_init(VmafCudaState **cu_state, VmafCudaConfiguration cfg);
/* Moves the scoring to that context's GPU. It comes before the first picture. */
int vmaf_cuda_import_state(VmafContext *vmaf, VmafCudaState *cu_state);

enum VmafCudaPicturePreallocationMethod {
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_NONE = 0,
    /* `data` holds device pointers. A picture is read after the work on the default stream. */
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE = 1,
    /* These two are alike. */
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST = 2,
    VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST_PINNED = 3,
};

typedef struct VmafCudaPictureConfiguration {
    struct {
        unsigned w, h, bpc;
        enum VmafPixelFormat pix_fmt;
    } pic_params;
    enum VmafCudaPicturePreallocationMethod pic_prealloc_method;
} VmafCudaPictureConfiguration;

int vmaf_cuda_preallocate_pictures(VmafContext *vmaf, VmafCudaPictureConfiguration cfg);
int vmaf_cuda_fetch_preallocated_picture(VmafContext *vmaf, VmafPicture *pic);

#ifdef __cplusplus
}
#endif

#endif
