/* libvmaf's interface, as vmafcompare implements it.
 *
 * A function that returns an int gives 0, or a negative errno code and a message on standard error: -EINVAL for a
 * wrong argument, a NULL or a call out of order, and -EIO if the device or a file fails. Any thread may call any
 * function, but nothing may be in use while it is closed or destroyed. */

#ifndef VMAFCOMPARE_LIBVMAF_H
#define VMAFCOMPARE_LIBVMAF_H

#include <stdint.h>
#include <stdio.h>

#include "feature.h"
#include "model.h"
#include "picture.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct VmafContext VmafContext;

enum VmafLogLevel {
    VMAF_LOG_LEVEL_NONE = 0,
    VMAF_LOG_LEVEL_ERROR = 1,
    VMAF_LOG_LEVEL_WARNING = 2,
    VMAF_LOG_LEVEL_INFO = 3,
    VMAF_LOG_LEVEL_DEBUG = 4,
};

typedef struct VmafConfiguration {
    /* It holds for the whole process. */
    enum VmafLogLevel log_level;
    /* Where the CPU scores. 0 is one for each core. */
    unsigned n_threads;
    /* Above 1, only the indices that are multiples of it are scored. */
    unsigned n_subsample;
    /* Bits that rule out instruction sets: 1 for all, 8 for AVX2, 16 for AVX-512. No score depends on it. */
    uint64_t cpumask;
    /* It is ignored. Set VMAFCOMPARE_BACKEND=cpu to keep off the GPU. */
    uint64_t gpumask;
} VmafConfiguration;

/* The first context opens the device, and all later ones share it. */
int vmaf_init(VmafContext **vmaf, VmafConfiguration cfg);
int vmaf_close(VmafContext *vmaf);
const char *vmaf_version(void);

/* What to measure. These come before the first picture. */

int vmaf_use_features_from_model(VmafContext *vmaf, VmafModel *model);
int vmaf_use_features_from_model_collection(VmafContext *vmaf, VmafModelCollection *model_collection);
/* `opts_dict` may be NULL. It is taken over unless the call fails. */
int vmaf_use_feature(VmafContext *vmaf, const char *feature_name, VmafFeatureDictionary *opts_dict);

/* Pictures. */

typedef struct VmafPictureConfiguration {
    struct {
        unsigned w, h, bpc;
        enum VmafPixelFormat pix_fmt;
    } pic_params;
    /* At least 1. The pool grows beyond it, so fetching never waits. */
    unsigned pic_cnt;
} VmafPictureConfiguration;

int vmaf_preallocate_pictures(VmafContext *vmaf, VmafPictureConfiguration cfg);
/* Faster than vmaf_picture_alloc, because the samples are left as they last were. */
int vmaf_fetch_preallocated_picture(VmafContext *vmaf, VmafPicture *pic);

/* Takes both pictures over and clears them, unless it fails. All must have one format. With motion, which VMAF has,
 * or with subsampling, the indices must count from 0; otherwise each may come once, in any order.
 * Two NULLs end the video, and wait for its scores. */
int vmaf_read_pictures(VmafContext *vmaf, VmafPicture *ref, VmafPicture *dist, unsigned index);

/* Scores. Asking waits for those that the pictures so far allow: motion, and so a model, needs the next picture or
 * the end. After a failure the score is NaN. */

enum VmafPoolingMethod {
    VMAF_POOL_METHOD_UNKNOWN = 0,
    VMAF_POOL_METHOD_MIN = 1,
    VMAF_POOL_METHOD_MAX = 2,
    VMAF_POOL_METHOD_MEAN = 3,
    VMAF_POOL_METHOD_HARMONIC_MEAN = 4,
    VMAF_POOL_METHOD_NB = 5,
};

/* Adds a score from elsewhere, which models may read. No score can be replaced. */
int vmaf_import_feature_score(VmafContext *vmaf, const char *feature_name, double value, unsigned index);

int vmaf_feature_score_at_index(VmafContext *vmaf, const char *feature_name, double *score, unsigned index);
int vmaf_score_at_index(VmafContext *vmaf, VmafModel *model, double *score, unsigned index);
int vmaf_score_at_index_model_collection(VmafContext *vmaf, VmafModelCollection *model_collection,
                                         VmafModelCollectionScore *score, unsigned index);

/* A range includes both of its ends. */
int vmaf_feature_score_pooled(VmafContext *vmaf, const char *feature_name, enum VmafPoolingMethod pool_method,
                              double *score, unsigned index_low, unsigned index_high);
int vmaf_score_pooled(VmafContext *vmaf, VmafModel *model, enum VmafPoolingMethod pool_method, double *score,
                      unsigned index_low, unsigned index_high);
int vmaf_score_pooled_model_collection(VmafContext *vmaf, VmafModelCollection *model_collection,
                                       enum VmafPoolingMethod pool_method, VmafModelCollectionScore *score,
                                       unsigned index_low, unsigned index_high);

enum VmafOutputFormat {
    VMAF_OUTPUT_FORMAT_NONE = 0,
    VMAF_OUTPUT_FORMAT_XML = 1,
    VMAF_OUTPUT_FORMAT_JSON = 2,
    VMAF_OUTPUT_FORMAT_CSV = 3,
    VMAF_OUTPUT_FORMAT_SUB = 4,
};

/* Writes every feature's scores, and those of the models' that have been asked for. */
int vmaf_write_output(VmafContext *vmaf, const char *output_path, enum VmafOutputFormat fmt);

#ifdef __cplusplus
}
#endif

#endif
