// One level of the pyramid: two planes, whose pixels have the four channels. The includer defines DEPTH.

#include "metrics/glsl/job.glsl"
#include "metrics/glsl/colour_planes.glsl"

// The planes hold the reference and the distorted picture, until contrast.comp puts these in their place.
const int MASKS = 0;
const int DIFFERENCES = 1;

// Mirrors `Level` in mod.rs.
struct Level {
    Plane plane;
    uint offsets[2];
};

layout(buffer_reference, buffer_reference_align = 16) buffer Channels { vec4 value; };

Channels channelsAt(Address scratch, Level level, int plane, ivec2 at) {
    return Channels(scratch + (level.offsets[plane] + uint(at.y) * uint(level.plane.stride) + uint(16 * at.x)));
}
