#version 460
// Resizes a level. An invocation makes one pair.

#include "metrics/glsl/job.glsl"

layout(constant_id = 0) const int DEPTH = 8;
layout(local_size_x_id = 1) in;

#include "metrics/glsl/centred.glsl"
#include "metrics/glsl/prescale.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Taps columns;
    Taps rows;
    Level source;
    Level target;
    int tapCount;
    bool normalised;
};

vec2 loadUnscaled(int x, int y) {
    return loadCentred(jobs.at[gl_WorkGroupID.z], source, x, y);
}

void main() {
    int x = int(gl_GlobalInvocationID.x), y = int(gl_WorkGroupID.y);
    if (x < target.plane.width) {
        storePair(jobs.at[gl_WorkGroupID.z], target, x, y, prescale(columns, rows, uvec2(x, y), tapCount, normalised));
    }
}
