#version 460
// One scale of VIF, fused with the decimation that feeds the next.
//
// A workgroup walks down a tile, RUN rows a step. Each invocation filters one column vertically
// into shared memory; then each filters RUN pixels of one row horizontally, and scores them.
// The four quantities take turns in two buffers, which leaves room for more workgroups.

#include "metrics/glsl/job.glsl"

const int RUN = 8;

#include "metrics/vif/scale.glsl"
#include "metrics/vif/score.glsl"

const int COLUMNS = int(gl_WorkGroupSize.x);
const int RADIUS = MAX_RADIUS >> SCALE;
// Whole quads, so that rows are read 16 bytes at a time.
const int HALO = SCALE == 0 ? 8 : 4;
const int TILE_WIDTH = COLUMNS - 2 * HALO;
// One spare quad puts neighbouring rows in different banks.
const int ROW_QUADS = COLUMNS / 4 + 1;
// The first rows of the buffers in `filtered`.
const int FRONT = 0, BACK = RUN, DECIMATED = 2 * RUN;

shared uvec4 filtered[(DECIMATED + RUN / 2) * ROW_QUADS];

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

void finishCovariances(int row, int column, uvec2 means[RUN], int left, int right, out int covariances[RUN]) {
    uint window[WINDOW];
    loadWindow(row, column, HALO, RUN + HALO, window);
    [[unroll]] for (int i = 0; i < RUN; i++) {
        covariances[i] = covarianceOf(blurWide(window, MAX_RADIUS + i, SCALE, TAP_BITS), means[i][left], means[i][right]);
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
        pairs[i] = abs(2 * i + 1 - WINDOW) < RUN + 2 * RADIUS ? loadPair(job, sourceX, rowOffset(top + i - MAX_RADIUS)) : 0;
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
            pairs[MAX_RADIUS + RADIUS + i] = loadPair(job, sourceX, rowOffset(y + RUN + RADIUS + i));
        }
        finishCovariances(BACK + row, column, means, REFERENCE, DISTORTED, covariances);
        Moments moments[RUN];
        [[unroll]] for (int i = 0; i < RUN; i++) {
            moments[i] = Moments(variances[i], max(distortedVariances[i], 0), covariances[i]);
            leaveOutUnless(y + row < bottom && i < pixels, moments[i], totals);
        }
        scoreRun(moments, totals);
    }
    publishTotals(job, totals);
}
