#version 460
// Sums each column of a stored frame's luma, and then each row. It runs for few frames, so an invocation takes a whole line.

#include "gpu/prelude.glsl"

layout(local_size_x = 64) in;

layout(constant_id = 0) const int DEPTH = 8;

#include "metrics/glsl/single_sample.glsl"

layout(push_constant, scalar) uniform Parameters {
    Address source;
    Address target;
    Plane plane;
};

void main() {
    int line = int(gl_GlobalInvocationID.x);
    if (line >= plane.width + plane.height) {
        return;
    }
    bool isColumn = line < plane.width;
    int count = isColumn ? plane.height : plane.width;
    int sum = 0;
    for (int along = 0; along < count; along++) {
        ivec2 at = isColumn ? ivec2(line, along) : ivec2(along, line - plane.width);
        sum += loadSample(source, plane, at.x, at.y);
    }
    Out32(target + 4 * line).value = sum;
}
