/* Pictures in CUDA's memory score as those on the host do. */

#include <dlfcn.h>

#include <libvmaf/libvmaf_cuda.h>

#include "common.h"

enum { FRAMES = 40 };

typedef int (*Upload)(uintptr_t device, const void *host, size_t bytes);

static void fetch_and_fill(VmafContext *context, VmafPicture *picture, Upload upload, unsigned frame, int is_distorted)
{
    OK(vmaf_cuda_fetch_preallocated_picture(context, picture));
    if (!upload) {
        paint(picture, frame, is_distorted);
        return;
    }
    VmafPicture source = painted(USUAL, frame, is_distorted);
    CHECK(source.stride[0] == picture->stride[0]);
    OK(upload((uintptr_t)picture->data[0], source.data[0], source.stride[0] * HEIGHT));
    OK(vmaf_picture_unref(&source));
}

static double score_with(VmafModel *model, void *cuda_context, enum VmafCudaPicturePreallocationMethod method, Upload upload)
{
    VmafContext *context = open_context(0);
    VmafCudaState *state;
    OK(vmaf_cuda_state_init(&state, (VmafCudaConfiguration){cuda_context}));
    OK(vmaf_cuda_import_state(context, state));
    OK(vmaf_cuda_preallocate_pictures(context, (VmafCudaPictureConfiguration){{WIDTH, HEIGHT, 8, USUAL.format}, method}));
    OK(vmaf_use_features_from_model(context, model));
    for (unsigned frame = 0; frame < FRAMES; frame++) {
        VmafPicture pair[2];
        for (int side = 0; side < 2; side++)
            fetch_and_fill(context, &pair[side], upload, frame, side);
        OK(vmaf_read_pictures(context, &pair[0], &pair[1], frame));
    }
    flush(context);
    double score;
    OK(vmaf_score_pooled(context, model, VMAF_POOL_METHOD_MEAN, &score, 0, FRAMES - 1));
    OK(vmaf_close(context));
    return score;
}

int main(void)
{
    VmafModel *model = load_model("vmaf_v0.6.1", NULL, 0);
    double expected = usual_score(model, FRAMES);
    CHECK(score_with(model, NULL, VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST_PINNED, NULL) == expected);

    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *own;
    CHECK(driver);
    int (*create_context)(void **, unsigned, int) = dlsym(driver, "cuCtxCreate_v2");
    OK(create_context(&own, 0, 0));
    CHECK(score_with(model, own, VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE, dlsym(driver, "cuMemcpyHtoD_v2")) == expected);
    return 0;
}
