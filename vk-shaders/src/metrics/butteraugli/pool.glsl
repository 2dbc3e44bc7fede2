// Reading the distances of both scales together. An invocation takes a strip of one column.

#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 32, local_size_y = 8) in;

const int DEPTH = 32;
const int ROWS_EACH = 8;

#include "metrics/butteraugli/planes.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Scale full;
    // Of no width if the picture is too small to halve.
    Scale halved;
    uint greatestOffset;
    uint sumsOffset;
};

ivec2 positionOf(int row) {
    return ivec2(gl_GlobalInvocationID.x, gl_GlobalInvocationID.y * ROWS_EACH + row);
}

// Zero outside the picture.
float distanceAt(Job job, ivec2 at) {
    if (!isWithin(full.plane, at)) {
        return 0;
    }
    float own = pixelAt(planeOf(job.scratch, full, DISTANCES), full, at).value.x;
    if (halved.plane.width == 0) {
        return own;
    }
    return 0.85 * own + 0.5 * pixelAt(planeOf(job.scratch, halved, DISTANCES), halved, at / 2).value.x;
}
