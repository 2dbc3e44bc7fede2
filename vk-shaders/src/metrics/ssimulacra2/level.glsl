// Both pictures at one scale, in linear RGB. The includer defines DEPTH.

#include "metrics/glsl/single_sample.glsl"

// The DEPTH of the levels in scratch, whose pixels are the reference's RGB and the distorted one's.
const int FLOAT_DEPTH = 32;
const int PIXEL_BYTES = 24;

// Mirrors `Level` in mod.rs.
struct Level {
    Plane plane;
    uint scratchOffset;
};

// Mirrors `ChromaPlanes` in mod.rs.
struct ChromaPlanes {
    // Of no width if there is no chroma.
    Plane plane;
    uint offsets[2];
    ivec2 subsampling;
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
    vec3 samples = vec3(loadSample(frame, luma, at.x, at.y), colour.origin.yz);
    if (chroma.plane.width > 0) {
        ivec2 nearest = min(at >> chroma.subsampling, ivec2(chroma.plane.width, chroma.plane.height) - 1);
        samples.y = loadSample(frame + chroma.offsets[0], chroma.plane, nearest.x, nearest.y);
        samples.z = loadSample(frame + chroma.offsets[1], chroma.plane, nearest.x, nearest.y);
    }
    return linearRgb(colour, samples);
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
