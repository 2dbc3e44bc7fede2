// Reading a pixel of a job's `colourFrames`. The includer defines DEPTH.

#include "metrics/glsl/single_sample.glsl"

// Mirrors `ChromaPlanes` in metrics/colour_planes.rs.
struct ChromaPlanes {
    // Of no width if there is no chroma.
    Plane plane;
    uint offsets[2];
    ivec2 subsampling;
};

// With the nearest chroma.
vec3 loadPixel(Address frame, Colour colour, Plane luma, ChromaPlanes chroma, ivec2 at) {
    vec3 samples = vec3(loadSample(frame, luma, at.x, at.y), colour.origin.yz);
    if (chroma.plane.width > 0) {
        ivec2 nearest = min(at >> chroma.subsampling, ivec2(chroma.plane.width, chroma.plane.height) - 1);
        samples.y = loadSample(frame + chroma.offsets[0], chroma.plane, nearest.x, nearest.y);
        samples.z = loadSample(frame + chroma.offsets[1], chroma.plane, nearest.x, nearest.y);
    }
    return samples;
}
