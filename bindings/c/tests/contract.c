/* What our library promises beyond libvmaf's: its argument names the test to run. */

#include <pthread.h>
#include <stddef.h>

#include <libvmaf/libvmaf_cuda.h>

#include "common.h"

static void nulls(VmafContext *context, VmafModel *model)
{
    VmafConfiguration configuration = {0};
    VmafModelConfig config = {0};
    VmafModel *loaded;
    VmafModelCollection *collection = NULL;
    VmafModelCollectionScore interval;
    VmafFeatureDictionary *options = option("debug", "true");
    VmafPicture picture = painted(USUAL, 0, 0);
    double score;
    INVALID(vmaf_init(NULL, configuration));
    INVALID(vmaf_close(NULL));
    INVALID(vmaf_use_features_from_model(NULL, model));
    INVALID(vmaf_use_features_from_model(context, NULL));
    INVALID(vmaf_use_features_from_model_collection(context, NULL));
    INVALID(vmaf_use_feature(NULL, "psnr", options));
    INVALID(vmaf_use_feature(context, NULL, options));
    INVALID(vmaf_import_feature_score(NULL, "a", 1, 0));
    INVALID(vmaf_import_feature_score(context, NULL, 1, 0));
    INVALID(vmaf_read_pictures(NULL, &picture, &picture, 0));
    INVALID(vmaf_read_pictures(NULL, NULL, NULL, 0));
    INVALID(vmaf_read_pictures(context, &picture, NULL, 0));
    INVALID(vmaf_read_pictures(context, NULL, &picture, 0));
    INVALID(vmaf_score_at_index(NULL, model, &score, 0));
    INVALID(vmaf_score_at_index(context, NULL, &score, 0));
    INVALID(vmaf_score_at_index(context, model, NULL, 0));
    INVALID(vmaf_score_at_index_model_collection(context, NULL, &interval, 0));
    INVALID(vmaf_feature_score_at_index(context, NULL, &score, 0));
    INVALID(vmaf_feature_score_pooled(context, "a", VMAF_POOL_METHOD_MEAN, NULL, 0, 0));
    INVALID(vmaf_score_pooled(context, NULL, VMAF_POOL_METHOD_MEAN, &score, 0, 0));
    INVALID(vmaf_score_pooled_model_collection(context, NULL, VMAF_POOL_METHOD_MEAN, NULL, 0, 0));
    INVALID(vmaf_preallocate_pictures(NULL, (VmafPictureConfiguration){{64, 64, 8, VMAF_PIX_FMT_YUV420P}, 1}));
    INVALID(vmaf_fetch_preallocated_picture(context, NULL));
    INVALID(vmaf_write_output(NULL, "log", VMAF_OUTPUT_FORMAT_XML));
    INVALID(vmaf_write_output(context, NULL, VMAF_OUTPUT_FORMAT_XML));
    INVALID(vmaf_picture_alloc(NULL, VMAF_PIX_FMT_YUV420P, 8, 64, 64));
    INVALID(vmaf_picture_unref(NULL));
    INVALID(vmaf_model_load(NULL, &config, "vmaf_v0.6.1"));
    INVALID(vmaf_model_load(&loaded, NULL, "vmaf_v0.6.1"));
    INVALID(vmaf_model_load(&loaded, &config, NULL));
    INVALID(vmaf_model_load_from_path(&loaded, &config, NULL));
    INVALID(vmaf_model_collection_load(&loaded, NULL, &config, "vmaf_b_v0.6.3"));
    INVALID(vmaf_model_collection_load_from_path(NULL, &collection, &config, "a"));
    INVALID(vmaf_model_feature_overload(NULL, "vif", options));
    INVALID(vmaf_model_feature_overload(model, NULL, options));
    INVALID(vmaf_model_feature_overload(model, "vif", NULL));
    INVALID(vmaf_model_collection_feature_overload(model, NULL, "vif", options));
    INVALID(vmaf_model_collection_feature_overload(model, &collection, "vif", options));
    INVALID(vmaf_feature_dictionary_set(NULL, "a", "b"));
    INVALID(vmaf_feature_dictionary_set(&options, NULL, "b"));
    INVALID(vmaf_feature_dictionary_set(&options, "a", NULL));
    INVALID(vmaf_feature_dictionary_free(NULL));
    INVALID(vmaf_cuda_state_init(NULL, (VmafCudaConfiguration){0}));
    INVALID(vmaf_cuda_import_state(context, NULL));
    INVALID(vmaf_cuda_preallocate_pictures(NULL, (VmafCudaPictureConfiguration){0}));
    INVALID(vmaf_cuda_fetch_preallocated_picture(context, NULL));
    vmaf_model_destroy(NULL);
    vmaf_model_collection_destroy(NULL);
    /* No failure has taken these over. */
    OK(vmaf_picture_unref(&picture));
    OK(vmaf_feature_dictionary_free(&options));
    CHECK(options == NULL);
}

static void refuse_pair(VmafContext *context, Shape reference, Shape distorted, unsigned index)
{
    VmafPicture pair[] = {painted(reference, 0, 0), painted(distorted, 0, 1)};
    INVALID(vmaf_read_pictures(context, &pair[0], &pair[1], index));
    OK(vmaf_picture_unref(&pair[0]));
    OK(vmaf_picture_unref(&pair[1]));
}

static void mistakes_spoil_nothing(VmafContext *context, VmafModel *model)
{
    const Shape tiny = {VMAF_PIX_FMT_YUV420P, 8, 8, 8}, deep = {VMAF_PIX_FMT_YUV420P, 10, WIDTH, HEIGHT};
    VmafPicture picture;
    double score;
    INVALID(vmaf_picture_alloc(&picture, VMAF_PIX_FMT_YUV420P, 8, 0, 64));
    INVALID(vmaf_picture_alloc(&picture, VMAF_PIX_FMT_YUV420P, 8, ~0u, ~0u));
    INVALID(vmaf_picture_alloc(&picture, 99, 8, 64, 64));
    INVALID(vmaf_fetch_preallocated_picture(context, &picture));
    INVALID(vmaf_use_feature(context, "no_such_feature", NULL));
    INVALID(vmaf_model_feature_overload(model, "vif", option("vif_enhn_gain_limit", "much")));
    VmafCudaPictureConfiguration on_device = {{64, 64, 8, VMAF_PIX_FMT_YUV420P}, VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE};
    INVALID(vmaf_cuda_preallocate_pictures(context, on_device));
    OK(vmaf_use_features_from_model(context, model));
    refuse_pair(context, tiny, tiny, 0);
    read_pair(context, USUAL, 0, 0);
    INVALID(vmaf_use_feature(context, "psnr", NULL));
    OK(vmaf_use_features_from_model(context, model));
    refuse_pair(context, USUAL, USUAL, 0);
    refuse_pair(context, USUAL, USUAL, 2);
    refuse_pair(context, USUAL, deep, 1);
    refuse_pair(context, deep, deep, 1);

    VmafPicture changed = picture = painted(USUAL, 0, 0), foreign = picture;
    changed.h[0] *= 2;
    foreign.data[0] = &score;
    INVALID(vmaf_read_pictures(context, &picture, &changed, 1));
    INVALID(vmaf_read_pictures(context, &foreign, &picture, 1));
    OK(vmaf_picture_unref(&picture));

    read_pair(context, USUAL, 1, 1);
    flush(context);
    refuse_pair(context, USUAL, USUAL, 2);
    INVALID(vmaf_score_pooled(context, model, VMAF_POOL_METHOD_MEAN, &score, 0, ~0u));
    CHECK(isnan(score));
    INVALID(vmaf_write_output(context, "no/such/folder", VMAF_OUTPUT_FORMAT_XML));
    INVALID(vmaf_write_output(context, "log", VMAF_OUTPUT_FORMAT_NONE));
    CHECK(vmaf_write_output(context, "/dev/full", VMAF_OUTPUT_FORMAT_XML) == -EIO);
    OK(vmaf_score_pooled(context, model, VMAF_POOL_METHOD_MEAN, &score, 0, 1));
    CHECK(score == usual_score(model, 2));
}

/* GStreamer's element does this. The second model's motion looks further ahead. */
static void each_score_comes_with_the_next_picture(VmafContext *context, VmafModel *model)
{
    VmafModel *far = load_model("vmaf_v0.6.1", "far", 0);
    OK(vmaf_model_feature_overload(far, "motion", option("motion_five_frame_window", "true")));
    VmafModel *models[] = {model, far};
    for (unsigned which = 0; which < 2; which++) {
        context = open_context(0);
        OK(vmaf_use_features_from_model(context, models[which]));
        double sum = 0, score;
        unsigned asked = 0;
        for (unsigned frame = 0; frame < 6; frame++) {
            read_pair(context, USUAL, frame, frame);
            while (vmaf_score_at_index(context, models[which], &score, asked) == 0) {
                sum += score;
                asked++;
            }
            CHECK(asked == (frame > which ? frame : 0));
        }
        flush(context);
        OK(vmaf_score_at_index(context, models[which], &score, 5));
        CHECK((sum + score) / 6 == usual_score(models[which], 6));
        OK(vmaf_close(context));
    }
    vmaf_model_destroy(far);
}

/* Later releases of libvmaf have other members there. */
static void a_pictures_tail_is_the_callers(VmafContext *context, VmafModel *model)
{
    const size_t head = offsetof(VmafPicture, ref);
    /* The sanitizer sees any write beyond this one. */
    VmafPicture *cut_short = malloc(head);
    VmafPicture marked;
    memset(&marked, 0x5a, sizeof marked);
    OK(vmaf_picture_alloc(cut_short, USUAL.format, 8, WIDTH, HEIGHT));
    OK(vmaf_picture_alloc(&marked, USUAL.format, 8, WIDTH, HEIGHT));
    OK(vmaf_use_features_from_model(context, model));
    OK(vmaf_read_pictures(context, cut_short, &marked, 0));
    for (size_t at = head; at < sizeof marked; at++)
        CHECK(((uint8_t *)&marked)[at] == 0x5a);
    free(cut_short);
}

static void every_new_picture_is_zeros(VmafContext *context, VmafModel *model)
{
    static const uint8_t ZEROS[2 * WIDTH];
    OK(vmaf_use_features_from_model(context, model));
    for (unsigned frame = 0; frame < 100; frame++) {
        read_pair(context, USUAL, frame, frame);
        VmafPicture picture;
        OK(vmaf_picture_alloc(&picture, USUAL.format, USUAL.depth, frame % 10 ? WIDTH : 2 * WIDTH, HEIGHT));
        for (unsigned plane = 0; plane < 3; plane++)
            for (unsigned y = 0; y < picture.h[plane]; y++)
                CHECK(!memcmp((uint8_t *)picture.data[plane] + y * picture.stride[plane], ZEROS, picture.w[plane]));
        paint(&picture, frame, 0);
        OK(vmaf_picture_unref(&picture));
    }
}

static void two_models_of_one_name_keep_their_own_scores(VmafContext *context, VmafModel *model)
{
    VmafModel *other = load_model("vmaf_4k_v0.6.1", NULL, 0);
    OK(vmaf_use_features_from_model(context, model));
    read_pair(context, USUAL, 0, 0);
    flush(context);
    double first, second;
    OK(vmaf_score_at_index(context, model, &first, 0));
    OK(vmaf_score_at_index(context, other, &second, 0));
    CHECK(first != second && second == usual_score(other, 1));
    vmaf_model_destroy(other);
}

static void names_stay_text_in_logs(VmafContext *context, VmafModel *model)
{
    (void)model;
    OK(vmaf_import_feature_score(context, "=a \"b\" <c>,\n", 1.5, 3));
    OK(vmaf_import_feature_score(context, "plain", INFINITY, 4));
    OK(vmaf_write_output(context, "log.xml", VMAF_OUTPUT_FORMAT_XML));
    OK(vmaf_write_output(context, "log.json", VMAF_OUTPUT_FORMAT_JSON));
    OK(vmaf_write_output(context, "log.csv", VMAF_OUTPUT_FORMAT_CSV));
}

enum { THREADS = 6, TURNS = 4 };

typedef struct {
    VmafContext *shared;
    VmafModel *model;
    unsigned number;
    double expected;
} Job;

static void *work(void *argument)
{
    Job *job = argument;
    for (unsigned turn = 0; turn < TURNS; turn++) {
        CHECK(usual_score(job->model, 1) == job->expected);
        unsigned index = turn * THREADS + job->number;
        read_pair(job->shared, USUAL, 0, index);
        double score;
        OK(vmaf_feature_score_at_index(job->shared, "psnr_y", &score, index));
    }
    return NULL;
}

static void threads_share_a_model_and_a_context(VmafContext *context, VmafModel *model)
{
    OK(vmaf_use_feature(context, "psnr", NULL));
    pthread_t threads[THREADS];
    Job jobs[THREADS];
    double expected = usual_score(model, 1), least, greatest;
    for (unsigned number = 0; number < THREADS; number++) {
        jobs[number] = (Job){context, model, number, expected};
        OK(pthread_create(&threads[number], NULL, work, &jobs[number]));
    }
    for (unsigned number = 0; number < THREADS; number++)
        OK(pthread_join(threads[number], NULL));
    OK(vmaf_feature_score_pooled(context, "psnr_y", VMAF_POOL_METHOD_MIN, &least, 0, THREADS * TURNS - 1));
    OK(vmaf_feature_score_pooled(context, "psnr_y", VMAF_POOL_METHOD_MAX, &greatest, 0, THREADS * TURNS - 1));
    CHECK(least == greatest);
}

static void a_context_may_close_at_any_time(VmafContext *context, VmafModel *model)
{
    flush(context);
    context = open_context(0);
    OK(vmaf_use_features_from_model(context, model));
    OK(vmaf_preallocate_pictures(context, (VmafPictureConfiguration){{WIDTH, HEIGHT, 8, USUAL.format}, 1}));
    VmafPicture held[3];
    for (unsigned frame = 0; frame < 3; frame++) {
        OK(vmaf_fetch_preallocated_picture(context, &held[frame]));
        read_pair(context, USUAL, frame, frame);
    }
    OK(vmaf_close(context));
    for (unsigned frame = 0; frame < 3; frame++) {
        paint(&held[frame], frame, 0);
        OK(vmaf_picture_unref(&held[frame]));
    }
}

#define TEST(function) {#function, function}

static const struct {
    const char *name;
    void (*run)(VmafContext *, VmafModel *);
} TESTS[] = {
    TEST(nulls),
    TEST(mistakes_spoil_nothing),
    TEST(each_score_comes_with_the_next_picture),
    TEST(a_pictures_tail_is_the_callers),
    TEST(every_new_picture_is_zeros),
    TEST(two_models_of_one_name_keep_their_own_scores),
    TEST(names_stay_text_in_logs),
    TEST(threads_share_a_model_and_a_context),
    TEST(a_context_may_close_at_any_time),
};

int main(int count, char **arguments)
{
    CHECK(count == 2);
    for (size_t at = 0; at < sizeof TESTS / sizeof *TESTS; at++) {
        if (strcmp(arguments[1], TESTS[at].name) == 0) {
            VmafContext *context = open_context(0);
            VmafModel *model = load_model("vmaf_v0.6.1", NULL, 0);
            TESTS[at].run(context, model);
            vmaf_model_destroy(model);
            return vmaf_close(context);
        }
    }
    return 1;
}
