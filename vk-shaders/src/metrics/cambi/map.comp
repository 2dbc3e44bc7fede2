#version 460
// Adds each pixel's banding at one scale to a map, once the smallest pooled value is known.

#include "metrics/glsl/job.glsl"
#include "metrics/cambi/keys.glsl"

layout(local_size_x_id = 0) in;
// Otherwise every pixel counts, as in libvmaf's heat maps.
layout(constant_id = 1) const bool ONLY_POOLED = false;

#define MAP_CONSTANTS 2
#include "metrics/glsl/map.glsl"

// As in the core crate's cambi/mod.rs.
const int MAP_ABOVE = 0, MAP_TIES = 1;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    uint keysOffset;
    uint selectionOffset;
    int width;
};

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    ivec2 position = ivec2(gl_GlobalInvocationID.xy);
    if (position.x >= width) {
        return;
    }
    uint key = In32(job.scratch + (keysOffset + 4 * uint(position.y * width + position.x))).value;
    uint smallestKey = ONLY_POOLED ? Selection(job.scratch + selectionOffset).prefix : 0;
    if (key > smallestKey) {
        addToMap(job, position, MAP_ABOVE, int64_t(toFixedPoint(key)));
    } else if (ONLY_POOLED && key == smallestKey) {
        addToMap(job, position, MAP_TIES, 1l);
    }
}
