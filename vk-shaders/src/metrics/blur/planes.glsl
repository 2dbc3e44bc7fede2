// What the kernels of blur share. An invocation has four pixels of a row. The includer defines DEPTH.

#include "metrics/glsl/job.glsl"
#include "metrics/glsl/quad_row.glsl"

layout(local_size_x = 32, local_size_y = 8) in;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    // In units of 2^-WIDTH_BITS pixels, for each number of steps.
    Address diagonalWidths;
    Plane source;
    // Of 8 bits.
    Plane smoothed;
    uint smoothedOffset;
    // Of 16 bits: a magnitude, above the bits of a direction.
    Plane gradients;
    uint gradientsOffset;
    uint sumsOffset;
};

const int DIRECTION_BITS = 2;
const int HORIZONTAL = 0;
const int FALLING = 1;
const int VERTICAL = 2;
const int RISING = 3;

ivec2 firstPixel() {
    return ivec2(4 * gl_GlobalInvocationID.x, gl_GlobalInvocationID.y);
}

bool isInPicture(ivec2 pixel) {
    return all(lessThan(uvec2(pixel), uvec2(source.width, source.height)));
}
