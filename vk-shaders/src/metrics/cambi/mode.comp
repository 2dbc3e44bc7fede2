#version 460
// Makes one scale: keeps every pixel or every second one, and replaces each level with the mode
// of its neighbours, across and then down. An invocation makes two pixels.

#include "metrics/glsl/job.glsl"
#include "metrics/cambi/levels.glsl"

// Mirrors MODE_TILE in passes.rs.
layout(local_size_x = 32, local_size_y = 8) in;

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Plane source;
    uint sourceOffset;
    Plane target;
    uint targetOffset;
    int spacing;
};

// The smallest, if all three differ.
uint mode(uint a, uint b, uint c) {
    return a == b || a == c ? a : b == c ? b : min(a, min(b, c));
}

// The pair at x and a pixel on either side. An edge that is repeated is its own mode.
uvec4 loadRow(Address pixels, int x, int y) {
    uvec4 row;
    [[unroll]] for (int i = 0; i < 4; i++) {
        row[i] = loadPixel(pixels, source, spacing * clamp(x + i - 1, 0, target.width - 1), spacing * y);
    }
    return row;
}

uvec2 modesAcross(uvec4 pixels) {
    uvec4 row = pixels & ~TEXTURED;
    return uvec2(mode(row.x, row.y, row.z), mode(row.y, row.z, row.w));
}

void main() {
    int x = 2 * int(gl_GlobalInvocationID.x), y = int(gl_GlobalInvocationID.y);
    if (x >= target.width || y >= target.height) {
        return;
    }
    Address scratch = jobs.at[gl_WorkGroupID.z].scratch;
    uvec4 row = loadRow(scratch + sourceOffset, x, y);
    uvec2 pair = row.yz;
    // libvmaf filters the first and last rows in neither direction.
    if (y > 0 && y < target.height - 1) {
        uvec2 above = modesAcross(loadRow(scratch + sourceOffset, x, y - 1));
        uvec2 below = modesAcross(loadRow(scratch + sourceOffset, x, y + 1));
        uvec2 middle = modesAcross(row);
        pair = (pair & TEXTURED) | uvec2(mode(above.x, middle.x, below.x), mode(above.y, middle.y, below.y));
    }
    storePixelPair(scratch + targetOffset, target, x, y, pair.x, pair.y);
}
