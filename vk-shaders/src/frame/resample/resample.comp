#version 460
// Resamples one plane of the store: down the columns into shared memory, then along the rows.
// Every product and sum is rounded on its own, so every device gives the same picture.

#include "gpu/prelude.glsl"

layout(local_size_x = 64, local_size_y = 4) in;

// The source's, and then the target's. That is less only for a frame that motion reads across a change of depth.
layout(constant_id = 0) const int DEPTH = 8;
layout(constant_id = 1) const int TARGET_DEPTH = 8;

#include "metrics/glsl/plane.glsl"

const int TARGET_BYTES = TARGET_DEPTH > 8 ? 2 : 1;
// The source columns that a workgroup may read.
const int SPAN = 1024;

// For each target sample, its first source sample and then the weights' bits.
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Taps { int at[]; };

layout(push_constant, scalar) uniform Parameters {
    Address source;
    Address target;
    Taps columnTaps;
    Taps rowTaps;
    int columnTapCount;
    int rowTapCount;
    int sourceStride;
    int width;
    int height;
    int targetStride;
    int groupColumns;
};

shared float middle[gl_WorkGroupSize.y][SPAN];

int firstSourceColumn(int x) {
    return columnTaps.at[min(x, width - 1) * (columnTapCount + 1)];
}

vec4 filterDown(int sourceX, int y) {
    int entry = y * (rowTapCount + 1);
    Address at = source + rowTaps.at[entry] * sourceStride + sourceX * SAMPLE_BYTES;
    precise vec4 sum = vec4(0);
    for (int tap = 1; tap <= rowTapCount; tap++, at += sourceStride) {
        sum += intBitsToFloat(rowTaps.at[entry + tap]) * vec4(loadQuad(at));
    }
    return sum;
}

uint filterAlong(int x, int spanStart) {
    int entry = x * (columnTapCount + 1);
    int first = columnTaps.at[entry] - spanStart;
    precise float sum = 0;
    for (int tap = 0; tap < columnTapCount; tap++) {
        sum += intBitsToFloat(columnTaps.at[entry + 1 + tap]) * middle[gl_LocalInvocationID.y][first + tap];
    }
    precise float rounded = ldexp(sum, TARGET_DEPTH - DEPTH) + 0.5;
    return clamp(int(rounded), 0, (1 << TARGET_DEPTH) - 1);
}

void main() {
    int left = int(gl_WorkGroupID.x) * groupColumns;
    int lane = int(gl_LocalInvocationID.x);
    int y = int(gl_GlobalInvocationID.y);
    int spanStart = firstSourceColumn(left) & ~3;
    int spanEnd = firstSourceColumn(left + groupColumns - 1) + columnTapCount;
    for (int x = spanStart + 4 * lane; x < spanEnd; x += 4 * int(gl_WorkGroupSize.x)) {
        vec4 quad = filterDown(x, min(y, height - 1));
        [[unroll]] for (int i = 0; i < 4; i++) {
            middle[gl_LocalInvocationID.y][x - spanStart + i] = quad[i];
        }
    }
    barrier();

    int x = left + 4 * lane;
    if (4 * lane >= groupColumns || x * TARGET_BYTES >= targetStride || y >= height) {
        return;
    }
    // Rows in the store end in zeros.
    uvec4 quad = uvec4(0);
    for (int i = 0; i < min(4, width - x); i++) {
        quad[i] = filterAlong(x + i, spanStart);
    }
    Address at = target + y * targetStride + x * TARGET_BYTES;
    if (TARGET_BYTES == 1) {
        Out32(at).value = quad.x | quad.y << 8 | quad.z << 16 | quad.w << 24;
    } else {
        Out64(at).value = quad.xz | quad.yw << 16;
    }
}
