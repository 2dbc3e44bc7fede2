#version 460
// Sums every window's weight, and its weighted shortfall from an SSIM of 1. Means and variances are
// exact integers, so floats only ever hold terms that do not cancel.

#include "metrics/glsl/job.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int DEPTH = 8;
layout(constant_id = 2) const int TILE_ROWS = 1;
layout(constant_id = 3) const int LOSS_BITS = 0;

const int SUM_COUNT = 3;
const int RADIUS = 4;
const int TAPS = 2 * RADIUS + 1;
// A Gaussian with a deviation of 1.5.
const uint WINDOW[TAPS] = uint[](2, 9, 28, 55, 68, 55, 28, 9, 2);
const int TILE_COLUMNS = int(gl_WorkGroupSize.x) - 2 * RADIUS;
const int MID_GREY = 1 << (DEPTH - 1);
const int PEAK = (1 << DEPTH) - 1;
// Shares of the peak, which steady the two ratios where their terms are small.
const float MEAN_FLOOR = 0.01, DEVIATION_FLOOR = 0.03;

#include "metrics/glsl/single_sample.glsl"
#include "metrics/glsl/sums.glsl"
#define MAP_CONSTANTS 4
#include "metrics/glsl/map.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Plane luma;
    uint sumsOffset;
};

shared uvec4 filteredDown[TILE_ROWS][gl_WorkGroupSize.x];

// Both samples, the sum of their squares about mid-grey (which saves the bit that a column's total
// lacks at 12 bits), and the square of their difference. All zero outside the picture.
uvec4 loadMoments(Job job, int x, int y) {
    ivec2 inside = clamp(ivec2(x, y), ivec2(0), ivec2(luma.width, luma.height) - 1);
    ivec2 pair = ivec2(
        loadSample(job.reference, luma, inside.x, inside.y), loadSample(job.distorted, luma, inside.x, inside.y));
    ivec2 centred = pair - MID_GREY;
    int error = pair.x - pair.y;
    return inside == ivec2(x, y) ? uvec4(pair, centred.x * centred.x + centred.y * centred.y, error * error) : uvec4(0);
}

void filterDown(Job job, int x, int top) {
    uvec4 rows[TAPS];
    [[unroll]] for (int tap = 1; tap < TAPS; tap++) {
        rows[tap] = loadMoments(job, x, top + tap - 1 - RADIUS);
    }
    for (int row = 0; row < TILE_ROWS; row++) {
        uvec4 total = uvec4(0);
        [[unroll]] for (int tap = 0; tap < TAPS; tap++) {
            rows[tap] = tap + 1 < TAPS ? rows[min(tap + 1, TAPS - 1)] : loadMoments(job, x, top + row + RADIUS);
            total += WINDOW[tap] * rows[tap];
        }
        filteredDown[row][gl_LocalInvocationIndex] = total;
    }
}

// The total of the taps that fall in the picture.
uint coverage(int position, int size) {
    uint total = 0;
    [[unroll]] for (int tap = 0; tap < TAPS; tap++) {
        total += uint(position + tap - RADIUS) < uint(size) ? WINDOW[tap] : 0;
    }
    return total;
}

int64_t square(int value) {
    return int64_t(value) * value;
}

// 1 - SSIM. Every term below carries the square of the weight, which cancels.
float windowLoss(int row, int column, uint weight) {
    uvec4 narrow = uvec4(0);
    u64vec2 wide = u64vec2(0);
    [[unroll]] for (int tap = 0; tap < TAPS; tap++) {
        uvec4 moments = filteredDown[row][column + tap];
        narrow += WINDOW[tap] * moments;
        wide += uint64_t(WINDOW[tap]) * u64vec2(moments.zw);
    }
    i64vec2 squares = i64vec2(DEPTH == 8 ? u64vec2(narrow.zw) : wide) * int64_t(weight);
    ivec2 centred = ivec2(narrow.xy) - MID_GREY * int(weight);
    int error = centred.x - centred.y;
    float variances = float(squares.x - square(centred.x) - square(centred.y));
    float errorVariance = float(squares.y - square(error));

    vec2 means = vec2(narrow.xy), floors = vec2(MEAN_FLOOR, DEVIATION_FLOOR) * float(PEAK * weight);
    float luminanceLoss = float(error) * float(error) / (dot(means, means) + floors.x * floors.x);
    float structureLoss = errorVariance / (variances + floors.y * floors.y);
    return luminanceLoss + structureLoss * (1 - luminanceLoss);
}

void main() {
    clearSums();
    Job job = jobs.at[gl_WorkGroupID.z];
    int column = int(gl_LocalInvocationIndex);
    int x = int(gl_WorkGroupID.x) * TILE_COLUMNS + column, top = int(gl_WorkGroupID.y) * TILE_ROWS;
    filterDown(job, x - RADIUS, top);
    barrier();
    uint weights = 0;
    uint64_t losses = 0;
    if (column < TILE_COLUMNS && x < luma.width) {
        uint across = coverage(x, luma.width);
        for (int row = 0; row < min(TILE_ROWS, luma.height - top); row++) {
            uint weight = across * coverage(top + row, luma.height);
            weights += weight;
            uint loss = uint(roundEven(windowLoss(row, column, weight) * float(weight << LOSS_BITS)));
            losses += loss;
            if (HAS_MAP) {
                addToMap(job, ivec2(x, top + row), 0, int64_t(loss));
            }
        }
    }
    addToSum(0, weights);
    addToWideSum(1, losses);
    publishSums(job.sums + sumsOffset);
}
