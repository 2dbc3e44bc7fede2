/* Prints what libvmaf answers. The real library and ours must print the same. */

#include "common.h"

#define SHOW(call) printf("%s = %d\n", #call, call)
#define SHOW_SCORE(call)                              \
    do {                                              \
        double score;                                 \
        int status = call;                            \
        printf("%s = %d", #call, status);             \
        status ? puts("") : printf(", %.9f\n", score); \
    } while (0)

static void show_logs(VmafContext *context)
{
    for (int format = VMAF_OUTPUT_FORMAT_XML; format <= VMAF_OUTPUT_FORMAT_SUB; format++) {
        OK(vmaf_write_output(context, "log", format));
        FILE *log = fopen("log", "r");
        char line[4096];
        while (fgets(line, sizeof line, log))
            if (!strstr(line, "fps") && !strstr(line, "version"))
                fputs(line, stdout);
        fclose(log);
    }
}

static void pictures(void)
{
    for (int format = VMAF_PIX_FMT_YUV420P; format <= VMAF_PIX_FMT_YUV400P; format++) {
        /* The second time, the memory has been used. */
        for (int time = 0; time < 2; time++) {
            VmafPicture picture;
            OK(vmaf_picture_alloc(&picture, format, 10, 65, 33));
            for (int plane = 0; plane < 3; plane++) {
                uint16_t *samples = picture.data[plane];
                printf("%ux%u, aligned %d, first %d\n", picture.w[plane], picture.h[plane],
                       ((uintptr_t)samples | picture.stride[plane]) % 32 == 0, samples ? samples[0] : -1);
            }
            paint(&picture, 0, 0);
            SHOW(vmaf_picture_unref(&picture));
            SHOW(vmaf_picture_unref(&picture));
        }
    }
    VmafPicture picture;
    SHOW(vmaf_picture_alloc(&picture, VMAF_PIX_FMT_UNKNOWN, 8, 64, 64));
    SHOW(vmaf_picture_alloc(&picture, VMAF_PIX_FMT_YUV420P, 17, 64, 64));
}

static void video(Shape shape, unsigned subsample)
{
    VmafContext *context = open_context(subsample);
    VmafModel *model = load_model("vmaf_v0.6.1", NULL, 0);
    VmafModel *phone = load_model("vmaf_v0.6.1", "phone", VMAF_MODEL_FLAG_ENABLE_TRANSFORM | VMAF_MODEL_FLAG_DISABLE_CLIP);
    OK(vmaf_model_feature_overload(phone, "vif", option("vif_enhn_gain_limit", "1.0")));
    OK(vmaf_model_feature_overload(phone, "float_adm", option("adm_enhn_gain_limit", "1.0")));
    OK(vmaf_use_features_from_model(context, model));
    OK(vmaf_use_features_from_model(context, phone));
    VmafFeatureDictionary *options = option("enable_apsnr", shape.format == VMAF_PIX_FMT_YUV400P ? "false" : "true");
    OK(vmaf_feature_dictionary_set(&options, "no_such_option", "1"));
    OK(vmaf_use_feature(context, "psnr", options));
    for (unsigned frame = 0; frame < 5; frame++) {
        read_pair(context, shape, frame, frame);
        if (frame % subsample == 0) {
            SHOW_SCORE(vmaf_feature_score_at_index(context, "psnr_y", &score, frame));
            SHOW_SCORE(vmaf_feature_score_at_index(context, "VMAF_integer_feature_adm2_score", &score, frame));
        }
        SHOW_SCORE(vmaf_score_at_index(context, model, &score, frame));
    }
    flush(context);
    SHOW(vmaf_read_pictures(context, NULL, NULL, 0));
    for (int method = VMAF_POOL_METHOD_UNKNOWN; method <= VMAF_POOL_METHOD_NB; method++) {
        SHOW_SCORE(vmaf_score_pooled(context, model, method, &score, 0, 4));
        SHOW_SCORE(vmaf_feature_score_pooled(context, "psnr_y", method, &score, 2, 4));
    }
    SHOW_SCORE(vmaf_score_pooled(context, phone, VMAF_POOL_METHOD_MEAN, &score, 0, 4));
    SHOW_SCORE(vmaf_score_pooled(context, model, VMAF_POOL_METHOD_MEAN, &score, 0, 6));
    SHOW_SCORE(vmaf_score_pooled(context, model, VMAF_POOL_METHOD_MEAN, &score, 3, 2));
    SHOW_SCORE(vmaf_feature_score_at_index(context, "vmaf", &score, 2));
    SHOW_SCORE(vmaf_feature_score_at_index(context, "nothing", &score, 2));
    show_logs(context);
    /* FFmpeg destroys them in this order. */
    vmaf_model_destroy(model);
    vmaf_model_destroy(phone);
    OK(vmaf_close(context));
}

static void collection(void)
{
    VmafModelConfig config = {"boot", 0};
    VmafModel *model;
    VmafModelCollection *resamples;
    SHOW(vmaf_model_load(&model, &config, "vmaf_b_v0.6.3"));
    SHOW(vmaf_model_load(&model, &config, "vmaf_v9"));
    SHOW(vmaf_model_load_from_path(&model, &config, "nowhere.json"));
    SHOW(vmaf_model_collection_load(&model, &resamples, &config, "vmaf_v0.6.1"));
    OK(vmaf_model_collection_load(&model, &resamples, &config, "vmaf_b_v0.6.3"));
    OK(vmaf_model_collection_feature_overload(model, &resamples, "adm", option("adm_enhn_gain_limit", "1.1")));
    VmafContext *context = open_context(0);
    OK(vmaf_use_features_from_model_collection(context, resamples));
    OK(vmaf_preallocate_pictures(context, (VmafPictureConfiguration){{WIDTH, HEIGHT, 8, VMAF_PIX_FMT_YUV400P}, 6}));
    for (unsigned frame = 0; frame < 3; frame++) {
        VmafPicture pair[2];
        for (int side = 0; side < 2; side++) {
            OK(vmaf_fetch_preallocated_picture(context, &pair[side]));
            paint(&pair[side], frame, side);
        }
        OK(vmaf_read_pictures(context, &pair[0], &pair[1], frame));
    }
    flush(context);
    SHOW_SCORE(vmaf_score_pooled(context, model, VMAF_POOL_METHOD_MEAN, &score, 0, 2));
    VmafModelCollectionScore scores[2];
    OK(vmaf_score_pooled_model_collection(context, resamples, VMAF_POOL_METHOD_MEAN, &scores[0], 0, 1));
    OK(vmaf_score_at_index_model_collection(context, resamples, &scores[1], 2));
    for (int at = 0; at < 2; at++)
        printf("%d: %.9f %.9f %.9f %.9f\n", scores[at].type, scores[at].bootstrap.bagging_score, scores[at].bootstrap.stddev,
               scores[at].bootstrap.ci.p95.lo, scores[at].bootstrap.ci.p95.hi);
    show_logs(context);
    OK(vmaf_close(context));
    vmaf_model_collection_destroy(resamples);
    vmaf_model_destroy(model);
}

static void imported_scores(void)
{
    static const char *const INPUTS[] = {"adm2", "motion2", "vif_scale0", "vif_scale1", "vif_scale2", "vif_scale3"};
    VmafContext *context = open_context(0);
    VmafModel *model = load_model("vmaf_v0.6.1", NULL, 0);
    for (int input = 0; input < 6; input++) {
        char name[64];
        snprintf(name, sizeof name, "VMAF_integer_feature_%s_score", INPUTS[input]);
        SHOW_SCORE(vmaf_score_at_index(context, model, &score, 0));
        OK(vmaf_import_feature_score(context, name, 0.8 + 0.02 * input, 0));
        SHOW(vmaf_import_feature_score(context, name, 0.5, 0));
    }
    OK(vmaf_import_feature_score(context, "tiny", 2e-9, 0));
    SHOW_SCORE(vmaf_score_at_index(context, model, &score, 0));
    show_logs(context);
    vmaf_model_destroy(model);
    OK(vmaf_close(context));
}

/* VapourSynth's plugin numbers its one picture as the frame is numbered. */
static void any_order(void)
{
    VmafContext *context = open_context(0);
    OK(vmaf_use_feature(context, "psnr", NULL));
    for (unsigned index = 700; index > 0; index /= 9) {
        read_pair(context, USUAL, index % 16, index);
        SHOW_SCORE(vmaf_feature_score_at_index(context, "psnr_cb", &score, index));
    }
    OK(vmaf_close(context));
}

int main(void)
{
    printf("%zu %zu %zu\n", sizeof(VmafPicture), sizeof(VmafConfiguration), sizeof(VmafModelConfig));
    pictures();
    video(USUAL, 1);
    video((Shape){VMAF_PIX_FMT_YUV420P, 10, 97, 65}, 2);
    video((Shape){VMAF_PIX_FMT_YUV422P, 12, WIDTH, HEIGHT}, 1);
    video((Shape){VMAF_PIX_FMT_YUV444P, 16, WIDTH, HEIGHT}, 1);
    video((Shape){VMAF_PIX_FMT_YUV400P, 8, WIDTH, HEIGHT}, 1);
    collection();
    imported_scores();
    any_order();
    return 0;
}
