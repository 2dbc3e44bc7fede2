// For tests: matrix.glsl on any device. All of a workgroup's teams must take the same steps.

// An offset and a stride.
#define LeftMatrix uvec2
#define RightMatrix uvec2
#define loadLeft uvec2
#define loadRight uvec2

uint matrixLane() {
    return gl_LocalInvocationIndex % 32;
}

uint matrixTeam() {
    return gl_LocalInvocationIndex / 32;
}

void matrixBarrier() {
    barrier();
}

uvec4 multiplyAdd(LeftMatrix left, RightMatrix right, uvec4 addend) {
    uvec4 starts = uvec4(left.x + (matrixLane() / 4 + uvec2(0, 8)) * left.y, right.x + (matrixLane() % 4 * 2 + uvec2(0, 1)) * right.y);
    [[dont_unroll]] for (uint k = 0; k < 32; k++) {
        uvec4 at = starts + k / 16;
        uint word = k / 4 % 4;
        uvec4 words = uvec4(matrixQuads[at.x][word], matrixQuads[at.y][word], matrixQuads[at.z][word], matrixQuads[at.w][word]);
        uvec4 bytes = (words >> (k % 4 * 8)) & 0xff;
        addend += bytes.xxyy * bytes.zwzw;
    }
    return addend;
}
