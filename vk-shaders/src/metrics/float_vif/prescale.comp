#version 460
// Resizes a level. An invocation makes one pair.

#include "metrics/glsl/job.glsl"

layout(constant_id = 0) const int DEPTH = 8;
layout(local_size_x_id = 1) in;

#include "metrics/float_vif/centred.glsl"
#include "metrics/speed/rounded.glsl"

// Mirrors `Tap` in speed/prescale.rs.
struct Tap {
    int index;
    float weight;
};

layout(buffer_reference, scalar, buffer_reference_align = 8) readonly buffer Taps { Tap at[]; };

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Taps columns;
    Taps rows;
    Level source;
    Level target;
    int tapCount;
    bool normalised;
};

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    int x = int(gl_GlobalInvocationID.x), y = int(gl_WorkGroupID.y);
    if (x >= target.plane.width) {
        return;
    }
    precise vec2 total = vec2(0);
    precise float totalWeight = 0;
    for (int j = 0; j < tapCount; j++) {
        Tap down = rows.at[y * tapCount + j];
        for (int i = 0; i < tapCount; i++) {
            Tap across = columns.at[x * tapCount + i];
            precise float weight = across.weight * down.weight;
            total += weight * loadCentred(job, source, across.index, down.index);
            totalWeight += weight;
        }
    }
    storePair(job, target, x, y, normalised ? vec2(quotient(total.x, totalWeight), quotient(total.y, totalWeight)) : total);
}
