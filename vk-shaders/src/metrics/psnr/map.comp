#version 460
// Adds luma's squared errors to a map. An invocation takes one column of the smallest cell that a map can have.

#include "metrics/glsl/job.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int DEPTH = 8;
layout(constant_id = 2) const int ROWS = 1;

#include "metrics/glsl/single_sample.glsl"
#define MAP_CONSTANTS 3
#include "metrics/glsl/map.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Plane luma;
};

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    int x = int(gl_GlobalInvocationID.x), top = int(gl_WorkGroupID.y) * ROWS;
    if (x >= luma.width) {
        return;
    }
    int64_t total = 0;
    for (int y = top; y < min(top + ROWS, luma.height); y++) {
        int64_t error = loadSample(job.reference, luma, x, y) - loadSample(job.distorted, luma, x, y);
        total += error * error;
    }
    addToMap(job, ivec2(x, top), 0, total);
}
