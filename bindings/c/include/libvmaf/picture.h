/* Pictures for the caller to fill. */

#ifndef VMAFCOMPARE_PICTURE_H
#define VMAFCOMPARE_PICTURE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum VmafPixelFormat {
    VMAF_PIX_FMT_UNKNOWN = 0,
    VMAF_PIX_FMT_YUV420P = 1,
    VMAF_PIX_FMT_YUV422P = 2,
    VMAF_PIX_FMT_YUV444P = 3,
    VMAF_PIX_FMT_YUV400P = 4,
};

typedef struct VmafRef VmafRef;

/* Write the samples, and change no member. Above 8 bits, a sample is a uint16_t. */
typedef struct VmafPicture {
    enum VmafPixelFormat pix_fmt;
    unsigned bpc;
    /* The chroma of an odd side is rounded down. */
    unsigned w[3], h[3];
    /* In bytes. */
    ptrdiff_t stride[3];
    void *data[3];
    /* These two are never read or written. */
    VmafRef *ref;
    void *priv;
} VmafPicture;

/* Gives zeros, at 8, 10, 12 or 16 bits. Once a context has a GPU, that copies straight from this memory. */
int vmaf_picture_alloc(VmafPicture *pic, enum VmafPixelFormat pix_fmt, unsigned bpc, unsigned w, unsigned h);

/* Gives a picture back unread, and clears it. For one that is clear already it only returns -EINVAL. */
int vmaf_picture_unref(VmafPicture *pic);

#ifdef __cplusplus
}
#endif

#endif
