#version 460
// Blurs a level at its even rows and columns. A workgroup makes a piece of one row.

#include "metrics/glsl/job.glsl"

layout(constant_id = 0) const int DEPTH = 8;
layout(local_size_x_id = 1) in;

#include "metrics/glsl/centred.glsl"
#include "metrics/float_vif/window.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Window window;
    Level source;
    Level target;
};

shared vec2 filtered[gl_WorkGroupSize.x];

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    int lane = int(gl_LocalInvocationIndex), left = int(gl_WorkGroupID.x) * window.tileOutputs, y = int(gl_WorkGroupID.y);
    int column = mirror(2 * left - window.radius + lane, source.plane.width);
    precise vec2 down = vec2(0);
    for (int tap = 0; tap <= 2 * window.radius; tap++) {
        int row = mirror(2 * y - window.radius + tap, source.plane.height);
        down += window.steps.at[tap].x * loadCentred(job, source, column, row);
    }
    filtered[lane] = down;
    barrier();
    if (lane < min(window.tileOutputs, target.plane.width - left)) {
        precise vec2 across = vec2(0);
        for (int tap = 0; tap <= 2 * window.radius; tap++) {
            across += window.steps.at[tap].x * filtered[2 * lane + tap];
        }
        storePair(job, target, left + lane, y, across);
    }
}
