#version 460
// Makes one plane of a converted frame. Each term is filtered down the columns into shared memory, and then along the rows.
// Every product and sum is rounded on its own, so every device gives the same picture.

#include "gpu/prelude.glsl"

layout(local_size_x = 64, local_size_y = 4) in;

// The source's, and then the target's. That is less only for a frame that motion reads across a change of depth.
layout(constant_id = 0) const int DEPTH = 8;
layout(constant_id = 1) const int TARGET_DEPTH = 8;

#include "frame/resample/paint.glsl"
#include "metrics/glsl/plane.glsl"

const int TARGET_BYTES = TARGET_DEPTH > 8 ? 2 : 1;
// The source columns that a workgroup may read.
const int SPAN = 1024;

// For each target sample, its first source sample and then the weights' bits.
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Taps { int at[]; };

// One plane of the source. Mirrors `Term` in linear.rs.
struct Term {
    Address columnTaps;
    Address rowTaps;
    int columnTapCount;
    int rowTapCount;
    uint offset;
    int stride;
    float weight;
    uint padding;
};

layout(buffer_reference, scalar, buffer_reference_align = 8) readonly buffer Terms { Term at[]; };

layout(push_constant, scalar) uniform Parameters {
    Address source;
    Address target;
    Terms terms;
    Address rectangles;
    int termCount;
    int rectangleCount;
    uint grey;
    float constant;
    int width;
    int height;
    int targetStride;
    int groupColumns;
};

shared float middle[gl_WorkGroupSize.y][SPAN];

int firstSourceColumn(Term term, int x) {
    return Taps(term.columnTaps).at[min(x, width - 1) * (term.columnTapCount + 1)];
}

vec4 filterDown(Term term, int sourceX, int y) {
    Taps taps = Taps(term.rowTaps);
    int entry = y * (term.rowTapCount + 1);
    Address at = source + term.offset + taps.at[entry] * term.stride + sourceX * SAMPLE_BYTES;
    precise vec4 sum = vec4(0);
    for (int tap = 1; tap <= term.rowTapCount; tap++, at += term.stride) {
        sum += intBitsToFloat(taps.at[entry + tap]) * vec4(loadQuad(at));
    }
    return sum;
}

float filterAlong(Term term, int x, int spanStart) {
    Taps taps = Taps(term.columnTaps);
    int entry = x * (term.columnTapCount + 1);
    int first = taps.at[entry] - spanStart;
    precise float sum = 0;
    for (int tap = 0; tap < term.columnTapCount; tap++) {
        sum += intBitsToFloat(taps.at[entry + 1 + tap]) * middle[gl_LocalInvocationID.y][first + tap];
    }
    return sum;
}

void main() {
    int left = int(gl_WorkGroupID.x) * groupColumns;
    int lane = int(gl_LocalInvocationID.x);
    int x = left + 4 * lane;
    int y = int(gl_GlobalInvocationID.y);
    bool writes = 4 * lane < groupColumns && x * TARGET_BYTES < targetStride && y < height;
    precise vec4 totals = vec4(constant);
    for (int number = 0; number < termCount; number++) {
        Term term = terms.at[number];
        int spanStart = firstSourceColumn(term, left) & ~3;
        int spanEnd = firstSourceColumn(term, left + groupColumns - 1) + term.columnTapCount;
        for (int column = spanStart + 4 * lane; column < spanEnd; column += 4 * int(gl_WorkGroupSize.x)) {
            vec4 filtered = filterDown(term, column, min(y, height - 1));
            [[unroll]] for (int i = 0; i < 4; i++) {
                middle[gl_LocalInvocationID.y][column - spanStart + i] = filtered[i];
            }
        }
        barrier();
        [[unroll]] for (int i = 0; i < 4; i++) {
            if (writes && x + i < width) {
                totals[i] += filterAlong(term, x + i, spanStart) * term.weight;
            }
        }
        barrier();
    }
    if (!writes) {
        return;
    }
    ivec4 columns = x + ivec4(0, 1, 2, 3);
    uvec4 samples = painted(uvec4(clamp(ivec4(totals), 0, (1 << TARGET_DEPTH) - 1)), columns, y, rectangles, rectangleCount, grey);
    // Rows in the store end in zeros.
    uvec4 quad = mix(uvec4(0), samples, lessThan(columns, ivec4(width)));
    Address at = target + y * targetStride + x * TARGET_BYTES;
    if (TARGET_BYTES == 1) {
        Out32(at).value = quad.x | quad.y << 8 | quad.z << 16 | quad.w << 24;
    } else {
        Out64(at).value = quad.xz | quad.yw << 16;
    }
}
