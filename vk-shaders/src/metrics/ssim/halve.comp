#version 460
// Halves a level, for MS-SSIM. An invocation walks down one column of the result, two source rows
// a step. The filter is symmetric, so a row's weighted sum serves an output above and one below.

#include "metrics/glsl/job.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int DEPTH = 8;

const int RADIUS = 4;
const int TAPS = 2 * RADIUS + 1;
// The low-pass of the 9/7 wavelet, by distance from the centre. Rounded to six decimals as it is
// in libvmaf, it is not separable.
const float WEIGHTS[RADIUS + 1][RADIUS + 1] = {
    {0.363505, 0.160885, -0.047149, -0.010146, 0.016114},
    {0.160885, 0.071207, -0.020867, -0.004490, 0.007132},
    {-0.047149, -0.020867, 0.006115, 0.001316, -0.002090},
    {-0.010146, -0.004490, 0.001316, 0.000283, -0.000450},
    {0.016114, 0.007132, -0.002090, -0.000450, 0.000714},
};
// Outputs that have some of their rows and wait for the rest. A walk starts this many steps early.
const int PENDING = RADIUS;
const int TILE_STEPS = 4;
const int TILE_ROWS = 2 * TILE_STEPS;
const int TILE_COLUMNS = 2 * (int(gl_WorkGroupSize.x) + RADIUS);

#include "metrics/ssim/exact.glsl"
#include "metrics/glsl/level.glsl"
#include "metrics/ssim/tile.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Level source;
    Level target;
    int stripRows;
};

// A row's share in an output that is `away` rows from it.
Exact weighRow(float samples[TAPS], int away) {
    Running sum = startSum(roundedProduct(samples[0], WEIGHTS[away][4]), SAMPLE_OFFSET);
    sum = addTerm(sum, roundedProduct(samples[1], WEIGHTS[away][3]));
    sum = addTerm(sum, roundedProduct(samples[2], WEIGHTS[away][2]));
    sum = addTerm(sum, roundedProduct(samples[3], WEIGHTS[away][1]));
    sum = addTerm(sum, roundedProduct(samples[4], WEIGHTS[away][0]));
    sum = addTerm(sum, roundedProduct(samples[5], WEIGHTS[away][1]));
    sum = addTerm(sum, roundedProduct(samples[6], WEIGHTS[away][2]));
    sum = addTerm(sum, roundedProduct(samples[7], WEIGHTS[away][3]));
    sum = addTerm(sum, roundedProduct(samples[8], WEIGHTS[away][4]));
    return finishSum(sum, SAMPLE_OFFSET);
}

// Takes in an odd source row and the even one below it, and returns the output that they complete.
float advance(inout Exact pending[PENDING], vec2 oddPairs[TAPS], vec2 evenPairs[TAPS], int side) {
    float odd[TAPS], even[TAPS];
    [[unroll]] for (int tap = 0; tap < TAPS; tap++) {
        odd[tap] = oddPairs[tap][side];
        even[tap] = evenPairs[tap][side];
    }
    Exact away[RADIUS + 1] = {
        weighRow(even, 0), weighRow(odd, 1), weighRow(even, 2), weighRow(odd, 3), weighRow(even, 4),
    };
    Exact complete = addExact(pending[0], addExact(away[3], away[4]));
    pending[0] = addExact(pending[1], addExact(away[1], away[2]));
    pending[1] = addExact(pending[2], addExact(away[1], away[0]));
    pending[2] = addExact(pending[3], addExact(away[3], away[2]));
    pending[3] = away[4];
    return roundExact(complete);
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    int x = int(gl_GlobalInvocationID.x), left = int(gl_WorkGroupID.x * gl_WorkGroupSize.x);
    int top = int(gl_WorkGroupID.y) * stripRows, bottom = min(top + stripRows, target.plane.height);
    Exact reference[PENDING], distorted[PENDING];
    [[unroll]] for (int i = 0; i < PENDING; i++) {
        reference[i] = distorted[i] = Exact(0, 0);
    }
    for (int first = top - PENDING; first < bottom; first += TILE_STEPS) {
        loadTile(job, source, 2 * left - RADIUS, 2 * first + RADIUS - 1);
        int steps = x < target.plane.width ? min(TILE_STEPS, bottom - first) : 0;
        [[dont_unroll]] for (int step = 0; step < steps; step++) {
            vec2 odd[TAPS], even[TAPS];
            [[unroll]] for (int tap = 0; tap < TAPS; tap++) {
                odd[tap] = tile[2 * step][2 * gl_LocalInvocationIndex + tap];
                even[tap] = tile[2 * step + 1][2 * gl_LocalInvocationIndex + tap];
            }
            vec2 pair = vec2(advance(reference, odd, even, 0), advance(distorted, odd, even, 1));
            if (first + step >= top) {
                storePair(job, target, x, first + step, pair);
            }
        }
    }
}
