#version 460
// blocks.glsl for a device with much shared memory.

#include "metrics/speed/blocks.glsl"

// A column for each invocation: private arrays with a varying index would spill to device memory.
shared float samples[ORDER][gl_WorkGroupSize.x], solution[ORDER][gl_WorkGroupSize.x];

float blockVariance(Floats detail, uint corner) {
    uint lane = gl_LocalInvocationIndex;
    for (int k = 0; k < ORDER; k++) {
        samples[k][lane] = detail.at[corner + sampleOffset(workspace, k)];
    }
    [[dont_unroll]] for (int row = ORDER - 1; row >= 0; row--) {
        precise float rest = 0;
        for (int k = 0; k < ORDER; k++) {
            rest += rotation[row * ORDER + k] * samples[k][lane];
        }
        for (int k = row + 1; k < ORDER; k++) {
            rest -= triangle[row * ORDER + k] * solution[k][lane];
        }
        solution[row][lane] = quotient(rest, triangle[row * ORDER + row]);
    }
    precise float variance = 0;
    [[dont_unroll]] for (int k = 0; k < ORDER; k++) {
        precise float product = solution[k][lane] * samples[k][lane];
        variance += quotient(product, ORDER);
    }
    return variance;
}
