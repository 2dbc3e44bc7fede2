#version 460
// The magnitude and the direction of the smoothed picture's gradient. The picture's border has none.

// In units of 2^-16: the tangents that part the directions.
layout(constant_id = 0) const int SHALLOW_TANGENT = 0;
layout(constant_id = 1) const int STEEP_TANGENT = 0;

const int DEPTH = 8;

#include "metrics/blur/planes.glsl"

// A gradient between two directions counts as vertical.
int direction(int right, int down) {
    int shallow = SHALLOW_TANGENT * abs(right);
    int steep = STEEP_TANGENT * abs(right);
    int rise = abs(down) << 16;
    if (rise < shallow) {
        return HORIZONTAL;
    }
    if (shallow < rise && rise < steep) {
        return (right < 0) == (down < 0) ? FALLING : RISING;
    }
    return VERTICAL;
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    ivec2 first = firstPixel();
    if (!isInPicture(first)) {
        return;
    }
    Address picture = job.scratch + smoothedOffset;
    QuadRow above = loadQuadRow(picture, smoothed, first.x, first.y - 1);
    QuadRow middle = loadQuadRow(picture, smoothed, first.x, first.y);
    QuadRow below = loadQuadRow(picture, smoothed, first.x, first.y + 1);
    ivec4 right = sobelRight(above, middle, below);
    ivec4 down = sobelDown(above, below);
    uvec4 quad;
    [[unroll]] for (int i = 0; i < 4; i++) {
        quad[i] = (abs(right[i]) + abs(down[i])) << DIRECTION_BITS | direction(right[i], down[i]);
    }
    quad = mix(uvec4(0), quad, isInside(source, first.x, first.y, 1));
    Out64(job.scratch + gradientsOffset + first.y * gradients.stride + 2 * first.x).value = quad.xz | quad.yw << 16;
}
