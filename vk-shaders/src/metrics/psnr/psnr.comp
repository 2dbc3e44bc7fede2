#version 460
// The sum of squared differences of one plane.

const int SUM_COUNT = 2;

#include "metrics/psnr/run.glsl"

uint64_t totalError = 0;

uint64_t squaredError(uvec4 reference, uvec4 distorted) {
    uvec4 error = reference - distorted;
    return totalOfSquares(error * error);
}

uint64_t blockError(uvec4 reference, uvec4 distorted) {
    if (SAMPLE_BYTES == 2) {
        return squaredError(unpackHalves(reference.xy), unpackHalves(distorted.xy))
            + squaredError(unpackHalves(reference.zw), unpackHalves(distorted.zw));
    }
    uint total = 0;
    [[unroll]] for (int word = 0; word < 4; word++) {
        total += uint(squaredError(unpackBytes(reference[word]), unpackBytes(distorted[word])));
    }
    return total;
}

void addBlock(uvec4 reference, uvec4 distorted) {
    totalError += blockError(reference, distorted);
}

void addTotals() {
    addToWideSum(0, totalError);
}
