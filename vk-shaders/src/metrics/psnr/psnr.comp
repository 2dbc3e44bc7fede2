#version 460
// The sum of squared differences of one plane. Rows are padded with zeros, so it reads as one run.

#include "metrics/glsl/job.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int DEPTH = 8;
layout(constant_id = 2) const int BLOCKS_PER_INVOCATION = 1;

const int SUM_COUNT = 2;
const int BLOCK_BYTES = 16;

#include "metrics/glsl/plane.glsl"
#include "metrics/glsl/sums.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    uint planeOffset;
    uint blockCount;
    uint sumsOffset;
};

uint64_t squaredError(uvec4 reference, uvec4 distorted) {
    uvec4 error = reference - distorted;
    uvec4 squares = error * error;
    if (DEPTH < 16) {
        return squares.x + squares.y + squares.z + squares.w;
    }
    return uint64_t(squares.x) + squares.y + squares.z + squares.w;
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

void main() {
    clearSums();
    barrier();
    Job job = jobs.at[gl_WorkGroupID.z];
    uint64_t total = 0;
    [[unroll]] for (int i = 0; i < BLOCKS_PER_INVOCATION; i++) {
        uint block = (gl_WorkGroupID.x * BLOCKS_PER_INVOCATION + i) * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
        if (block < blockCount) {
            uint offset = planeOffset + block * BLOCK_BYTES;
            total += blockError(In128(job.reference + offset).value, In128(job.distorted + offset).value);
        }
    }
    addToWideSum(0, total);
    publishSums(job.sums + sumsOffset);
}
