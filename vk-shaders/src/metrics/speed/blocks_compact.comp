#version 460
// blocks.glsl for a device with little shared memory. Its sums are in the order of blocks.comp's.
//
// The block stays in registers, so no array may have a varying index. The driver unrolls the inner
// loops: glslc would drop `precise` from the copies that it makes.

#include "metrics/speed/blocks.glsl"

float blockVariance(Floats detail, uint corner) {
    float samples[ORDER], solution[ORDER];
    for (int k = 0; k < ORDER; k++) {
        samples[k] = detail.at[corner + sampleOffset(workspace, k)];
        solution[k] = 0;
    }
    [[dont_unroll]] for (int row = ORDER - 1; row >= 0; row--) {
        precise float rest = 0;
        for (int k = 0; k < ORDER; k++) {
            rest += rotation[row * ORDER + k] * samples[k];
        }
        for (int k = 0; k < ORDER; k++) {
            if (k > row) {
                rest -= triangle[row * ORDER + k] * solution[k];
            }
        }
        float unknown = quotient(rest, triangle[row * ORDER + row]);
        for (int k = 0; k < ORDER; k++) {
            solution[k] = k == row ? unknown : solution[k];
        }
    }
    precise float products[ORDER], variance = 0;
    for (int k = 0; k < ORDER; k++) {
        products[k] = solution[k] * samples[k];
    }
    [[dont_unroll]] for (int turn = 0; turn < ORDER; turn++) {
        variance += quotient(products[0], ORDER);
        for (int k = 0; k < ORDER - 1; k++) {
            products[k] = products[k + 1];
        }
    }
    return variance;
}
