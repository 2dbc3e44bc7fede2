#version 460
// For one column, or one row, adds up how far its steps to the next stand out from those around them.
// The total is a float, so one invocation adds it in order.

#include "metrics/glsl/job.glsl"

layout(local_size_x = 64) in;
layout(constant_id = 0) const int DEPTH = 8;
layout(constant_id = 1) const int NEIGHBOURS = 3;
// 0 for the steps between columns, and 1 for those between rows.
layout(constant_id = 2) const int AXIS = 0;

#include "metrics/glsl/rounded.glsl"
#include "metrics/glsl/single_sample.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Plane plane;
    uint totalsOffset;
};

int narrowSample(Address start, int place, int along) {
    ivec2 at = AXIS == 0 ? ivec2(place, along) : ivec2(along, place);
    return loadSample(start, plane, at.x, at.y) >> (DEPTH - 8);
}

float prominence(Address start, int place, int along) {
    int own = 0;
    int around = 0;
    int last = narrowSample(start, place - NEIGHBOURS, along);
    for (int offset = -NEIGHBOURS; offset <= NEIGHBOURS; offset++) {
        int next = narrowSample(start, place + offset + 1, along);
        if (offset == 0) {
            own = abs(next - last);
        } else {
            around += abs(next - last);
        }
        last = next;
    }
    return own == 0 ? 0 : quotient(float(own), float(max(around, 1)));
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    int place = int(gl_GlobalInvocationID.x);
    int placeCount = AXIS == 0 ? plane.width : plane.height;
    int stepCount = AXIS == 0 ? plane.height : plane.width;
    if (place >= placeCount) {
        return;
    }
    precise float total = 0;
    if (place >= NEIGHBOURS && place < placeCount - NEIGHBOURS - 1) {
        for (int along = 1; along < stepCount; along++) {
            total += prominence(job.distorted, place, along);
        }
    }
    Out32(job.scratch + totalsOffset + 4 * place).value = floatBitsToUint(total);
}
