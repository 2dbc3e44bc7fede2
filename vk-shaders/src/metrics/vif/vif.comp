#version 460
// One scale of VIF, fused with the decimation that feeds the next.
//
// A workgroup walks down a tile, RUN rows a step. Each invocation filters one column vertically
// into shared memory; then each filters RUN pixels of one row horizontally, and scores them.
// The four quantities take turns in two buffers, which leaves room for more workgroups.

#include "metrics/glsl/job.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int SCALE = 0;
// Of this scale's input: the picture's at scale 0, then 16.
layout(constant_id = 2) const int DEPTH = 8;
layout(constant_id = 3) const int LIMIT_COUNT = 1;
layout(constant_id = 4) const bool FRACTIONAL_LIMITS = false;

const int LAST_SCALE = 3;
const int MAX_LIMITS = 2;
// The job's sums, in the order that vif/mod.rs reads them. One numerator follows for each limit.
const int FLAT_PIXELS = 0, FLAT_VARIANCE = 1, DENOMINATOR = 3, NUMERATORS = 4;
const int SUM_COUNT = NUMERATORS + LIMIT_COUNT;

#include "metrics/glsl/plane.glsl"
#include "metrics/glsl/sums.glsl"
#include "metrics/vif/filter.glsl"
#include "metrics/vif/information.glsl"
#include "metrics/vif/log2.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Address log2Table;
    GainLimit limits[MAX_LIMITS];
    // After scale 0, a plane in scratch whose words hold a reference and a distorted sample.
    Plane source;
    uint sourceOffset;
    uint nextOffset;
    uint nextStride;
    uint sumsOffset;
    int steps;
};

const int COLUMNS = int(gl_WorkGroupSize.x);
const int RADIUS = MAX_RADIUS >> SCALE;
const int NEXT_SCALE = SCALE < LAST_SCALE ? SCALE + 1 : LAST_SCALE;
// Whole quads, so that rows are read 16 bytes at a time.
const int HALO = SCALE == 0 ? 8 : 4;
const int TILE_WIDTH = COLUMNS - 2 * HALO;
// One spare quad puts neighbouring rows in different banks.
const int ROW_QUADS = COLUMNS / 4 + 1;
const int REFERENCE = 0, DISTORTED = 1;
// The first rows of the buffers in `filtered`.
const int FRONT = 0, BACK = RUN, DECIMATED = 2 * RUN;

shared uvec4 filtered[(DECIMATED + RUN / 2) * ROW_QUADS];

struct Totals {
    uint flatPixels;
    uint64_t flatVariance;
    uint denominator;
    uint numerators[MAX_LIMITS];
};

// The reference sample in the low half, the distorted one in the high half.
uint loadPair(Job job, int x, int y) {
    uint row = mirror(y, source.height) * source.stride;
    if (SCALE > 0) {
        return In32(job.scratch + (sourceOffset + row + 4 * x)).value;
    }
    uint offset = row + ((x * SAMPLE_BYTES) & ~3);
    int firstBit = ((x * SAMPLE_BYTES) & 3) * 8;
    uint reference = In32(job.reference + offset).value >> firstBit;
    uint distorted = In32(job.distorted + offset).value >> firstBit;
    return SAMPLE_BYTES == 1 ? (reference & 0xff) | ((distorted << 16) & 0xff0000) : (reference & 0xffff) | (distorted << 16);
}

void storeFiltered(int row, uint value) {
    filtered[row * ROW_QUADS + gl_LocalInvocationIndex / 4][gl_LocalInvocationIndex % 4] = value;
}

void filterMeans(int firstRow, uint pairs[WINDOW]) {
    [[unroll]] for (int row = 0; row < RUN; row++) {
        storeFiltered(firstRow + row, packRounded(blurHalves(pairs, MAX_RADIUS + row, SCALE), DEPTH));
        if (SCALE < LAST_SCALE && row % 2 == 0) {
            storeFiltered(DECIMATED + row / 2, packRounded(blurHalves(pairs, MAX_RADIUS + row, NEXT_SCALE), DEPTH));
        }
    }
}

// `left` and `right` are each REFERENCE or DISTORTED.
void filterProducts(int firstRow, uint pairs[WINDOW], int left, int right) {
    uint products[WINDOW];
    [[unroll]] for (int i = 0; i < WINDOW; i++) {
        uvec2 samples = uvec2(pairs[i] & 0xffff, pairs[i] >> 16);
        products[i] = samples[left] * samples[right];
    }
    [[unroll]] for (int row = 0; row < RUN; row++) {
        int centre = MAX_RADIUS + row;
        storeFiltered(firstRow + row, DEPTH == 8 ? blur(products, centre, SCALE) : blurWide(products, centre, SCALE, 2 * (DEPTH - 8)));
    }
}

// The window whose element MAX_RADIUS is `column` of the tile, from `margin` before to `reach` after.
void loadWindow(int row, int column, int margin, int reach, out uint window[WINDOW]) {
    [[unroll]] for (int i = 0; i < WINDOW; i += 4) {
        uvec4 quad = uvec4(0);
        if (i >= MAX_RADIUS - margin && i < MAX_RADIUS + reach) {
            quad = filtered[row * ROW_QUADS + column / 4 + (HALO + i - MAX_RADIUS) / 4];
        }
        [[unroll]] for (int lane = 0; lane < 4; lane++) {
            window[i + lane] = quad[lane];
        }
    }
}

// Writes two pixels of the next scale: those at `column` of the tile and two to its right.
void decimate(Job job, int row, int column, ivec2 position) {
    uint window[WINDOW];
    loadWindow(DECIMATED + row, column, 4, 8, window);
    if (position.x < source.width / 2 && position.y < source.height / 2) {
        Out64(job.scratch + (nextOffset + position.y * nextStride + 4 * position.x)).value = uvec2(
            packRounded(blurHalves(window, MAX_RADIUS, NEXT_SCALE), TAP_BITS),
            packRounded(blurHalves(window, MAX_RADIUS + 2, NEXT_SCALE), TAP_BITS));
    }
}

void finishMeans(int row, int column, out uvec2 means[RUN]) {
    uint window[WINDOW];
    loadWindow(row, column, HALO, RUN + HALO, window);
    [[unroll]] for (int i = 0; i < RUN; i++) {
        means[i] = blurHalves(window, MAX_RADIUS + i, SCALE);
    }
}

// The mean of the products less the product of the means.
void finishCovariances(int row, int column, uvec2 means[RUN], int left, int right, out int covariances[RUN]) {
    uint window[WINDOW];
    loadWindow(row, column, HALO, RUN + HALO, window);
    [[unroll]] for (int i = 0; i < RUN; i++) {
        uint productOfMeans = uint((uint64_t(means[i][left]) * means[i][right] + (1ul << 31)) >> 32);
        covariances[i] = int(blurWide(window, MAX_RADIUS + i, SCALE, TAP_BITS) - productOfMeans);
    }
}

uint information(uint signal, uint noise) {
    return log2Fixed(log2Table, signal + noise + NOISE_VARIANCE) - log2Fixed(log2Table, noise + NOISE_VARIANCE);
}

// Returns false if the numerators are left for scoreWithDoubles. It has no branch, so that the
// pixels of a run hide each other's table look-ups.
bool scorePixel(Moments moments, bool inside, inout Totals totals) {
    bool varies = inside && moments.variance >= NOISE_VARIANCE;
    bool isFlat = inside && !varies;
    totals.flatPixels += uint(isFlat);
    totals.flatVariance += isFlat ? uint(moments.distortedVariance) : 0;
    totals.denominator += log2Fixed(log2Table, (varies ? moments.variance : 0) + NOISE_VARIANCE) - NOISE_VARIANCE_LOG2 * LOG2_ONE;

    bool keeps = varies && moments.covariance > 0 && moments.distortedVariance > 0;
    Channel channel = estimateChannel(moments);
    bool certain = channel.certain;
    [[unroll]] for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        certain = certain && !(FRACTIONAL_LIMITS && needsDoubles(channel, limits[limit]));
    }
    // With no signal there is no information, and whatever the estimate was stays inside the table.
    bool counts = keeps && certain;
    [[unroll]] for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        totals.numerators[limit] += information(counts ? limitedSignal(channel, moments, limits[limit]) : 0, channel.noise);
    }
    return certain || !keeps;
}

void scoreWithDoubles(Moments moments, inout Totals totals) {
    Real gain = exactGain(moments);
    uint noise = exactNoise(gain, moments);
    [[unroll]] for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        totals.numerators[limit] += information(exactSignal(gain, moments, limits[limit]), noise);
    }
}

void scoreRun(Moments moments[RUN], int count, inout Totals totals) {
    uint undecided = 0;
    [[unroll]] for (int i = 0; i < RUN; i++) {
        undecided |= scorePixel(moments[i], i < count, totals) ? 0 : 1 << i;
    }
    // One copy of the slow code serves the run. Selecting keeps `moments` in registers.
    [[dont_unroll]] for (; undecided != 0; undecided &= undecided - 1) {
        Moments chosen = moments[0];
        [[unroll]] for (int i = 1; i < RUN; i++) {
            if (i == findLSB(undecided)) {
                chosen = moments[i];
            }
        }
        scoreWithDoubles(chosen, totals);
    }
}

void main() {
    clearSums();
    Job job = jobs.at[gl_WorkGroupID.z];
    int left = int(gl_WorkGroupID.x) * TILE_WIDTH;
    int top = int(gl_WorkGroupID.y) * steps * RUN;
    int bottom = min(top + steps * RUN, source.height);
    int sourceX = mirror(left - HALO + int(gl_LocalInvocationIndex), source.width);
    int row = int(gl_LocalInvocationIndex % RUN);
    // The halo's invocations have no run of their own. They repeat the last one, and score none of it.
    int ownColumn = int(gl_LocalInvocationIndex / RUN * RUN);
    int column = min(ownColumn, TILE_WIDTH - RUN);
    int pixels = column == ownColumn ? source.width - left - column : 0;

    uint pairs[WINDOW];
    [[unroll]] for (int i = 0; i < WINDOW; i++) {
        pairs[i] = abs(2 * i + 1 - WINDOW) < RUN + 2 * RADIUS ? loadPair(job, sourceX, top + i - MAX_RADIUS) : 0;
    }

    Totals totals = Totals(0, 0, 0, uint[](0, 0));
    [[dont_unroll]] for (int y = top; y < bottom; y += RUN) {
        uvec2 means[RUN];
        int variances[RUN], distortedVariances[RUN], covariances[RUN];
        filterMeans(FRONT, pairs);
        barrier();
        if (SCALE < LAST_SCALE && pixels > 0) {
            int first = column + row % 2 * 4;
            decimate(job, row / 2, first, ivec2(left + first, y + row) / 2);
        }
        finishMeans(FRONT + row, column, means);
        filterProducts(BACK, pairs, REFERENCE, REFERENCE);
        barrier();
        finishCovariances(BACK + row, column, means, REFERENCE, REFERENCE, variances);
        filterProducts(FRONT, pairs, DISTORTED, DISTORTED);
        barrier();
        finishCovariances(FRONT + row, column, means, DISTORTED, DISTORTED, distortedVariances);
        filterProducts(BACK, pairs, REFERENCE, DISTORTED);
        barrier();

        // The next step's loads are under way while this one is scored.
        [[unroll]] for (int i = MAX_RADIUS - RADIUS; i < MAX_RADIUS + RADIUS; i++) {
            pairs[i] = pairs[i + RUN];
        }
        [[unroll]] for (int i = 0; i < RUN; i++) {
            pairs[MAX_RADIUS + RADIUS + i] = loadPair(job, sourceX, y + RUN + RADIUS + i);
        }
        finishCovariances(BACK + row, column, means, REFERENCE, DISTORTED, covariances);
        Moments moments[RUN];
        [[unroll]] for (int i = 0; i < RUN; i++) {
            moments[i] = Moments(variances[i], max(distortedVariances[i], 0), covariances[i]);
        }
        scoreRun(moments, y + row < bottom ? pixels : 0, totals);
    }

    addToSum(FLAT_PIXELS, totals.flatPixels);
    addToWideSum(FLAT_VARIANCE, totals.flatVariance);
    addToSum(DENOMINATOR, totals.denominator);
    [[unroll]] for (int limit = 0; limit < LIMIT_COUNT; limit++) {
        addToSum(NUMERATORS + limit, totals.numerators[limit]);
    }
    publishSums(job.sums + sumsOffset);
}
