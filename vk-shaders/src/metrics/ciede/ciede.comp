#version 460
// The sum of every pixel's colour difference.

#include "metrics/glsl/job.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(constant_id = 0) const int DEPTH = 8;

const int ROWS_PER_INVOCATION = 8;
const int SUM_COUNT = 2;
// A difference is below 512, so an invocation's total fits a wide sum.
const float DIFFERENCE_UNIT = 1 << 28;

#include "metrics/glsl/sums.glsl"
#include "metrics/psnr_hvs/sample.glsl"
#include "metrics/ciede/lab.glsl"
#include "metrics/ciede/difference.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Decoding decoding;
    Bearings bearings;
    uint width;
    uint height;
    uint lumaStride;
    uint chromaStride;
    uvec2 chromaOffsets;
    uint chromaShift;
    uint sumsOffset;
};

ivec3 loadPixel(Address frame, uint x, uint y) {
    uvec2 chroma = chromaOffsets + (y >> chromaShift) * chromaStride + (x >> chromaShift) * SAMPLE_BYTES;
    uint luma = y * lumaStride + x * SAMPLE_BYTES;
    return ivec3(loadSample(frame, luma), loadSample(frame, chroma.x), loadSample(frame, chroma.y));
}

void main() {
    clearSums();
    barrier();
    Job job = jobs.at[gl_WorkGroupID.z];
    uint x = gl_GlobalInvocationID.x, top = gl_GlobalInvocationID.y * ROWS_PER_INVOCATION;
    uint bottom = x < width ? min(top + ROWS_PER_INVOCATION, height) : 0;
    uint64_t total = 0;
    [[dont_unroll]] for (uint y = top; y < bottom; y++) {
        ivec3 reference = loadPixel(job.reference, x, y), distorted = loadPixel(job.distorted, x, y);
        if (reference != distorted) {
            float difference = colourDifference(toLab(reference, decoding), toLab(distorted, decoding), bearings);
            total += uint64_t(roundEven(difference * DIFFERENCE_UNIT));
        }
    }
    addToWideSum(0, total);
    publishSums(job.sums + sumsOffset);
}
