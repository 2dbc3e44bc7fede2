/* What the C tests share. */

#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <libvmaf/libvmaf.h>

#define CHECK(condition)                                                    \
    do {                                                                    \
        if (!(condition)) {                                                 \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                        \
        }                                                                   \
    } while (0)
#define OK(call) CHECK((call) == 0)
#define INVALID(call) CHECK((call) == -EINVAL)

enum { WIDTH = 96, HEIGHT = 64 };

typedef struct {
    enum VmafPixelFormat format;
    unsigned depth, width, height;
} Shape;

static const Shape USUAL = {VMAF_PIX_FMT_YUV420P, 8, WIDTH, HEIGHT};

/* A texture that moves faster and faster. The distorted one has lost its lowest bits. */
static inline void paint(VmafPicture *picture, unsigned frame, int is_distorted)
{
    for (unsigned plane = 0; plane < 3; plane++) {
        for (unsigned y = 0; y < picture->h[plane]; y++) {
            uint8_t *row = (uint8_t *)picture->data[plane] + y * picture->stride[plane];
            for (unsigned x = 0; x < picture->w[plane]; x++) {
                unsigned moved = x + frame * (frame + 1) / 2;
                unsigned value = 40 + (moved * moved / 9 + y * y / 5 + 30 * plane) % 170;
                if (is_distorted)
                    value &= frame % 2 ? 0xf0 : 0xf8;
                if (picture->bpc > 8)
                    ((uint16_t *)row)[x] = value << (picture->bpc - 8);
                else
                    row[x] = value;
            }
        }
    }
}

static inline VmafPicture painted(Shape shape, unsigned frame, int is_distorted)
{
    VmafPicture picture;
    OK(vmaf_picture_alloc(&picture, shape.format, shape.depth, shape.width, shape.height));
    paint(&picture, frame, is_distorted);
    return picture;
}

static inline void read_pair(VmafContext *context, Shape shape, unsigned frame, unsigned index)
{
    VmafPicture reference = painted(shape, frame, 0), distorted = painted(shape, frame, 1);
    OK(vmaf_read_pictures(context, &reference, &distorted, index));
    /* libaom does this. */
    INVALID(vmaf_picture_unref(&reference));
    CHECK(distorted.data[0] == NULL && distorted.w[0] == 0);
}

static inline void flush(VmafContext *context)
{
    OK(vmaf_read_pictures(context, NULL, NULL, 0));
}

/* libvmaf's plain code is the oracle, so its SIMD is masked off. */
static inline VmafContext *open_context(unsigned subsample)
{
    VmafContext *context;
    VmafConfiguration configuration = {VMAF_LOG_LEVEL_WARNING, 0, subsample, ~0ull, 0xdeadbeef};
    OK(vmaf_init(&context, configuration));
    return context;
}

static inline VmafModel *load_model(const char *version, const char *name, uint64_t flags)
{
    VmafModel *model;
    OK(vmaf_model_load(&model, &(VmafModelConfig){name, flags}, version));
    return model;
}

static inline VmafFeatureDictionary *option(const char *key, const char *value)
{
    VmafFeatureDictionary *options = NULL;
    OK(vmaf_feature_dictionary_set(&options, key, value));
    return options;
}

/* The mean VMAF of so many frames. */
static inline double usual_score(VmafModel *model, unsigned frames)
{
    VmafContext *context = open_context(0);
    OK(vmaf_use_features_from_model(context, model));
    for (unsigned frame = 0; frame < frames; frame++)
        read_pair(context, USUAL, frame, frame);
    flush(context);
    double score;
    OK(vmaf_score_pooled(context, model, VMAF_POOL_METHOD_MEAN, &score, 0, frames - 1));
    OK(vmaf_close(context));
    return score;
}
