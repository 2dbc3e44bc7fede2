// Both pictures at one scale, in linear RGB. The includer defines DEPTH.

#include "metrics/glsl/colour_planes.glsl"

// The DEPTH of the levels in scratch, whose pixels are the reference's RGB and the distorted one's.
const int FLOAT_DEPTH = 32;
const int PIXEL_BYTES = 24;

// Mirrors `Level` in mod.rs.
struct Level {
    Plane plane;
    uint scratchOffset;
};

struct Light {
    vec3 reference;
    vec3 distorted;
};

layout(buffer_reference, scalar, buffer_reference_align = 8) buffer LightAt { Light value; };

LightAt lightAt(Job job, Level level, ivec2 at) {
    return LightAt(job.scratch + (level.scratchOffset + uint(at.y * level.plane.stride + at.x * PIXEL_BYTES)));
}

vec3 loadRgb(Address frame, Colour colour, Plane luma, ChromaPlanes chroma, ivec2 at) {
    return linearRgb(colour, loadPixel(frame, colour, luma, chroma, at));
}

// Beyond an edge, the edge's pixel.
Light loadLight(Job job, Level level, ChromaPlanes chroma, ivec2 position) {
    ivec2 at = clamp(position, ivec2(0), ivec2(level.plane.width, level.plane.height) - 1);
    if (DEPTH == FLOAT_DEPTH) {
        return lightAt(job, level, at).value;
    }
    return Light(loadRgb(job.colourFrames[0], job.colours[0], level.plane, chroma, at),
                 loadRgb(job.colourFrames[1], job.colours[1], level.plane, chroma, at));
}

bool contains(Level level, ivec2 at) {
    return all(lessThan(uvec2(at), uvec2(level.plane.width, level.plane.height)));
}
