#version 460
// Shrinks a level by a whole factor, for SSIM: an invocation averages one square of samples.

#include "metrics/glsl/job.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int DEPTH = 8;

#include "metrics/ssim/exact.glsl"
#include "metrics/glsl/level.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Level source;
    Level target;
    int factor;
    // One over the square's area, from the host, whose division is correctly rounded.
    float weight;
};

void main() {
    int x = int(gl_GlobalInvocationID.x), y = int(gl_WorkGroupID.y);
    if (x >= target.plane.width) {
        return;
    }
    Job job = jobs.at[gl_WorkGroupID.z];
    int left = x * factor - factor / 2, top = y * factor - factor / 2;
    Running reference = startSum(0, SAMPLE_OFFSET), distorted = reference;
    for (int row = 0; row < factor; row++) {
        for (int column = 0; column < factor; column++) {
            vec2 pair = loadPair(job, source, left + column, top + row);
            reference = addTerm(reference, roundedProduct(pair.x, weight));
            distorted = addTerm(distorted, roundedProduct(pair.y, weight));
        }
    }
    vec2 means = vec2(roundExact(finishSum(reference, SAMPLE_OFFSET)), roundExact(finishSum(distorted, SAMPLE_OFFSET)));
    storePair(job, target, x, y, means);
}
