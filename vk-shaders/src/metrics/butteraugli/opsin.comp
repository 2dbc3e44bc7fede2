#version 460
// Turns both pictures into XYB: the cones' responses, where each has adapted to the light around it.

layout(local_size_x = 32, local_size_y = 8) in;
layout(constant_id = 0) const int DEPTH = 8;
layout(constant_id = 1) const int HALVINGS = 0;

#include "metrics/butteraugli/planes.glsl"

const ivec2 TILE = ivec2(32, 16);
const int RADIUS = 2;
const ivec2 SPAN = TILE + 2 * RADIUS;
const int INVOCATIONS = 256;
const vec3 ABSORBANCE[3] = {
    {0.29956550340058319, 0.63373087833825936, 0.077705617820981968},
    {0.22158691104574774, 0.69391388044116142, 0.0987313588422},
    {0.02, 0.02, 0.20480129041026129},
};
// What the cones give in the dark.
const vec3 DARK = vec3(1.7557483643287353, 1.7557483643287353, 12.226454707163354);

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Scale scale;
    Plane luma;
    ChromaPlanes chroma;
    float white;
    float weights[RADIUS + 1];
};

shared vec3 absorbed[SPAN.y][SPAN.x];
shared vec3 blurredDown[TILE.y][SPAN.x];

vec3 loadAbsorbed(Address frame, Colour colour, ivec2 position) {
    ivec2 first = mirrorAtEdges(position, sizeOf(scale.plane)) << HALVINGS;
    vec3 total = vec3(0);
    for (int index = 0; index < 1 << 2 * HALVINGS; index++) {
        ivec2 at = min(first + ivec2(index & 1, index >> 1), sizeOf(luma) - 1);
        total += absoluteRgb(colour, loadPixel(frame, colour, luma, chroma, at), white);
    }
    return applyRows(ABSORBANCE, total / (1 << 2 * HALVINGS)) + DARK;
}

vec3 toXyb(vec3 own, vec3 surround) {
    vec3 adapted = max(surround, DARK);
    vec3 compressed = 19.245013259874995 * log(adapted + 9.9710635769299145) - 23.16046239805755;
    vec3 cones = max(own * max(compressed / adapted, 1e-4), DARK);
    return vec3(cones.x - cones.y, cones.x + cones.y, cones.z);
}

// Gives XYB for the invocation's two pixels.
void convert(Address frame, Colour colour, out vec3 xyb[2]) {
    ivec2 origin = ivec2(gl_WorkGroupID.xy) * TILE;
    barrier();
    for (int index = int(gl_LocalInvocationIndex); index < SPAN.x * SPAN.y; index += INVOCATIONS) {
        ivec2 at = ivec2(index % SPAN.x, index / SPAN.x);
        absorbed[at.y][at.x] = loadAbsorbed(frame, colour, origin + at - RADIUS);
    }
    barrier();
    for (int index = int(gl_LocalInvocationIndex); index < SPAN.x * TILE.y; index += INVOCATIONS) {
        ivec2 at = ivec2(index % SPAN.x, index / SPAN.x);
        vec3 total = vec3(0);
        [[unroll]] for (int tap = 0; tap <= 2 * RADIUS; tap++) {
            total += absorbed[at.y + tap][at.x] * weights[abs(tap - RADIUS)];
        }
        blurredDown[at.y][at.x] = total;
    }
    barrier();
    [[unroll]] for (int number = 0; number < 2; number++) {
        ivec2 at = ivec2(gl_LocalInvocationID.xy) + ivec2(0, 8 * number);
        vec3 surround = vec3(0);
        [[unroll]] for (int tap = 0; tap <= 2 * RADIUS; tap++) {
            surround += blurredDown[at.y][at.x + tap] * weights[abs(tap - RADIUS)];
        }
        xyb[number] = toXyb(absorbed[at.y + RADIUS][at.x + RADIUS], surround);
    }
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    vec3 reference[2], distorted[2];
    convert(job.colourFrames[0], job.colours[0], reference);
    convert(job.colourFrames[1], job.colours[1], distorted);
    [[unroll]] for (int number = 0; number < 2; number++) {
        ivec2 at = ivec2(gl_WorkGroupID.xy) * TILE + ivec2(gl_LocalInvocationID.xy) + ivec2(0, 8 * number);
        if (isWithin(scale.plane, at)) {
            [[unroll]] for (int channel = 0; channel < 3; channel++) {
                vec2 sides = vec2(reference[number][channel], distorted[number][channel]);
                pixelAt(planeOf(job.scratch, scale, XYB + channel), scale, at).value = sides;
            }
        }
    }
}
