#version 460
// psnr.comp for 8-bit pictures, on a device with dot products.

const int SUM_COUNT = 2;

#include "gpu/dot.glsl"
#include "metrics/psnr/run.glsl"

uint totalError = 0;

void addBlock(uvec4 reference, uvec4 distorted) {
    [[unroll]] for (int word = 0; word < 4; word++) {
        uint x = reference[word], y = distorted[word];
        totalError += dotBytes(x, x) + dotBytes(y, y) - 2 * dotBytes(x, y);
    }
}

void addTotals() {
    addToWideSum(0, totalError);
}
