#version 460
// Sums SSIM and its three terms over every Gaussian window that fits in a level.
// An invocation walks down one column of windows. It filters each row horizontally, and adds the
// result to the windows that hold the row, whose partial sums it keeps in registers.

#include "metrics/glsl/job.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int DEPTH = 8;
// For a device with few registers: it keeps the rows themselves, which take half as many, and weighs each once for every window.
layout(constant_id = 2) const bool KEEPS_ROWS = false;

const int RADIUS = 5;
const int TAPS = 2 * RADIUS + 1;
// A Gaussian of deviation 1.5, by distance from the centre.
const float WEIGHTS[RADIUS + 1] = {0.266012, 0.213006, 0.109361, 0.036001, 0.007599, 0.001028};
// Windows that have some of their rows and wait for the rest. A walk starts this many steps early.
const int PENDING = TAPS - 1;
const int TILE_ROWS = PENDING;
const int TILE_COLUMNS = int(gl_WorkGroupSize.x) + TAPS - 1;

// A term is summed as whole steps and as fractions of a step, a wide sum each. As in the core crate's terms.rs.
const int TERMS = 4;
const int SUMS_PER_TERM = 4;
const int SUM_COUNT = TERMS * SUMS_PER_TERM;
const int STEPS_PER_UNIT = 1 << 16;
const int FRACTIONS_PER_STEP = 1 << 20;
// Keeps the sums positive. Structure can pass 1 many times over where a variance was clamped to 0.
const int BIAS = 64;
const float MAP_ONE = 1 << 24;

#include "metrics/glsl/sums.glsl"
#include "metrics/ssim/exact.glsl"
#include "metrics/glsl/level.glsl"
#include "metrics/ssim/terms.glsl"
#include "metrics/ssim/tile.glsl"
#define MAP_CONSTANTS 3
#include "metrics/glsl/map.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Level source;
    // At most 256, so that an invocation's counts fit 32 bits.
    int stripRows;
    uint sumsOffset;
};

float weighTap(vec2 pair, int moment, int away) {
    precise vec3 products = pair.xyx * pair.xyy;
    float values[MOMENTS] = {pair.x, pair.y, products.x, products.y, products.z};
    return roundedProduct(values[moment], WEIGHTS[away]);
}

float filterRow(vec2 pairs[TAPS], int moment, float offset) {
    Running sum = startSum(weighTap(pairs[0], moment, 5), offset);
    sum = addTerm(sum, weighTap(pairs[1], moment, 4));
    sum = addTerm(sum, weighTap(pairs[2], moment, 3));
    sum = addTerm(sum, weighTap(pairs[3], moment, 2));
    sum = addTerm(sum, weighTap(pairs[4], moment, 1));
    sum = addTerm(sum, weighTap(pairs[5], moment, 0));
    sum = addTerm(sum, weighTap(pairs[6], moment, 1));
    sum = addTerm(sum, weighTap(pairs[7], moment, 2));
    sum = addTerm(sum, weighTap(pairs[8], moment, 3));
    sum = addTerm(sum, weighTap(pairs[9], moment, 4));
    sum = addTerm(sum, weighTap(pairs[10], moment, 5));
    return roundExact(finishSum(sum, offset));
}

Exact weighRow(float value, int away, float offset) {
    return toExact(roundedProduct(value, WEIGHTS[away]), offset);
}

// `rows` are the ten before `value`, each in `onGrid`. The terms are added in the order that `advance` adds them.
float weighRows(inout Exact rows[PENDING], float value, float offset) {
    Exact sum = weighRow(rows[0].onGrid, 5, offset);
    sum = addExact(sum, weighRow(rows[1].onGrid, 4, offset));
    sum = addExact(sum, weighRow(rows[2].onGrid, 3, offset));
    sum = addExact(sum, weighRow(rows[3].onGrid, 2, offset));
    sum = addExact(sum, weighRow(rows[4].onGrid, 1, offset));
    sum = addExact(sum, weighRow(rows[5].onGrid, 0, offset));
    sum = addExact(sum, weighRow(rows[6].onGrid, 1, offset));
    sum = addExact(sum, weighRow(rows[7].onGrid, 2, offset));
    sum = addExact(sum, weighRow(rows[8].onGrid, 3, offset));
    sum = addExact(sum, weighRow(rows[9].onGrid, 4, offset));
    sum = addExact(sum, weighRow(value, 5, offset));
    [[unroll]] for (int i = 0; i < PENDING - 1; i++) {
        rows[i] = rows[i + 1];
    }
    rows[PENDING - 1].onGrid = value;
    return roundExact(sum);
}

// Takes in a row, and returns one moment of the window that the row completes.
float advance(inout Exact pending[PENDING], vec2 pairs[TAPS], int moment) {
    float offset = moment <= DISTORTED ? SAMPLE_OFFSET : PRODUCT_OFFSET;
    float value = filterRow(pairs, moment, offset);
    if (KEEPS_ROWS) {
        return weighRows(pending, value, offset);
    }
    Exact away[RADIUS + 1] = {
        weighRow(value, 0, offset), weighRow(value, 1, offset), weighRow(value, 2, offset),
        weighRow(value, 3, offset), weighRow(value, 4, offset), weighRow(value, 5, offset),
    };
    Exact complete = addExact(pending[0], away[5]);
    pending[0] = addExact(pending[1], away[4]);
    pending[1] = addExact(pending[2], away[3]);
    pending[2] = addExact(pending[3], away[2]);
    pending[3] = addExact(pending[4], away[1]);
    pending[4] = addExact(pending[5], away[0]);
    pending[5] = addExact(pending[6], away[1]);
    pending[6] = addExact(pending[7], away[2]);
    pending[7] = addExact(pending[8], away[3]);
    pending[8] = addExact(pending[9], away[4]);
    pending[9] = away[5];
    return roundExact(complete);
}

void count(Term terms[TERMS], inout uvec4 steps, inout uvec4 fractions) {
    vec4 whole = vec4(terms[0].whole, terms[1].whole, terms[2].whole, terms[3].whole);
    precise vec4 rest = vec4(terms[0].rest, terms[1].rest, terms[2].rest, terms[3].rest) * STEPS_PER_UNIT;
    precise vec4 fraction = (rest - floor(rest)) * FRACTIONS_PER_STEP;
    steps += uvec4((whole + BIAS) * STEPS_PER_UNIT + floor(rest));
    fractions += uvec4(fraction);
}

void main() {
    clearSums();
    Job job = jobs.at[gl_WorkGroupID.z];
    bool inside = int(gl_GlobalInvocationID.x) + TAPS <= source.plane.width;
    int top = int(gl_WorkGroupID.y) * stripRows, bottom = min(top + stripRows + PENDING, source.plane.height);
    Exact pending[MOMENTS][PENDING];
    [[unroll]] for (int moment = 0; moment < MOMENTS; moment++) {
        [[unroll]] for (int i = 0; i < PENDING; i++) {
            pending[moment][i] = Exact(0, 0);
        }
    }
    uvec4 steps = uvec4(0), fractions = uvec4(0);
    for (int first = top; first < bottom; first += TILE_ROWS) {
        loadTile(job, source, int(gl_WorkGroupID.x * gl_WorkGroupSize.x), first);
        int rows = inside ? min(TILE_ROWS, bottom - first) : 0;
        [[dont_unroll]] for (int row = 0; row < rows; row++) {
            vec2 pairs[TAPS];
            [[unroll]] for (int tap = 0; tap < TAPS; tap++) {
                pairs[tap] = tile[row][gl_LocalInvocationIndex + tap];
            }
            float moments[MOMENTS] = {
                advance(pending[REFERENCE], pairs, REFERENCE),
                advance(pending[DISTORTED], pairs, DISTORTED),
                advance(pending[REFERENCE_SQUARED], pairs, REFERENCE_SQUARED),
                advance(pending[DISTORTED_SQUARED], pairs, DISTORTED_SQUARED),
                advance(pending[PRODUCT], pairs, PRODUCT),
            };
            if (first + row >= top + PENDING) {
                Term terms[TERMS] = windowTerms(moments);
                count(terms, steps, fractions);
                if (HAS_MAP) {
                    float loss = 1 - terms[0].whole - terms[0].rest;
                    addToMap(job, ivec2(gl_GlobalInvocationID.x, first + row - PENDING), 0, int64_t(int(round(loss * MAP_ONE))));
                }
            }
        }
    }
    [[unroll]] for (int term = 0; term < TERMS; term++) {
        addToWideSum(SUMS_PER_TERM * term, steps[term]);
        addToWideSum(SUMS_PER_TERM * term + 2, fractions[term]);
    }
    publishSums(job.sums + sumsOffset);
}
