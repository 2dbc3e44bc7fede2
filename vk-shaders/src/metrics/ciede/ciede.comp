#version 460
// The sum of every pixel's colour difference.

#include "metrics/glsl/job.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(constant_id = 0) const int DEPTH = 8;
layout(constant_id = 1) const bool FUSED = false;
#define FUSED_PRODUCTS FUSED

const int ROWS_PER_INVOCATION = 8;
const int SUM_COUNT = 3;
// A difference is below 2^9.
const float DIFFERENCE_UNIT = float(1ul << 48);

#include "metrics/glsl/sums.glsl"
#include "metrics/glsl/single_sample.glsl"
#include "metrics/ciede/lab.glsl"
#include "metrics/ciede/difference.glsl"

// Mirrors `ChromaLayout` in chroma.rs.
struct ChromaLayout {
    uvec2 offsets;
    // A pixel's position is shifted by this, and held to `last`.
    uvec2 shift;
    uvec2 last;
    uint width;
    // A row is followed by zeros up to here, and then by the next row.
    uint paddedWidth;
    uint stride;
};

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Bearings bearings;
    Plane luma;
    ChromaLayout chroma;
    // What a step of a sample is worth on the scale of 8 bits.
    float unit;
    uint sumsOffset;
};

// `chromaStart` is where the pixel's column starts in chroma.
ivec3 loadPixel(Address frame, int x, int y, uvec2 chromaStart) {
    ivec3 pixel = ivec3(loadSample(frame, luma, x, y), 0, 0);
    if (chromaStart.x < chroma.width) {
        uint row = chromaStart.y + min(y >> chroma.shift.y, chroma.last.y);
        uvec2 offsets = chroma.offsets + row * chroma.stride + chromaStart.x * SAMPLE_BYTES;
        pixel.yz = ivec2(sampleAt(frame, offsets.x), sampleAt(frame, offsets.y));
    }
    return pixel;
}

void main() {
    clearSums();
    barrier();
    Job job = jobs.at[gl_WorkGroupID.z];
    int x = int(gl_GlobalInvocationID.x), top = int(gl_GlobalInvocationID.y) * ROWS_PER_INVOCATION;
    int bottom = x < luma.width ? min(top + ROWS_PER_INVOCATION, luma.height) : 0;
    uint column = min(x >> chroma.shift.x, chroma.last.x);
    uvec2 chromaStart = uvec2(column % chroma.paddedWidth, column / chroma.paddedWidth);
    vec3 total = vec3(0);
    [[dont_unroll]] for (int y = top; y < bottom; y++) {
        ivec3 reference = loadPixel(job.reference, x, y, chromaStart), distorted = loadPixel(job.distorted, x, y, chromaStart);
        if (reference != distorted) {
            total += toLimbs(colourDifference(toLab(reference * unit), toLab(distorted * unit), bearings) * DIFFERENCE_UNIT);
        }
    }
    addLimbs(0, total);
    publishSums(job.sums + sumsOffset);
}
