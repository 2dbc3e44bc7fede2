#version 460
// Sums the Sobel gradient's magnitudes and the changes since the last pair, each with their squares.
// An invocation walks down a strip of four columns.

#include "metrics/glsl/job.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(constant_id = 0) const int DEPTH = 8;
layout(constant_id = 1) const int MAGNITUDE_DEPTH = 18;

const int STRIP_ROWS = 8;
const int LIMBS = 3;
const int SUM_COUNT = 4 * LIMBS;
const int PEAK = (1 << DEPTH) - 1;
const int BLACK = 16 << (DEPTH - 8);
const int WHITE = 235 << (DEPTH - 8);

#include "metrics/glsl/quad_row.glsl"
#include "metrics/glsl/rounded.glsl"
#include "metrics/glsl/sums.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Plane plane;
    uint sumsOffset;
};

struct Moments {
    uint values;
    uint64_t squares;
};

bool isFullRange;

ivec4 toFullRange(ivec4 samples) {
    return isFullRange ? samples : ivec4(uvec4(clamp(samples, BLACK, WHITE) - BLACK) * uint(PEAK) / uint(WHITE - BLACK));
}

QuadRow loadRow(Address start, int x, int y) {
    QuadRow row = loadQuadRow(start, plane, x, y);
    ivec4 ends = toFullRange(ivec4(row.left.x, row.right.w, 0, 0));
    return quadRow(ends.x, toFullRange(row.centre), ends.y);
}

void add(inout Moments moments, uvec4 values, bvec4 counts) {
    uvec4 counted = mix(uvec4(0), values, counts);
    [[unroll]] for (int i = 0; i < 4; i++) {
        moments.values += counted[i];
        moments.squares += uint64_t(counted[i]) * counted[i];
    }
}

uvec4 magnitudes(QuadRow above, QuadRow middle, QuadRow below) {
    vec4 right = vec4(sobelRight(above, middle, below));
    vec4 down = vec4(sobelDown(above, below));
    precise vec4 squares = right * right + down * down;
    vec4 roots = vec4(root(squares.x), root(squares.y), root(squares.z), root(squares.w));
    return uvec4(roundEven(roots * float(1 << (MAGNITUDE_DEPTH - DEPTH))));
}

void addLimbSum(int index, uint64_t value) {
    addToSum(index, uint(value) & ((1 << LIMB_BITS) - 1));
    addToWideSum(index + 1, value >> LIMB_BITS);
}

void addMoments(int index, Moments moments) {
    addLimbSum(index, moments.values);
    addLimbSum(index + LIMBS, moments.squares);
}

void main() {
    clearSums();
    barrier();
    Job job = jobs.at[gl_WorkGroupID.z];
    isFullRange = job.isFullRange != 0;
    int x = 4 * int(gl_GlobalInvocationID.x);
    int top = STRIP_ROWS * int(gl_GlobalInvocationID.y);
    Moments ofMagnitudes = Moments(0, 0);
    Moments ofChanges = Moments(0, 0);
    QuadRow above = loadRow(job.distorted, x, top - 1);
    QuadRow middle = loadRow(job.distorted, x, top);
    for (int y = top; y < top + STRIP_ROWS; y++) {
        QuadRow below = loadRow(job.distorted, x, y + 1);
        ivec4 earlier = toFullRange(loadQuadAt(job.earlier[1], plane, x, y));
        add(ofMagnitudes, magnitudes(above, middle, below), isInside(plane, x, y, 1));
        add(ofChanges, uvec4(middle.centre - earlier + PEAK), isInside(plane, x, y, 0));
        above = middle;
        middle = below;
    }
    addMoments(0, ofMagnitudes);
    addMoments(2 * LIMBS, ofChanges);
    publishSums(job.sums + sumsOffset);
}
