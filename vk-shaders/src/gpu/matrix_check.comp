#version 460
// One team multiplies known matrices. Each lane writes whether it holds what matrix.glsl says it does.

#include "gpu/prelude.glsl"

const uint LANES = 32, LINE_QUADS = 2, LEFT_ROWS = 16, RIGHT_COLUMNS = 8;

shared uvec4 matrixQuads[(LEFT_ROWS + RIGHT_COLUMNS) * LINE_QUADS];

#include "gpu/matrix.glsl"

layout(local_size_x = LANES) in;

layout(push_constant, scalar) uniform Parameters {
    Address verdicts;
};

uint byteOf(uint line, uint index) {
    return bitfieldExtract(matrixQuads[line * LINE_QUADS + index / 16][index / 4 % 4], int(index % 4 * 8), 8);
}

void main() {
    uint lane = matrixLane();
    for (uint word = lane; word < 4 * matrixQuads.length(); word += LANES) {
        // Any bytes without a pattern will do.
        matrixQuads[word / 4][word % 4] = (word + 1) * (word + 77) * 0x9e3779b1u;
    }
    barrier();
    uvec4 addend = lane + uvec4(100, 200, 300, 400), expected = addend;
    for (uint i = 0; i < 4; i++) {
        for (uint k = 0; k < 16 * LINE_QUADS; k++) {
            expected[i] += byteOf(lane / 4 + i / 2 * 8, k) * byteOf(LEFT_ROWS + lane % 4 * 2 + i % 2, k);
        }
    }
    uvec4 product = multiplyAdd(loadLeft(0, LINE_QUADS), loadRight(LEFT_ROWS * LINE_QUADS, LINE_QUADS), addend);
    Out32(verdicts + 4 * gl_LocalInvocationIndex).value = uint(product == expected);
}
