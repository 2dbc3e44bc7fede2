#version 460
// vif.comp for a device with few registers and little shared memory, with the same sums.
//
// Nothing but the totals stays in registers from the vertical filters to the horizontal ones, so each
// step loads its rows afresh. Loops that are not unrolled stop the compiler from sharing work between
// the quantities, which would cost more registers than it saves instructions.

#include "metrics/glsl/job.glsl"

const int RUN = 4;

#include "metrics/vif/scale.glsl"
#include "metrics/vif/score.glsl"
#define MAP_CONSTANTS 5
#include "metrics/glsl/map.glsl"

const int RADIUS = MAX_RADIUS >> SCALE;
const int HALO = SCALE == 0 ? 8 : 4;
// A quad short of the workgroup, so that an invocation takes no more than 64 bytes of shared memory.
const int ROW_QUADS = int(gl_WorkGroupSize.x) / 4 - 1;
const int TILE_WIDTH = 4 * ROW_QUADS - 2 * HALO;
// The quantities in `filtered`, of RUN rows each. Product p is that of the pictures p / 2 and (p + 1) / 2.
const int PRODUCTS = 3, MEANS = PRODUCTS;

shared uvec4 filtered[(PRODUCTS + 1) * RUN * ROW_QUADS];

// Like blurHalves. These devices pick a half for free, and multiply only short numbers at full speed.
uvec2 blurApart(uint window[WINDOW], int centre, int scale) {
    uint lows[WINDOW], highs[WINDOW];
    [[unroll]] for (int i = 0; i < WINDOW; i++) {
        lows[i] = window[i] & 0xffff;
        highs[i] = window[i] >> 16;
    }
    return uvec2(blur(lows, centre, scale), blur(highs, centre, scale));
}

void storeFiltered(int row, uint value) {
    filtered[row * ROW_QUADS + gl_LocalInvocationIndex / 4][gl_LocalInvocationIndex % 4] = value;
}

void filterVertically(uint pairs[WINDOW]) {
    [[dont_unroll]] for (int product = 0; product < PRODUCTS; product++) {
        uint products[WINDOW];
        [[unroll]] for (int i = 0; i < WINDOW; i++) {
            products[i] = bitfieldExtract(pairs[i], product / 2 * 16, 16) * bitfieldExtract(pairs[i], (product + 1) / 2 * 16, 16);
        }
        [[unroll]] for (int row = 0; row < RUN; row++) {
            uvec2 halves = blurApart(products, MAX_RADIUS + row, SCALE);
            storeFiltered(product * RUN + row, DEPTH == 8 ? halves.x : joinHalves(halves, 2 * (DEPTH - 8)));
        }
    }
    [[unroll]] for (int row = 0; row < RUN; row++) {
        storeFiltered(MEANS * RUN + row, packRounded(blurApart(pairs, MAX_RADIUS + row, SCALE), DEPTH));
    }
}

// Writes the pixel of the next scale that lies at an even `column` of the tile.
void decimate(Job job, int row, int column, ivec2 position) {
    uint window[WINDOW];
    [[unroll]] for (int i = 0; i < WINDOW; i++) {
        int at = HALO + column + i - MAX_RADIUS;
        window[i] = abs(i - MAX_RADIUS) <= RADIUS / 2 ? filtered[row * ROW_QUADS + at / 4][at % 4] : 0;
    }
    if (position.x < source.width / 2 && position.y < source.height / 2) {
        Out32(job.scratch + (nextOffset + position.y * nextStride + 4 * position.x)).value =
            packRounded(blurApart(window, MAX_RADIUS, NEXT_SCALE), TAP_BITS);
    }
}

void filterHorizontally(int row, int column, out uvec2 halves[RUN]) {
    uint window[WINDOW];
    [[unroll]] for (int i = 0; i < WINDOW; i++) {
        bool isRead = i >= MAX_RADIUS - HALO && i < MAX_RADIUS + RUN + HALO;
        window[i] = isRead ? filtered[row * ROW_QUADS + column / 4 + (HALO + i - MAX_RADIUS) / 4][i % 4] : 0;
    }
    [[unroll]] for (int i = 0; i < RUN; i++) {
        halves[i] = blurApart(window, MAX_RADIUS + i, SCALE);
    }
}

void findMoments(int row, int column, out Moments moments[RUN]) {
    uvec3 meanProducts[RUN];
    uvec2 halves[RUN];
    [[unroll]] for (int i = 0; i < RUN; i++) {
        meanProducts[i] = uvec3(0);
        halves[i] = uvec2(0);
    }
    // The last turn leaves the means in `halves`.
    [[dont_unroll]] for (int quantity = 0; quantity <= MEANS; quantity++) {
        [[unroll]] for (int i = 0; i < RUN; i++) {
            meanProducts[i] = uvec3(meanProducts[i].yz, joinHalves(halves[i], TAP_BITS));
        }
        filterHorizontally(quantity * RUN + row, column, halves);
    }
    [[unroll]] for (int i = 0; i < RUN; i++) {
        uvec2 means = halves[i];
        moments[i] = Moments(
            covarianceOf(meanProducts[i].x, means.x, means.x),
            max(covarianceOf(meanProducts[i].z, means.y, means.y), 0),
            covarianceOf(meanProducts[i].y, means.x, means.y));
    }
}

// The terms are in the order of the core crate's vif/mod.rs.
void mapRun(Job job, ivec2 position, Totals before, Totals after) {
    uint lost = (after.denominator - before.denominator) - (after.numerators[0] - before.numerators[0]);
    addToMap(job, position, 0, int64_t(after.flatVariance - before.flatVariance));
    addToMap(job, position, 1, int64_t(int(lost)));
}

void main() {
    clearSums();
    Job job = jobs.at[gl_WorkGroupID.z];
    int invocation = int(gl_LocalInvocationIndex);
    int left = int(gl_WorkGroupID.x) * TILE_WIDTH;
    int top = int(gl_WorkGroupID.y) * steps * RUN;
    int bottom = min(top + steps * RUN, source.height);
    int sourceX = mirror(left - HALO + invocation, source.width);
    bool hasColumn = invocation < 4 * ROW_QUADS;
    int row = invocation / (ROW_QUADS + 1), column = invocation % (ROW_QUADS + 1) * RUN;
    bool hasRun = column < TILE_WIDTH && left + column < source.width;

    Totals totals = Totals(0, 0, 0, uint[](0, 0));
    [[dont_unroll]] for (int y = top; y < bottom; y += RUN) {
        uint pairs[WINDOW];
        [[unroll]] for (int i = 0; i < WINDOW; i++) {
            pairs[i] = abs(2 * i + 1 - WINDOW) < RUN + 2 * RADIUS ? loadPair(job, sourceX, rowOffset(y + i - MAX_RADIUS)) : 0;
        }
        if (SCALE < LAST_SCALE) {
            if (hasColumn) {
                storeFiltered(0, packRounded(blurApart(pairs, MAX_RADIUS, NEXT_SCALE), DEPTH));
                storeFiltered(1, packRounded(blurApart(pairs, MAX_RADIUS + 2, NEXT_SCALE), DEPTH));
            }
            barrier();
            if (hasRun) {
                int even = column + row % 2 * 2;
                decimate(job, row / 2, even, ivec2(left + even, y + row) / 2);
            }
            barrier();
        }
        if (hasColumn) {
            filterVertically(pairs);
        }
        barrier();
        if (hasRun && y + row < bottom) {
            Moments moments[RUN];
            findMoments(row, column, moments);
            [[unroll]] for (int i = 0; i < RUN; i++) {
                leaveOutUnless(left + column + i < source.width, moments[i], totals);
            }
            Totals before = totals;
            scoreRun(moments, totals);
            if (HAS_MAP) {
                mapRun(job, ivec2(left + column, y + row), before, totals);
            }
        }
        barrier();
    }
    publishTotals(job, totals);
}
