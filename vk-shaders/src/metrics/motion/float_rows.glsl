// Totals of the absolute differences along each row. libvmaf adds them from left to right in a float,
// which in a fade drifts by far more than the tolerance, so a workgroup walks along a band of rows
// and adds in the same order. Nothing here may be called in an [[unroll]] loop: see ssim/exact.glsl.

#include "metrics/glsl/job.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int DEPTH = 8;
layout(constant_id = 2) const int BAND_ROWS = 1;

const int RADIUS = 2;
const int TAPS = 2 * RADIUS + 1;
const int INVOCATIONS = int(gl_WorkGroupSize.x);
const float MID_GREY = 128;

#include "metrics/glsl/single_sample.glsl"

// Mirrors `Filter` in float_passes.rs.
struct Filter {
    float outer;
    float inner;
    float centre;
};

layout(buffer_reference, scalar, buffer_reference_align = 4) readonly buffer Positions { float at[]; };

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    // When halving, where in the plane each column lies, and then each row.
    Positions positions;
    Plane plane;
    uint planeOffset;
    // The columns and rows of differences.
    ivec2 size;
    Filter taps;
    uint rowsOffset;
};

// The spare column puts the rows in different banks.
shared float differences[BAND_ROWS][INVOCATIONS + 1];

// The earlier frame's sample and the current one's, on an 8-bit scale about zero, from any position.
vec2 loadFrames(Job job, int x, int y) {
    x = mirror(x, plane.width);
    y = mirror(y, plane.height);
    vec2 samples = vec2(
        loadSample(job.earlier[0] + planeOffset, plane, x, y), loadSample(job.reference + planeOffset, plane, x, y));
    precise vec2 centred = ldexp(samples, ivec2(8 - DEPTH)) - MID_GREY;
    return centred;
}

vec2 blur(vec2 a, vec2 b, vec2 c, vec2 d, vec2 e) {
    precise vec2 sum = taps.outer * a + taps.inner * b + taps.centre * c + taps.inner * d + taps.outer * e;
    return sum;
}

void putDifference(int row, int column, vec2 frames) {
    precise float difference = frames.x - frames.y;
    differences[row][column] = abs(difference);
}

// The includer puts the differences of the tile that starts here.
void measureTile(Job job, int left, int top);

void sumRows(int tileColumns) {
    Job job = jobs.at[gl_WorkGroupID.z];
    int top = int(gl_WorkGroupID.x) * BAND_ROWS, row = int(gl_LocalInvocationIndex);
    bool adds = row < min(BAND_ROWS, size.y - top);
    precise float total = 0;
    for (int left = 0; left < size.x; left += tileColumns) {
        measureTile(job, left, top);
        barrier();
        if (adds) {
            int columns = min(tileColumns, size.x - left);
            for (int column = 0; column < columns; column++) {
                total += differences[row][column];
            }
        }
        barrier();
    }
    if (adds) {
        Out32(job.scratch + (rowsOffset + 4 * (top + row))).value = floatBitsToUint(total);
    }
}
