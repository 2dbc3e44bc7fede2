// A scale's seven planes of pairs of floats. A pass writes over what no later one reads. The includer defines DEPTH.

#include "metrics/glsl/job.glsl"
#include "metrics/glsl/colour_planes.glsl"
#include "metrics/glsl/light.glsl"

// The reference's and the distorted picture's. XYB and DETAIL have three planes, and FINE_DETAIL has X and Y.
const int XYB = 0;
const int DETAIL = 3;
const int FINE_DETAIL = 0;
const int MASKS = 5;
const int BLURRED_MASKS = 0;
// The differences of X and of Y in a band, along whose lines distance.comp looks.
const int MIDDLE_DIFFERENCES = 2;
const int HIGH_DIFFERENCES = 3;
const int HIGHEST_DIFFERENCES = 4;
// The squared error so far: of the lowest band, and of all others.
const int ERRORS = 6;
// Only the first float is used.
const int DISTANCES = 1;

// Mirrors `Scale` in mod.rs.
struct Scale {
    Plane plane;
    uint offset;
};

layout(buffer_reference, buffer_reference_align = 8) buffer Pixel { vec2 value; };

Address planeOf(Address scratch, Scale scale, int number) {
    return scratch + (scale.offset + uint(number) * uint(scale.plane.stride * scale.plane.height));
}

Pixel pixelAt(Address start, Scale scale, ivec2 at) {
    return Pixel(start + uint(at.y * scale.plane.stride + 8 * at.x));
}

vec2 loadOrZero(Address start, Scale scale, ivec2 at) {
    return isWithin(scale.plane, at) ? pixelAt(start, scale, at).value : vec2(0);
}
