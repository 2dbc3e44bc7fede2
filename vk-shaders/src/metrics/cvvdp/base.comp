#version 460
// Sums the squared differences of the base band, whose background is its mean. One workgroup does that, in a fixed order.

const int INVOCATIONS = 64;

layout(local_size_x = INVOCATIONS) in;

#include "metrics/cvvdp/band.glsl"
#include "metrics/cvvdp/band_map.glsl"

shared vec4 parts[INVOCATIONS];

vec4 totalOf(vec4 part) {
    barrier();
    parts[gl_LocalInvocationIndex] = part;
    barrier();
    vec4 total = vec4(0);
    for (int index = 0; index < INVOCATIONS; index++) {
        total += parts[index];
    }
    return total;
}

ivec2 positionOf(int index) {
    return ivec2(index % level.plane.width, index / level.plane.width);
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    int self = int(gl_LocalInvocationIndex), count = level.plane.width * level.plane.height;
    vec2 luminances = vec2(0);
    for (int index = self; index < count; index += INVOCATIONS) {
        ivec2 at = positionOf(index);
        luminances += max(vec2(channelsAt(job.scratch, level, 0, at).value.x, channelsAt(job.scratch, level, 1, at).value.x), LEAST_BACKGROUND);
    }
    vec2 backgrounds = totalOf(vec4(luminances, 0, 0)).xy / count;
    vec4 gains = sensitivityAt(backgrounds.x), part = vec4(0);
    for (int index = self; index < count; index += INVOCATIONS) {
        ivec2 at = positionOf(index);
        vec4 reference = contrastOf(channelsAt(job.scratch, level, 0, at).value, backgrounds.x);
        vec4 distorted = contrastOf(channelsAt(job.scratch, level, 1, at).value, backgrounds.y);
        vec4 squares = squareOf(gains * abs(reference - distorted));
        part += squares;
        addSquaresToMap(job, at, squares);
    }
    vec4 total = totalOf(part);
    if (self < 4) {
        Out32(job.sums + (sumsOffset + 8 * self)).value = floatBitsToUint(total[self]);
    }
}
